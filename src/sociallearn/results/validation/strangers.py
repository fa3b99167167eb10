"""The strangers check: the same model, fitted to choices that nobody can have copied."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.data.strangers.swap import Swapped, with_strangers
from sociallearn.inference.draws import Draws
from sociallearn.inference.sampling import Sampling
from sociallearn.inference.short_run import short_run
from sociallearn.models.rules import Rules
from sociallearn.results.applied_model import AppliedModel
from sociallearn.results.validation.control import AgainstControl, mixed_poorly
from sociallearn.results.validation.finding import Finding, not_made
from sociallearn.results.validation.lead import Lead, individual_scores, lead
from sociallearn.results.validation.social_estimates import Record, SocialEstimates
from sociallearn.support.errors import InputError
from sociallearn.support.progress import progress_bar

NAME = "strangers"

_NOTABLE = 0.25  # of the fit's estimate, from which the strangers' is worth a remark
_OTHER_RULES = ("delta", "kalman", "relative")


def check_strangers(
    social: SocialEstimates, draws: Draws, sampling: Sampling, interval: float, progress: bool
) -> Finding | None:
    """As a fit makes it by default. None for a model with nothing social."""
    if not social.estimands:
        return None
    # A quick run is not held up by its check.
    most = {"most_draws": max(16, sampling.draws * sampling.chains)} if sampling.draws else {}
    try:
        if draws.ending == "interrupted":
            raise InputError("The fit was interrupted.")
        with progress_bar("Fitting strangers", progress):
            found = fit_strangers(social, sampling.seed, chains=2, cores=sampling.cores, **most)
    except InputError as error:
        return not_made(NAME, error, social.estimands)
    except KeyboardInterrupt:  # the fit itself is whole, and must not be lost
        return not_made(NAME, "It was interrupted.", social.estimands)
    return judge_strangers(social, draws, [found], interval)


def strangers_for(model: AppliedModel, data: Choices, seed: int) -> Swapped:
    return with_strangers(data, model.columns, seed, bool(model.specification.model.cues))


def fit_strangers(social: SocialEstimates, seed: int, **sampling: Any) -> Record:
    """One matching and its short fit. `sampling` goes to `short_run`."""
    model, data = social.model, social.data
    swapped = strangers_for(model, data, seed)
    likelihood = model.likelihood(swapped.data)
    if model.specification.model.users_rules:
        point = np.full((1, model.bound.size), 0.01)
        own, theirs = (next(each.pointwise(point)) for each in (model.likelihood(data), likelihood))
        if np.array_equal(own, theirs):
            raise InputError(
                "The social rules do not read the choices that were seen, only columns of one's "
                "own row, and which of those describe others is not known."
            )
    run = short_run(likelihood, social.watched, seed, **sampling)
    scores = individual_scores(likelihood, run.draws).tolist()
    return social.record(run) | {"aligned": swapped.aligned, "scores": scores}


def judge_strangers(
    social: SocialEstimates, draws: Draws, fits: Sequence[Record], interval: float
) -> Finding:
    found = AgainstControl(NAME, social, draws.pooled, fits, interval)
    passed, rows, lines = found.passed, found.rows, found.sentences("the strangers'")
    lines.append(
        "The strangers' estimates come from fitting the model again, with what each individual "
        "saw replaced by what a matched individual of another group saw."
    )
    # With one strength clear, a better fit would say nothing of the others.
    ahead = None if any(found.clear.values()) else _lead(social, draws, fits)
    if ahead and ahead.clear:
        passed = True
        lines.append(
            "One's own group does predict the choices clearly better than strangers do, by "
            f"{ahead.size:,.0f} in log-likelihood with a standard error of {ahead.error:,.0f}. So "
            "individuals respond to each other, but the estimate's size is no measure of how much."
        )
        for label in found.clear:
            verdict = f"{rows[label].verdict}, but own group predicts better"
            rows[label] = rows[label]._replace(verdict=verdict)
    elif passed is False:
        lines.append(
            "Nobody can have copied those choices, so an estimate that is not clearly beyond the "
            "strangers' does not show social learning. Errors in the learning rule can look "
            f"like copying. {_advice(social)}"
        )
    elif left := [x for x in found.clear if found.rows[x].mean / found.own[x].mean > _NOTABLE]:
        lines.append(
            f"Over a quarter of {' and of '.join(left)} remains with strangers, so the learning "
            "rule may miss something. That is a warning sign, not a bias to subtract. "
            f"{_advice(social)}"
        )
    lines += mixed_poorly(fits)
    if columns := _own_columns(social):
        lines.append(f"The columns {', '.join(columns)} were left as they are.")
    times = f" {len(fits)} times" * (len(fits) > 1)
    method = (
        f"As a control, the model was fitted again{times}, with what each individual saw replaced "
        "by what a matched individual of another group saw on the same trial, and with options "
        f"aligned {fits[0]['aligned']}."
    )
    return Finding(NAME, passed, lines, list(rows.values()), method, warns=found.passed is False)


def _lead(social: SocialEstimates, draws: Draws, fits: Sequence[Record]) -> Lead:
    own = individual_scores(social.model.likelihood(social.data), draws)
    return lead(social.data, own, np.mean([each["scores"] for each in fits], axis=0))


def _own_columns(social: SocialEstimates) -> list[str]:
    rules = social.model.specification.model
    every = rules.social_rules if isinstance(rules, Rules) else ()
    return list(dict.fromkeys(name for rule in every for name in rule.columns))


def _advice(social: SocialEstimates) -> str:
    rules = social.model.specification.model
    if not isinstance(rules, Rules):
        return "Try another model of individual learning."
    others = ", ".join(name for name in _OTHER_RULES if name != rules.learning)
    lacking = [name for name in ("stickiness", "option_biases") if not getattr(rules, name)]
    extras = f", or turn on {' or '.join(lacking)}" * bool(lacking)
    return f"Try other learning rules ({others}){extras}."
