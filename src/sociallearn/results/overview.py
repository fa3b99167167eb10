"""The tables of estimates that go into a paper."""

from collections.abc import Sequence

import pandas as pd

from sociallearn.regression.bound_model import LEVEL_TERMS
from sociallearn.regression.covariates import label
from sociallearn.results.fit import FittedModel
from sociallearn.results.rounding import rounded
from sociallearn.support.errors import InputError, unknown

_COLUMNS = {
    "typical": "typical value",
    "sd": "SD across individuals",
    "payoff_correlation": "correlation with payoff",
}
_MOST_CONDITIONS = 200


def overview(fit: FittedModel) -> pd.DataFrame:
    """A row for each parameter, with each estimate and its interval as text."""
    summary = fit.summary()
    typical = {(each.parameter, each.full_term) for each in fit.typical}
    people = [name for name, each in fit.bound.groupings.items() if each.is_individual]
    order = list(fit.bound.parameters)
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for row in rounded(summary[summary.kind.isin(_COLUMNS)]).itertuples():
        is_level = (row.parameter, row.term) in typical or row.term in LEVEL_TERMS
        if is_level and (row.kind != "sd" or row.grouping in people):
            name = row.parameter if row.term == "Intercept" else f"{row.parameter}, {row.term}"
            cell = cells.setdefault((row.parameter, row.term), {"parameter": name})
            cell[_COLUMNS[row.kind]] = f"{row.mean} [{row.low}, {row.high}]"
    return pd.DataFrame(cells[key] for key in sorted(cells, key=lambda key: order.index(key[0])))


def overview_caption(fit: FittedModel) -> str:
    shown = set(overview(fit))
    sentences = [
        f"Posterior means with {fit.interval * 100:g}% highest-density intervals.",
        "Typical values are on the natural scale, for each level of a category, with varying "
        "effects at zero and numeric covariates at their mean.",
        *["SDs are on the link scale."] * (_COLUMNS["sd"] in shown),
        *[
            "The correlation is between individuals' values and their mean payoff, in the "
            "population that they were sampled from, and has a central interval."
        ]
        * (_COLUMNS["payoff_correlation"] in shown),
    ]
    return " ".join(sentences)


def condition_columns(fit: FittedModel) -> list[str]:
    """The model's categories, and its numbers that take only two values."""
    covariates = fit.bound.covariates
    free = {name: covariates.variables[name] for name in covariates.free(fit.bound.factors, ())}
    return [name for name, each in free.items() if each.levels or each.two_valued]


def condition_table(fit: FittedModel, by: Sequence[str]) -> pd.DataFrame:
    """Typical values in each combination of `by` that the data have, for what depends on it."""
    bound, covariates = fit.bound, fit.bound.covariates
    usable, by = covariates.same_trial(bound.factors), list(by) or condition_columns(fit)
    if not by:
        raise _no_difference("a category or a column with two values", "condition")
    for name in (name for name in by if name not in usable):
        if name in fit.data.table:
            raise _no_difference(name, name)
        raise unknown("covariate", name, usable, "by")
    parts = []
    for parameter, submodel in bound.parameters.items():
        if names := [name for name in by if name in covariates.same_trial(submodel.covariates)]:
            settings = covariates.rows[names].dropna().drop_duplicates().sort_values(names)
            if len(settings) > _MOST_CONDITIONS:
                raise InputError(
                    f"by: {' and '.join(names)} make over {_MOST_CONDITIONS} conditions. For a "
                    "continuous covariate, ask for its curve."
                )
            open_ = fit.predictions.cells(parameter, settings).settings.columns
            rows = fit.predict(settings).loc[lambda table: table.parameter == parameter]  # noqa: B023
            words = [
                ", ".join(f"{name} = {label(value)}" for name, value in row.items())
                for row in rows[open_].to_dict("records")
            ]
            parts.append(rows.assign(condition=words).dropna(subset="mean"))
    columns = ["parameter", "condition", "mean", "sd", "low", "high"]
    return pd.concat(parts, ignore_index=True)[columns]


def _no_difference(what: str, example: str) -> InputError:
    return InputError(
        f"No formula of this fit has {what}, so the model assumes that conditions do not differ. "
        f'Fit one that has, as in social_weight = "1 + {example} + (1 | individual)".'
    )
