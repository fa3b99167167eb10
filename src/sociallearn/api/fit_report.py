"""A fit's report.html."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from sociallearn.api.checks import add_checks
from sociallearn.regression.bound_model import LEVEL_TERMS
from sociallearn.report.chains import chains_figure
from sociallearn.report.farming_figure import add_behaviour
from sociallearn.report.page import FITTING, Page
from sociallearn.report.rounding import rounded

if TYPE_CHECKING:
    from sociallearn.api.fit import Fit

_MOST_TRACES = 12
_MOST_CURVES = 4
_CAPTIONS = {
    "effect": "Population effects, on the link scale.",
    "sd": "Standard deviations of varying effects, on the link scale.",
    "gp": "Settings of the Gaussian processes.",
    "correlation": "Correlations between varying effects.",
}


def fit_page(fit: Fit) -> Page:
    data = fit.data
    page = Page("A social-learning fit", cite=FITTING)
    page.verdict(fit.verdict.lines, fit.converged)
    page.text(
        f"{data.scored.sum():,} choices by {len(data.individuals):,} individuals among "
        f"{len(data.options)} options, with seed {fit.sampling.seed}. Estimates are posterior "
        f"means with {fit.interval * 100:g}% highest-density intervals."
    )
    _estimates(page, fit)
    if fit.complete:  # someone who interrupts wants their terminal back
        _figures(page, fit)
        add_behaviour(page, data.table)
        add_checks(page, fit)
    page.heading("The model")
    page.code(str(fit.model))
    _details(page, fit)
    return page


def overview(summary: pd.DataFrame) -> pd.DataFrame:
    """The layout of Table 1 in Deffner et al. (2020)."""
    rows = summary[summary.term.isin(LEVEL_TERMS) & summary.grouping.isin(["", "individual"])]
    rows = rounded(rows)
    titles = {
        "typical": "typical value",
        "sd": "SD across individuals",
        "payoff_correlation": "correlation with payoff",
    }
    cells: dict[str, dict[str, str]] = {}
    for row in rows[rows.kind.isin(titles)].itertuples():
        name = row.parameter if row.term == "Intercept" else f"{row.parameter}, {row.term}"
        cells.setdefault(name, {"parameter": name})[titles[row.kind]] = (
            f"{row.mean} [{row.low}, {row.high}]"
        )
    return pd.DataFrame(cells.values())


def _estimates(page: Page, fit: Fit) -> None:
    page.heading("Estimates")
    page.table(
        overview(fit.summary()),
        "Typical values are on the natural scale, with varying effects at zero and covariates at "
        "their mean or first level. SDs are on the link scale. The correlation is between "
        "individuals' values and their mean payoff.",
    )
    for name, settings in fit.model.specification.contrasts.items():
        page.table(rounded(fit.contrast(*settings)), f"The contrast {name}, on the natural scale.")


def _figures(page: Page, fit: Fit) -> None:
    page.figure(
        fit.plot(),
        "Typical values with their intervals, beside each individual's median and interval "
        "where a parameter varies by individual.",
    )
    time_covariates = (
        x for submodel in fit.bound.parameters.values() for x in submodel.time_covariates
    )
    numeric = (
        x
        for x in fit.bound.typical.select_dtypes(float)
        if x in fit.data.table and fit.data.table[x].nunique() > 2
    )
    for x in list(dict.fromkeys([*time_covariates, *numeric]))[:_MOST_CURVES]:
        page.figure(fit.plot(x), f"Parameters over {x}.")


def _details(page: Page, fit: Fit) -> None:
    page.heading("Every estimate")
    summary = fit.summary()
    for kind, caption in _CAPTIONS.items():
        rows = rounded(summary[summary.kind == kind])
        if len(rows):
            names = ["parameter", "term", "parameter2", "term2", "grouping"]
            shown = [name for name in names if (rows[name] != "").any()]
            page.table(rows[[*shown, "mean", "sd", "low", "high", "ess_bulk", "r_hat"]], caption)
    if fit.complete:
        page.heading("The chains")
        slowest = summary[summary.kind.isin(["effect", "sd", "gp"])].sort_values("ess_bulk")[
            :_MOST_TRACES
        ]
        wanted = set(
            zip(slowest.kind, slowest.parameter, slowest.term, slowest.grouping, strict=True)
        )
        page.figure(
            chains_figure(
                {
                    f"{key.kind}: {key.name}": draws
                    for key, draws in fit.quantities.items()
                    if key[:4] in wanted
                }
            ),
            f"Traces and ranks of the {len(wanted)} slowest-mixing effects and SDs. Each chain "
            "has a colour. Chains that agree overlap, and their ranks stay near the dotted line.",
        )
