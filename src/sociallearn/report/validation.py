"""The page, the figure and the table of a validation."""

import math
from pathlib import Path
from textwrap import fill

from sociallearn.report.page import FITTING, Page
from sociallearn.report.strangers import MEANINGS
from sociallearn.report.style import COLOURS, GREY, Figure, styled
from sociallearn.results.validation.finding import side_by_side
from sociallearn.studies.validation.run import CHECKS, FIT, Validated
from sociallearn.support import citations
from sociallearn.support.files import atomic, write_table

_MOST_PANELS, _COLUMNS = 9, 3


def write_validation(validated: Validated, folder: Path) -> None:
    figure = validation_figure(validated)
    write_table(validated.table, folder / "validation.csv")
    for ending in ("png", "pdf"):
        with atomic(folder / f"validation.{ending}") as draft:
            styled(figure.savefig)(draft, dpi=200)
    _page(validated, figure).write(folder / "report.html")


def _page(validated: Validated, figure: Figure) -> Page:
    fit, checks = validated.fit, validated.checks
    cited = [*FITTING, *[citations.POWER_SCALING] * checks["prior"].made]
    page = Page("Is it really social learning?", cite=cited)
    page.explain(fit.model.specification.model.parameters)
    page.verdict(
        validated.conclusion,
        bool(checks["strangers"].passed and validated.passed and fit.converged),
    )
    page.figure(
        figure,
        f"Means and {fit.interval * 100:g}% intervals of the social estimates; the shaded band is "
        "the fit's. If individuals learn from each other, the strength of that learning should be "
        "far lower in the two controls (orange). Recovery and weaker priors (grey) should agree "
        "with the fit.",
    )
    for check in CHECKS:
        found = checks[check.name]
        page.heading(check.title)
        page.text(check.question)
        page.verdict(found.lines, bool(found.passed))
        if found.made:
            page.table(side_by_side(checks[FIT].rows, found), meanings=MEANINGS)
    page.heading("Methods, for a manuscript")
    page.text(" ".join(each.method for each in checks.values() if each.method))
    page.heading("The model")
    page.code(str(fit.model))
    return page


@styled
def validation_figure(validated: Validated) -> Figure:
    """A panel for each social estimate, the typical values first."""
    table, estimands = validated.table.dropna(subset="mean"), validated.fit.social.estimands
    labels = sorted(estimands, key=lambda label: not estimands[label].is_typical)[:_MOST_PANELS]
    rows, columns = math.ceil(len(labels) / _COLUMNS), min(len(labels), _COLUMNS)
    colours = {FIT: COLOURS[0], "strangers": COLOURS[1], "null": COLOURS[1]}
    figure = Figure(figsize=(3.0 * columns, 2.0 * rows))
    for number, label in enumerate(labels, 1):
        axes, own = figure.add_subplot(rows, columns, number), table[table.parameter == label]
        places, tints = range(len(own)), [colours.get(name, GREY) for name in own.check]
        axes.axvspan(own.low.iloc[0], own.high.iloc[0], color=COLOURS[0], alpha=0.1, linewidth=0)
        axes.hlines(places, own.low, own.high, colors=tints, linewidth=2)
        axes.scatter(own["mean"], places, c=tints, s=24, zorder=3)
        axes.set_yticks(places, own.check)
        axes.set(ylim=(len(own) - 0.5, -0.5), title=fill(label, 26))
        axes.locator_params(axis="x", nbins=4)
    return figure
