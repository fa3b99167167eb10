"""Every fit and simulation behind the report."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

import sociallearn as sl
from sociallearn import EWA, Choices, Fit
from sociallearn.output import say
from sociallearn.papers.deffner2020 import models
from sociallearn.papers.deffner2020.fits import Fits
from sociallearn.papers.deffner2020.learning_curves import optimal_curves
from sociallearn.papers.deffner2020.source import Data

SESSIONS = 500  # simulated for each curve of optimal choice
BY_CODE, SUBGROUPS = "baseline-paired-by-code", "subgroups"
BEST, BEST_CONTRASTS = "best-option", "best-option-contrasts"
STRANGERS = "-strangers"  # ends the name of the same model's fit to strangers' choices


@dataclass(frozen=True, eq=False)
class Runs:
    data: Data
    fits: dict[str, Fit]
    subgroup_study: pd.DataFrame
    rules: dict[str, Fit]  # one set of parameters for everyone, by the rule's label
    ranking: pd.DataFrame  # of `rules`
    seed: int

    def agents(
        self, fit: Fit, covariates: dict[str, str] | None = None, **design: Any
    ) -> pd.Series:
        """The curves of new participants, in the farming game with these changes."""
        game = sl.designs.farming().replace(**design)
        return optimal_curves(
            sl.simulate(game, fit, SESSIONS, seed=self.seed, covariates=covariates)
        )


def fit_everything(data: Data, fits: Fits, seed: int) -> Runs:
    for name in models.MAIN:
        fits.get(name, EWA.named(name), data.groups)
    fits.get(BY_CODE, EWA.named("baseline"), data.paired_by_code)
    for name in ("monotonic", "gp"):
        fits.get(f"{name}-social", models.social_only(name), data.groups)
    study = models.subgroup_study(seed)
    fits.get(SUBGROUPS, models.subgroup_model(), sl.read(study))
    rules, ranking = _fit_rules(data.groups, fits)
    fits.get(BEST, EWA.named(BEST), data.groups)
    fits.get(BEST_CONTRASTS, models.with_changes(EWA.named(BEST)), data.groups)
    for name in ("baseline", "contrasts", BEST, BEST_CONTRASTS):
        model = EWA.from_tables(fits.made[name].model.specification.tables())
        fits.get(name + STRANGERS, model, sl.with_strangers(data.groups, model, seed=seed))
    return Runs(data, fits.made, study, rules, ranking, seed)


def _fit_rules(data: Choices, fits: Fits) -> tuple[dict[str, Fit], pd.DataFrame]:
    """The fits, and their LOO scores against the best of the rules with conformity."""
    rules = {rule: fits.get(f"rule-{rule}", models.pooled(rule), data) for rule in models.RULES}
    say("Ranking the learning rules.")
    ranking = sl.compare(rules, progress=False)
    best = ranking["model"].iloc[0]
    label = f"{best}, with value shaping"
    rules[label] = fits.get("rule-value-shaping", models.pooled(best, "value-shaping"), data)
    pair = sl.compare({name: rules[name] for name in (best, label)}, progress=False)
    shaping = pair[pair["model"] == label].assign(
        difference=lambda row: row["elpd"] - ranking["elpd"].iloc[0],
        difference_se=pair["difference_se"].max(),
    )
    return rules, pd.concat([ranking, shaping], ignore_index=True)
