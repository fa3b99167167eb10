"""A fit's report.html."""

from __future__ import annotations

from itertools import islice

import numpy as np

from sociallearn.data.doubts import report_lines
from sociallearn.report import individuals, priors
from sociallearn.report.behaviour import behaviour_figure
from sociallearn.report.chains import chains_figure
from sociallearn.report.farming_figure import add_behaviour
from sociallearn.report.fit_figure import fit_figure
from sociallearn.report.meanings import title_of
from sociallearn.report.page import Page
from sociallearn.report.strangers import add_strangers
from sociallearn.results.fit import FittedModel
from sociallearn.results.methods import methods_of
from sociallearn.results.overview import (
    condition_columns,
    condition_table,
    overview,
    overview_caption,
)
from sociallearn.results.rounding import rounded
from sociallearn.results.summary import KINDS
from sociallearn.studies.checks import check_fit

_MOST_TRACES, _MOST_PRIORS, _INDIVIDUALS = 4, 8, 3
_MOST_CURVES = 4
# A report simulates as many studies as these rows × options allow, within these bounds.
_REPORT_CELLS, _REPORT_STUDIES = 2_400_000, (20, 40)
_DETAILED = ("effect", "sd", "gp", "correlation")


def fit_page(fit: FittedModel) -> Page:
    data = fit.data
    methods = methods_of(fit)
    page = Page("A social-learning fit", cite=methods.references)
    page.explain(fit.model.specification.model.parameters)
    if fit.strangers_warning:
        page.verdict(fit.strangers_warning, good=False)
    page.verdict(fit.verdict.lines, fit.converged)
    page.text(
        f"{data.scored.sum():,} choices by {len(data.individuals):,} individuals among "
        f"{len(data.options)} options, with seed {fit.sampling.seed}. The posterior is the range "
        "of values that the model and the data leave plausible. Each estimate is its mean, with "
        f"the narrowest interval that holds {fit.interval * 100:g}% of it. The natural scale is a "
        "parameter's own, such as 0 to 1 for a rate. The link scale is that of its formula, such "
        "as the logit of the rate."
    )
    if doubts := report_lines(data, fit.model.specification):
        page.heading("Doubts about the data")
        for line in doubts:
            page.text(line)
    _estimates(page, fit)
    add_strangers(page, fit)
    if fit.complete:  # someone who interrupts wants their terminal back
        _figures(page, fit)
        add_behaviour(page, data.table)
        add_checks(page, fit)
        _individuals(page, fit)
        _priors(page, fit)
    page.heading("Methods, for a manuscript")
    page.text(methods.text)
    page.heading("The model")
    page.code(str(fit.model))
    _details(page, fit)
    return page


def _estimates(page: Page, fit: FittedModel) -> None:
    page.heading("Estimates")
    for note in fit.notes:
        page.text(note)
    page.table(overview(fit), overview_caption(fit))
    covariates = fit.bound.covariates.variables
    if any(covariates[name].two_valued for name in condition_columns(fit)):
        caption = "Typical values in each condition, on the natural scale."
        page.table(rounded(condition_table(fit, ())), caption)
    for name, settings in fit.model.specification.contrasts.items():
        if any((each.kind, each.term) == ("contrast", name) for each in fit.quantities):
            table = rounded(fit.contrast(*settings))
            shown = table if table.cell.any() else table.drop(columns="cell")
            page.table(shown, f"The contrast {name}, on the natural scale.")


def _figures(page: Page, fit: FittedModel) -> None:
    page.heading("Figures of the estimates")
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
        page.figure(
            fit_figure(fit, x), f"Parameters over {x}: typical values with their intervals."
        )


def add_checks(page: Page, fit: FittedModel) -> None:
    studies = np.clip(_REPORT_CELLS // (len(fit.data) * len(fit.data.options)), *_REPORT_STUDIES)
    checks = check_fit(fit, None, int(studies), same_individuals=False, seed=fit.sampling.seed)
    page.heading("Predictive checks")
    page.figure(behaviour_figure(checks.table, "check"), checks.notes[0])
    for note in checks.notes[1:]:
        page.text(note)


def _individuals(page: Page, fit: FittedModel) -> None:
    everyone = fit.data.individuals
    places = np.unique(np.linspace(0, len(everyone) - 1, _INDIVIDUALS).round().astype(int))
    page.heading("Some individuals")
    page.figure(
        individuals.individuals_figure(fit, [everyone[each] for each in places]),
        f"{individuals.CAPTION} For others, use sociallearn plot or sl.plot_individuals.",
    )


def _priors(page: Page, fit: FittedModel) -> None:
    quantities = priors.with_priors(fit)
    rest = " For the other quantities, use sociallearn plot or sl.plot_priors."
    page.heading("Priors and posteriors")
    page.figure(
        priors.priors_figure(fit, quantities[:_MOST_PRIORS]),
        priors.CAPTION + rest * (len(quantities) > _MOST_PRIORS),
    )


def _details(page: Page, fit: FittedModel) -> None:
    page.heading("Every estimate")
    summary = fit.summary()
    for kind in _DETAILED:
        rows = rounded(summary[summary.kind == kind])
        if len(rows):
            names = ["parameter", "term", "parameter2", "term2", "grouping"]
            shown = [name for name in names if (rows[name] != "").any()]
            numbers = ["mean", "sd", "low", "high", "ess_bulk", "ess_tail", "r_hat"]
            page.table(rows[shown + numbers], KINDS[kind].caption)
    if fit.complete:
        page.heading("The chains")
        mixing = summary[summary.kind.isin(["effect", "sd", "gp"])].sort_values("ess_bulk")
        keys = mixing[["kind", "parameter", "term", "grouping"]][:_MOST_TRACES]
        wanted = set(keys.itertuples(index=False))
        slowest = {title_of(key): each for key, each in fit.quantities.items() if key[:4] in wanted}
        page.figure(
            chains_figure(slowest),
            f"Traces and ranks of the {len(wanted)} slowest-mixing effects and SDs. Each chain "
            "has a colour. Chains that agree overlap, and their ranks stay near the dotted line.",
        )
