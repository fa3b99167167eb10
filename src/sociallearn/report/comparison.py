"""The figure and the folder of a comparison by individual."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sociallearn.report.page import Page
from sociallearn.report.style import COLOURS, GREY, Figure, save_figure, styled
from sociallearn.results.by_individual import EVERYONE
from sociallearn.results.comparison import QUESTIONS, Compared, for_reading
from sociallearn.support import citations
from sociallearn.support.files import write_table
from sociallearn.support.folders import check_replaceable, holds, reserved

_TITLE = "Models compared, individual by individual"
_FILES = (
    "report.html",
    "ranking.csv",
    "scores.csv",
    *(f"frequencies.{x}" for x in ("csv", "png", "pdf")),
)
_LONGEST_NAME = 22
_MEANINGS = {
    "condition": "the value of the column by which the scores were split",
    "wins": "the individuals whom this model predicts best",
    "frequency": "the estimated share of the population that follows this model",
    "protected_exceedance": "the chance that this model is the most frequent, allowing for the "
    "chance that all are equally so",
    "elpd": "the summed log probability of what was left out; higher is better",
    "difference": "from the best model's elpd",
    "difference_se": "its standard error",
    "unreliable": "the trials or individuals whose score is rough",
}


@contextmanager
def reserve_for_comparison(out: str | Path, overwrite: bool) -> Iterator[Path]:
    with reserved(out) as folder:
        earlier = holds(folder / "report.html", f"<title>{_TITLE}</title>")
        check_replaceable(folder, _FILES, lambda _: earlier, overwrite)
        yield folder


def write_comparison(compared: Compared, folder: Path) -> None:
    figure = comparison_figure(compared)
    _page(compared, figure).write(folder / "report.html")  # first, since it marks the folder
    write_table(compared.ranking, folder / "ranking.csv")
    write_table(compared.scores, folder / "scores.csv")
    save_figure(figure, compared.frequencies, folder / "frequencies")


def _page(compared: Compared, figure: Figure) -> Page:
    page = Page(_TITLE, cite=[citations.LOO, citations.MODEL_FREQUENCIES])
    if compared.warnings:
        page.verdict(compared.warnings, good=False)
    for score, ranking in compared.ranking.groupby("score", sort=False):
        page.heading({"loo": "Known individuals", "kfold": "New individuals"}[score])
        page.text(f"The score {score} asks: {QUESTIONS[score]}")
        totals = ranking[["model", "elpd", "difference", "difference_se", "unreliable"]]
        page.table(totals, "All individuals together, the best model first.", _MEANINGS)
        caption = (
            "Individual by individual. Each is taken to follow one of the models, and their own "
            "scores are the evidence for which."
        )
        page.table(for_reading(compared, score), caption, _MEANINGS)
    page.heading("Which model suits whom")
    page.figure(
        figure,
        f"By the score {compared.scores.score.iloc[-1]}. Bars are the models' frequencies, with "
        "their intervals; the dotted line is where all would be equally frequent. Each dot is one "
        "individual's score under a model, less the mean of their scores under all models. It is "
        "coloured if that model predicts them best. The file scores.csv names the individuals.",
    )
    return page


@styled
def comparison_figure(compared: Compared) -> Figure:
    """Of the last score, with a row of panels for each condition."""
    scores, frequencies = (
        each[each.score == each.score.iloc[-1]] for each in (compared.scores, compared.frequencies)
    )
    levels, models = frequencies.condition.unique(), frequencies.model.nunique()
    figure = Figure(figsize=(7.6, len(levels) * (1.0 + 0.42 * models)))
    for level, panels in zip(levels, figure.subplots(len(levels), 2, squeeze=False), strict=True):
        shares = frequencies[frequencies.condition == level]
        _frequencies(panels[0], shares)
        _individuals(panels[1], scores[scores.condition == level])
        for axes in panels:
            axes.set_yticks(range(models), map(_short, shares.model))
            axes.set(ylim=(models - 0.4, -0.6), title=level if level != EVERYONE else "")
    return figure


def _frequencies(axes: Axes, shares: pd.DataFrame) -> None:
    places = np.arange(len(shares))
    axes.barh(places, shares.frequency, 0.6, color=[COLOURS[n % len(COLOURS)] for n in places])
    axes.hlines(places, shares.low, shares.high, color="black", linewidth=1.2)
    axes.axvline(1 / len(shares), color=GREY, linestyle=":")
    axes.set(xlim=(0, 1), xlabel="Share of individuals")


def _individuals(axes: Axes, scores: pd.DataFrame) -> None:
    lead = scores.elpd - scores.groupby("individual").elpd.transform("mean")
    for place, (_, own) in enumerate(scores.assign(lead=lead).groupby("model", sort=False)):
        colours = np.where(own.wins, COLOURS[place % len(COLOURS)], "#BBBBBB")
        heights = place + np.linspace(-0.3, 0.3, len(own))
        axes.scatter(own.lead, heights, s=12, c=list(colours), linewidths=0)
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set_xlabel("Score, less the individual's mean")


def _short(name: str) -> str:
    """Folders differ at their ends."""
    return name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"
