"""The page, the figure and the table of a validation."""

from pathlib import Path

from sociallearn.report.estimates import panels
from sociallearn.report.page import FITTING, Page
from sociallearn.report.strangers import MEANINGS
from sociallearn.report.style import COLOURS, GREY, Figure, save_figure, styled
from sociallearn.results.validation.finding import side_by_side
from sociallearn.studies.validation.run import CHECKS, FIT, Validated
from sociallearn.support import citations

_MOST_PANELS = 9


def write_validation(validated: Validated, folder: Path) -> None:
    figure = validation_figure(validated)
    save_figure(figure, validated.table, folder / "validation")
    _page(validated, figure).write(folder / "report.html")


def _page(validated: Validated, figure: Figure) -> Page:
    fit, checks = validated.fit, validated.checks
    cited = [*FITTING, *[citations.POWER_SCALING] * checks["prior"].made]
    page = Page("Is it really social learning?", cite=cited)
    page.explain(fit.model.specification.model.parameters)
    good = bool(checks["strangers"].passed and validated.passed and fit.converged)
    page.verdict(validated.conclusion, good)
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
    colours = {FIT: COLOURS[0], "strangers": COLOURS[1], "null": COLOURS[1]}
    figure = Figure()
    for label, axes in zip(labels, panels(figure, labels, height=2.0), strict=True):
        own = table[table.parameter == label]
        places, tints = range(len(own)), [colours.get(name, GREY) for name in own.check]
        axes.axvspan(own.low.iloc[0], own.high.iloc[0], color=COLOURS[0], alpha=0.1, linewidth=0)
        axes.hlines(places, own.low, own.high, colors=tints, linewidth=2)
        axes.scatter(own["mean"], places, c=tints, s=24, zorder=3)
        axes.set_yticks(places, own.check)
        axes.set_ylim(len(own) - 0.5, -0.5)
        axes.locator_params(axis="x", nbins=4)
    return figure
