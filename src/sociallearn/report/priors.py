"""Priors drawn behind posteriors."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter
from scipy.ndimage import gaussian_filter1d

from sociallearn.regression.bound_model import LEVEL_TERMS, Quantity
from sociallearn.report.estimates import legend_above, panels
from sociallearn.report.meanings import title_of
from sociallearn.report.style import COLOURS, GREY, Figure, styled
from sociallearn.results.fit import FittedModel
from sociallearn.results.from_priors import prior_quantities
from sociallearn.support.arrays import Floats
from sociallearn.support.progress import say

CAPTION = (
    "What the model allowed before it met the choices (the prior, in grey) and after (the "
    "posterior, in blue), each drawn to the same height. Where the two look alike, the data said "
    "little. A posterior far in the prior's tail may be held back by it."
)
_MOST_PANELS = 90
_BINS, _SMOOTHING = 60, 2.5
_PRIOR_IN_VIEW, _POSTERIOR_IN_VIEW = (0.03, 0.97), (0.001, 0.999)


def with_priors(fit: FittedModel) -> list[Quantity]:
    """Typical values, then the effects that change them, then SDs."""
    effects = [x for x in fit.quantities if x.kind == "effect" and x.term not in LEVEL_TERMS]
    return [*fit.typical, *effects, *(each for each in fit.quantities if each.kind == "sd")]


@styled
def priors_figure(fit: FittedModel, quantities: list[Quantity]) -> Figure:
    if len(quantities) > _MOST_PANELS:
        say(f"Of {len(quantities)} quantities, the figure shows the first {_MOST_PANELS}.")
        quantities = quantities[:_MOST_PANELS]
    figure, priors = Figure(), prior_quantities(fit)
    titles = [title_of(each) for each in quantities]
    for quantity, axes in zip(
        quantities, panels(figure, titles, across=4, width=2.4, height=1.6), strict=True
    ):
        natural = quantity.kind == "typical"
        logged = natural and fit.bound.parameters[quantity.parameter].link == "log"
        _panel(axes, priors[quantity], fit.quantities[quantity].ravel(), logged)
        axes.set_xlabel("Natural scale" if natural else "Link scale")
    legend_above(figure)
    return figure


def _panel(axes: Axes, prior: Floats, posterior: Floats, logged: bool) -> None:
    forward, back = (np.log, np.exp) if logged else (np.positive, np.positive)
    prior, posterior = (
        forward(x.clip(1e-30 if logged else -1e30, 1e30)) for x in (prior, posterior)
    )
    bulk = np.quantile(posterior, _POSTERIOR_IN_VIEW)
    ends = np.append(bulk, np.nanquantile(prior, _PRIOR_IN_VIEW))
    looks: list[tuple[Floats, Floats, dict[str, Any]]] = [
        (prior, ends, {"color": GREY, "alpha": 0.3, "label": "prior"}),
        (posterior, bulk, {"color": COLOURS[0], "alpha": 0.8, "label": "posterior"}),
    ]
    for draws, span, look in looks:
        counts, edges = np.histogram(draws, _BINS, (span.min(), span.max()))
        height = gaussian_filter1d(counts.astype(float), _SMOOTHING)
        axes.fill_between(
            back(np.linspace(edges[0], edges[-1], _BINS)), height / height.max(), **look
        )
    axes.set(yticks=[], ylim=(0, 1.05))
    axes.spines["left"].set_visible(False)
    if logged and np.ptp(ends) > np.log(10):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if np.ptp(ends) < 6 else (1,)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.locator_params(axis="x", nbins=4)
