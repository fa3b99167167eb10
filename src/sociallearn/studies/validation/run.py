"""Every check of one fit, and what they come to together."""

import hashlib
from dataclasses import dataclass
from functools import partial

import pandas as pd

from sociallearn.results.fit import FittedModel
from sociallearn.results.kept_data import fingerprint, kept_data
from sociallearn.results.validation import prior, strangers
from sociallearn.results.validation.finding import Finding, not_made, side_by_side
from sociallearn.studies.checkpoint import Checkpoint
from sociallearn.studies.runner import Running
from sociallearn.studies.validation.check import Check, Repeater
from sociallearn.studies.validation.null_replay import NullReplay
from sociallearn.studies.validation.recovery import Recovery
from sociallearn.support.errors import InputError
from sociallearn.support.version import __version__

FIT = "fit"
_MATCHINGS = 4


class Strangers:
    name, title = strangers.NAME, "Strangers"
    question = (
        "Others who face the same payoffs reveal what one has learnt oneself, so any error in the "
        "learning rule can look like copying. Strangers reveal that too, but cannot be copied."
    )

    def __call__(self, fit: FittedModel, repeat: Repeater) -> Finding:
        results = repeat("Strangers", partial(strangers.fit_strangers, fit.social), _MATCHINGS)
        return strangers.judge_strangers(fit.social, fit.draws, results, fit.interval)


class PriorSensitivity:
    name, title = prior.NAME, "Prior sensitivity"
    question = (
        "The priors of the population's effects and SDs are made slightly weaker and slightly "
        "stronger, by reweighting the draws. The number in the verdict says how far that moves an "
        "estimate; from 0.05 on it counts as sensitive. The estimates are under the weaker priors."
    )

    def __call__(self, fit: FittedModel, repeat: Repeater) -> Finding:
        return prior.prior_sensitivity(fit.social, fit.draws.pooled, fit.interval)


CHECKS: tuple[Check, ...] = (Strangers(), NullReplay(), Recovery(), PriorSensitivity())
_CONTROLS = Strangers.name, NullReplay.name


@dataclass(frozen=True, eq=False, repr=False)
class Validated:
    fit: FittedModel
    checks: dict[str, Finding]  # by name, with the fit's own estimates first

    @property
    def table(self) -> pd.DataFrame:
        tables = {name: each.table for name, each in self.checks.items()}
        return pd.concat(tables, names=["check"]).reset_index("check").reset_index(drop=True)

    @property
    def passed(self) -> bool | None:
        """Whether the social estimates beat every control that could be made; None if none."""
        made = {self.checks[name].passed for name in _CONTROLS} - {None}
        return all(made) if made else None

    @property
    def conclusion(self) -> list[str]:
        if self.passed is None:
            main = "No control could show whether this is social learning."
        elif not self.passed and any(self.checks[name].passed for name in _CONTROLS):
            beaten, other = sorted(_CONTROLS, key=lambda name: not self.checks[name].passed)
            main = (
                f"The evidence for social learning is mixed: the fit passes the {beaten} check, "
                f"but not the {other} check."
            )
        elif not self.passed:
            main = (
                "These data do not show the social learning that this model describes: an estimate "
                "is not clearly beyond one from data in which nobody can have copied."
            )
        elif self.checks[Strangers.name].warns:
            main = (
                "Individuals respond to each other, since their own group predicts them better "
                "than strangers do. But the social estimates are not clearly beyond the strangers'."
            )
        elif self.checks[Strangers.name].passed:
            main = "This looks like social learning: strangers' choices do not explain it."
        else:
            main = (
                "The design and biases for options do not explain the social estimates. Without "
                "strangers, an error in the learning rule still could, so compare several rules."
            )
        others = [x for x in CHECKS if x.name not in _CONTROLS]
        doubtful = [x.title.lower() for x in others if self.checks[x.name].passed is False]
        doubts = [f"Some estimates are in doubt: see {' and '.join(doubtful)}."] * bool(doubtful)
        return [*self.fit.verdict.lines * (not self.fit.converged), main, *doubts]

    def __repr__(self) -> str:
        parts = ["\n".join(self.conclusion)]
        for check in CHECKS:
            found = self.checks[check.name]
            parts.append("\n".join([check.title.upper(), *found.lines]))
            if found.made:
                parts.append(side_by_side(self.checks[FIT].rows, found).to_string(index=False))
        return "\n\n".join(parts)


def refuse_unless_validatable(fit: FittedModel) -> None:
    if not fit.complete:
        raise InputError("This fit was interrupted. Finish it before validating it.")
    if not fit.social.estimands:
        raise InputError("This fit estimates no social parameter, so there is nothing to validate.")


def validate_fit(fit: FittedModel, running: Running, checkpoint: Checkpoint | None) -> Validated:
    if checkpoint:
        about = {
            "design": fingerprint(kept_data(fit.data, fit.model.columns)),
            "fit": hashlib.sha256(fit.draws.pooled.tobytes()).hexdigest(),
            "seed": running.seed,
        }
        checkpoint.begin(about, {"sociallearn version": __version__}, ())
    social, verdict = fit.social, "converged" if fit.converged else "not converged"
    social.watched(fit.draws.pooled[:1])  # what it works out then travels with every job
    own = social.rows(fit.draws.pooled, fit.interval, verdict)
    found = {FIT: Finding(FIT, fit.converged, fit.verdict.lines, own)}
    repeat = Repeater(running, checkpoint, fit.model.specification.model.users_rules)
    for check in CHECKS:
        try:
            found[check.name] = check(fit, repeat)
        except InputError as error:
            found[check.name] = not_made(check.name, error, social.estimands)
    return Validated(fit, found)
