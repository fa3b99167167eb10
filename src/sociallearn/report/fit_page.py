"""A fit's report.html."""

from __future__ import annotations

from itertools import islice

import numpy as np
import pandas as pd

from sociallearn.data.doubts import report_lines
from sociallearn.regression.bound_model import LEVEL_TERMS
from sociallearn.report.behaviour import behaviour_figure
from sociallearn.report.chains import chains_figure
from sociallearn.report.farming_figure import add_behaviour
from sociallearn.report.fit_figure import fit_figure
from sociallearn.report.page import FITTING, Page
from sociallearn.results.fit import FittedModel
from sociallearn.results.rounding import rounded
from sociallearn.results.summary import contrast_table
from sociallearn.studies.checks import check_fit

_MOST_TRACES = 12
_MOST_CURVES = 4
# A report simulates as many studies as these rows × options allow, within these bounds.
_REPORT_CELLS, _REPORT_STUDIES = 4_800_000, (20, 100)
_OVERVIEW = {
    "typical": "typical value",
    "sd": "SD across individuals",
    "payoff_correlation": "correlation with payoff",
}
_CAPTIONS = {
    "effect": "Population effects, on the link scale.",
    "sd": "Standard deviations of varying effects, on the link scale.",
    "gp": "Settings of the Gaussian processes.",
    "correlation": "Correlations between varying effects.",
}


def fit_page(fit: FittedModel) -> Page:
    data = fit.data
    page = Page("A social-learning fit", cite=FITTING)
    page.verdict(fit.verdict.lines, fit.converged)
    page.text(
        f"{data.scored.sum():,} choices by {len(data.individuals):,} individuals among "
        f"{len(data.options)} options, with seed {fit.sampling.seed}. Estimates are posterior "
        f"means with {fit.interval * 100:g}% highest-density intervals, and central ones for "
        "correlations with payoff."
    )
    if doubts := report_lines(data, fit.model.specification):
        page.heading("Doubts about the data")
        for line in doubts:
            page.text(line)
    _estimates(page, fit)
    if fit.complete:  # someone who interrupts wants their terminal back
        _figures(page, fit)
        add_behaviour(page, data.table)
        add_checks(page, fit)
    page.heading("The model")
    page.code(str(fit.model))
    _details(page, fit)
    return page


def overview(fit: FittedModel) -> pd.DataFrame:
    """The layout of Table 1 in Deffner et al. (2020)."""
    summary = fit.summary()
    typical = {(each.parameter, each.full_term) for each in fit.typical}
    people = [name for name, each in fit.bound.groupings.items() if each.is_individual]
    cells: dict[str, dict[str, str]] = {}
    for row in rounded(summary[summary.kind.isin(_OVERVIEW)]).itertuples():
        is_level = (row.parameter, row.term) in typical or row.term in LEVEL_TERMS
        if is_level and (row.kind != "sd" or row.grouping in people):
            name = row.parameter if row.term == "Intercept" else f"{row.parameter}, {row.term}"
            cell = cells.setdefault(name, {"parameter": name})
            cell[_OVERVIEW[row.kind]] = f"{row.mean} [{row.low}, {row.high}]"
    order = list(fit.bound.parameters)
    return pd.DataFrame(
        cells[name] for name in sorted(cells, key=lambda name: order.index(name.split(", ")[0]))
    )


def _estimates(page: Page, fit: FittedModel) -> None:
    page.heading("Estimates")
    for note in fit.notes:
        page.text(note)
    page.table(
        overview(fit),
        "Typical values are on the natural scale, for each level of a category, with varying "
        "effects at zero and numeric covariates at their mean. SDs are on the link scale. The "
        "correlation is between individuals' values and their mean payoff, in the population that "
        "they were sampled from.",
    )
    for name in fit.model.specification.contrasts:
        found = {
            each: draws.ravel()
            for each, draws in fit.quantities.items()
            if (each.kind, each.term) == ("contrast", name)
        }
        if found:
            table = rounded(contrast_table(found, fit.interval))
            shown = table if table.cell.any() else table.drop(columns="cell")
            page.table(shown, f"The contrast {name}, on the natural scale.")


def _figures(page: Page, fit: FittedModel) -> None:
    page.figure(
        fit_figure(fit),
        "Typical values with their intervals, beside each individual's median and interval "
        "where a parameter varies by individual.",
    )
    bound, covariates = fit.bound, fit.bound.covariates
    stepped = [x for each in bound.parameters.values() for x in each.time_covariates]
    free = covariates.free(bound.factors, stepped)
    numbers = [
        x for x in free if not (each := covariates.variables[x]).levels and not each.two_valued
    ]
    categories = [x for x in free if covariates.variables[x].levels]
    known = (x for x in dict.fromkeys([*stepped, *numbers, *categories]) if len(fit.curves(x)))
    for x in islice(known, _MOST_CURVES):
        page.figure(fit_figure(fit, x), f"Parameters over {x}.")


def add_checks(page: Page, fit: FittedModel) -> None:
    studies = np.clip(_REPORT_CELLS // (len(fit.data) * len(fit.data.options)), *_REPORT_STUDIES)
    checks = check_fit(fit, None, int(studies), same_individuals=False, seed=fit.sampling.seed)
    page.heading("Predictive checks")
    page.figure(behaviour_figure(checks.table, "check"), checks.notes[0])
    for note in checks.notes[1:]:
        page.text(note)


def _details(page: Page, fit: FittedModel) -> None:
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
