"""Each individual's choices, against the probabilities that the model gave them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from sociallearn.data.choices import MISSED
from sociallearn.report.estimates import legend_above, panels
from sociallearn.report.style import COLOURS, GREY, Figure, styled, whole_rounds
from sociallearn.results.fit import FittedModel
from sociallearn.results.trials import choice_probabilities
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError, spelt, unknown

CAPTION = (
    "The marks at the top are an individual's choices, with a row for each option. The lines are "
    "the probabilities that the model gave each option just before, from what that individual had "
    "chosen, earned and seen. Dotted lines separate blocks."
)
_MOST_PANELS = 60
_ROW = 0.07  # of marks, in units of probability


@styled
def individuals_figure(fit: FittedModel, names: Sequence[str]) -> Figure:
    everyone, options = fit.data.individuals, fit.data.options
    for name in (name for name in names if name not in everyone):
        raise unknown("individual", name, everyone)
    if len(names) > _MOST_PANELS:
        raise InputError(
            f"A figure can show {_MOST_PANELS} individuals, not {len(names):,}. Name some with "
            f"{spelt('individuals')}."
        )
    part = fit.likelihood.part(np.isin(everyone, names))
    data, probability = part.choices, choice_probabilities(part, fit.draws)
    # Beyond the palette, the options that were chosen least share one line.
    chosen = np.bincount(data.choice[data.made], minlength=len(options))
    named = np.sort(np.argsort(-chosen, kind="stable")[: len(COLOURS)])
    line = np.full(len(options), len(named))
    line[named] = np.arange(len(named))
    labels = [*(options[each] for each in named), "any other"][: line.max() + 1]
    probability = probability @ np.eye(len(labels))[line]
    choice = np.where(data.made, line[data.choice], MISSED)
    figure = Figure()
    titles = [f"Individual {name}" for name in names]
    for name, axes in zip(names, panels(figure, titles, width=3.6), strict=True):
        rows = data.individual == data.individuals.index(name)
        _panel(axes, probability[rows], choice[rows], data.starts[rows], labels)
    legend_above(figure)
    return figure


def _panel(
    axes: Axes, probability: Floats, choice: Ints, starts: Bools, labels: Sequence[str]
) -> None:
    trial = np.arange(1, len(choice) + 1)
    for place, (label, colour) in enumerate(zip(labels, [*COLOURS, GREY], strict=False)):
        marker = "." if len(trial) == 1 else ""
        axes.plot(trial, probability[:, place], marker=marker, color=colour, lw=1, label=label)
        when = trial[choice == place]
        height = np.full(len(when), 1.02 + _ROW * (len(labels) - place))
        axes.plot(when, height, "|", color=colour, markersize=4)
    axes.vlines(trial[starts][1:] - 0.5, 0, 1, color=GREY, linestyle=":", linewidth=0.7)
    axes.set(xlabel="The individual's trials, in order", ylabel="Probability", yticks=[0, 0.5, 1])
    axes.set_ylim(-0.02, 1.08 + _ROW * len(labels))
    axes.spines["left"].set_bounds(0, 1)
    whole_rounds(axes)
