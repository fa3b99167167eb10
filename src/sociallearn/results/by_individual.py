"""Which model suits whom: each individual's scores, and how common each model is."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from sociallearn.data.choices import Choices
from sociallearn.regression.covariates import label
from sociallearn.results.model_frequencies import model_frequencies
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError, unknown

EVERYONE = "everyone"
_MOST_CONDITIONS = 12


def conditions(every: list[Choices], by: str | None, whole_series: bool) -> pd.Categorical:
    """Each scored choice's, from the first of the data that have the column."""
    if by is None:
        return pd.Categorical.from_codes(np.zeros(every[0].scored.sum(), int), [EVERYONE])
    data = next((each for each in every if by in each.table), None)
    if data is None:
        raise InputError(
            f"{unknown('column', by, [x for each in every for x in each.table], 'by')} A saved fit "
            "holds only the columns that its model uses, and those in keep_columns."
        )
    codes, levels = pd.factorize(data.table[by], sort=True)
    if (codes[data.scored] < 0).any() or len(levels) > _MOST_CONDITIONS:
        raise InputError(f"by: {by} must have no blanks, and at most {_MOST_CONDITIONS} values.")
    if whole_series and not data.is_trait(codes):
        raise InputError(
            f"by: {by} changes within individuals, but folds score each individual's whole series."
        )
    return pd.Categorical.from_codes(codes[data.scored], [label(each) for each in levels])


def individual_tables(
    data: Choices,
    scores: Mapping[str, Floats],
    individual: Ints,
    condition: pd.Categorical,
    interval: float,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each condition, individual and model, and one for each condition and model.

    Each model's `scores` are of trials or of individuals, as `individual` and `condition` are.
    """
    totals = pd.DataFrame(scores).groupby([condition, individual], observed=True).sum()
    names, individuals, models = list(scores), [], []
    for level, own in totals.groupby(level=0, observed=True):
        elpd = own.to_numpy()
        found, best = model_frequencies(elpd), elpd == elpd.max(axis=1, keepdims=True)
        wins = best & (best.sum(axis=1, keepdims=True) == 1)  # a tie is nobody's win
        who = np.array(data.individuals)[own.index.get_level_values(1)]
        individuals.append(
            pd.DataFrame(
                {
                    "condition": level,
                    "individual": np.repeat(who, len(names)),
                    "model": np.tile(names, len(who)),
                    "elpd": elpd.ravel(),
                    "wins": wins.ravel(),
                    "probability": found.membership.ravel(),
                }
            )
        )
        alpha, tail = found.concentration, (1 - interval) / 2
        models.append(
            pd.DataFrame(
                {
                    "condition": level,
                    "model": names,
                    "wins": wins.sum(axis=0),
                    "frequency": found.mean,
                    "low": betaincinv(alpha, alpha.sum() - alpha, tail),
                    "high": betaincinv(alpha, alpha.sum() - alpha, 1 - tail),
                    "exceedance": found.exceedance,
                    "protected_exceedance": found.protected_exceedance,
                    "omnibus_risk": found.omnibus_risk,
                }
            )
        )
    return pd.concat(individuals, ignore_index=True), pd.concat(models, ignore_index=True)
