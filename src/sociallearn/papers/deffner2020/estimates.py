"""The numbers that the figures and claims take from fits."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import gaussian_kde

from sociallearn import Fit, describe_draws
from sociallearn.papers.deffner2020.models import (
    AFTER_CHANGE,
    AFTER_MIGRATION,
    SOCIAL,
    subgroup_truth,
)

Floats = NDArray[np.float64]

INTERVAL = 0.89
TYPICAL = "typical"
DIFFERENCE = "difference"

_POINTS = 200


def typical(fit: Fit, parameter: str, setting: Mapping[str, float]) -> Floats:
    """Draws with varying effects at zero, averaged over the data's rounds that match `setting`.

    Holding other covariates at their mean would hide whatever experience explains of migration.
    """
    table = fit.data.table
    matching = table[(table[list(setting)] == pd.Series(setting)).all(axis=1)]
    covariates = [name for name in fit.predict({}) if name in table]
    if not (covariates or setting):
        return fit.predict_draws(parameter, {})[:, 0]
    shares = matching.value_counts(sorted({*covariates, *setting}), normalize=True).sort_index()
    values = fit.predict_draws(parameter, shares.index.to_frame(index=False))
    return np.asarray(values @ shares.to_numpy())


def summarise(draws: Floats) -> dict[str, float]:
    """The median, since a long tail can carry the mean outside the interval."""
    bounds = describe_draws(draws, INTERVAL)
    return {"median": float(np.median(draws))} | {
        end: float(bounds[end]) for end in ("low", "high")
    }


def after_changes(fit: Fit, parameter: str) -> dict[str, Floats]:
    change, migration = (typical(fit, parameter, each) for each in (AFTER_CHANGE, AFTER_MIGRATION))
    return {"phase change": change, "migration": migration, DIFFERENCE: migration - change}


def contrast_numbers(fit: Fit) -> pd.DataFrame:
    """Figure 3: a row for each kind of change, and the density of their difference."""
    parts = []
    for parameter in SOCIAL:
        for quantity, draws in after_changes(fit, parameter).items():
            row = pd.DataFrame([{"parameter": parameter, "quantity": quantity} | summarise(draws)])
            parts.append(row.merge(_density(draws), "cross") if quantity == DIFFERENCE else row)
    return pd.concat(parts, ignore_index=True)


def time_numbers(fit: Fit) -> pd.DataFrame:
    """The typical curves over experience, then each participant's."""
    curves = fit.curves("experience").rename(columns={"x": "experience"})
    parts = [curves.filter(regex="parameter|experience|mean|low|high").assign(curve=TYPICAL)]
    if (fit.summary().grouping == "individual").any():
        own = fit.curves("experience", individuals=True).rename(columns={"x": "experience"})
        parts.append(
            own[["individual", "parameter", "experience", "median"]].assign(curve="individual")
        )
    return pd.concat(parts, ignore_index=True)


def subgroup_numbers(fit: Fit, study: pd.DataFrame) -> pd.DataFrame:
    kinds = dict(zip(study["individual"].astype(str), study["type"], strict=True))
    table = time_numbers(fit).query("curve == 'individual'")[["individual", "experience", "median"]]
    table = table.assign(subgroup=table["individual"].map(kinds))
    truth = (subgroup_truth(kind, rows["experience"]) for kind, rows in table.groupby("subgroup"))
    return table.assign(truth=pd.concat(truth))


def _density(draws: Floats) -> pd.DataFrame:
    """Around the interval and zero. Draws far out would blur the rest, so they only count."""
    _, low, high = summarise(draws).values()
    if low == high:  # a chain that never moved
        return pd.DataFrame({"x": [low], "density": np.nan})
    margin = 0.6 * (high - low)
    x = np.linspace(min(low - margin, 0), max(high + margin, 0), _POINTS)
    near = (draws > low - 2 * margin) & (draws < high + 2 * margin)
    return pd.DataFrame({"x": x, "density": gaussian_kde(draws[near])(x) * near.mean()})
