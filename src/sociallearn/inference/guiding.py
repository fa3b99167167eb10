"""Learning from a few draws how much each level's own choices say about its varying effects."""

from collections.abc import Iterator

import numpy as np

from sociallearn.inference.likelihood import Likelihood
from sociallearn.regression.bound_model import BoundModel
from sociallearn.regression.transforms.varying import Guide
from sociallearn.support.arrays import Floats

# A term stays non-centred if the choices leave this share of its variance unexplained. Its curves
# would be mostly the pilot's noise, which halved the mixing of experience_bias.
_WEAK = 0.7


def no_guide(bound: BoundModel) -> Guide:
    """Non-centred effects, in the order of the formulas."""
    order = np.zeros(len(bound.quantities), np.int64)
    for grouping in bound.groupings.values():
        for block in grouping.blocks:
            order[grouping.sds[block.terms[0]] :][: len(block.terms)] = range(len(block.terms))
    nothing = np.zeros(bound.size)
    return Guide(order, nothing, nothing.copy(), np.empty((0, 4), np.int64), np.empty(0))


def learn_guide(likelihood: Likelihood, whole: Floats) -> Guide:
    """The likelihood's gradient for each effect, regressed on the effect, gives a normal curve.

    The best known terms come first in L. A correlation then moves only the less known of its pair,
    which the data allow.
    """
    bound, guide = likelihood.bound, no_guide(likelihood.bound)
    x, anchors, weights = whole.copy(), [], [np.empty(0)]
    for first, effect, weight in _anchors(likelihood):
        x[:, first:][:, : len(weight)] += whole[:, [effect]] * weight
        anchors.append((first, len(weight), effect, sum(map(len, weights))))
        weights.append(weight)
    slope = likelihood.gradients(whole, likelihood.buffers)[1]
    spread = x - x.mean(axis=0)
    with np.errstate(all="ignore"):
        precision = np.maximum(-(spread * slope).sum(axis=0) / (spread**2).sum(axis=0), 0)
        pull = slope.mean(axis=0) + precision * x.mean(axis=0)
    # A chain that stood still tells nothing.
    known = np.isfinite(pull) & (x.std(axis=0) > 1e-9 * abs(x).max(axis=0))
    guide.precision[known], guide.pull[known] = precision[known], pull[known]
    for name, grouping in bound.groupings.items():
        variance = (whole[:, grouping.sds] ** 2).mean(axis=0)
        information = bound.varying_effects(guide.precision, name) * variance[:, None]
        unexplained = (1 / (1 + information)).mean(axis=1)
        for each in (guide.precision, guide.pull):
            bound.varying_effects(each, name)[unexplained > _WEAK] = 0
        for block in grouping.blocks:
            order = unexplained[block.terms].argsort()
            guide.order[grouping.sds[block.terms[0]] :][: len(order)] = order
    return guide._replace(
        anchors=np.array(anchors, np.int64).reshape(-1, 4), weights=np.concatenate(weights)
    )


def _anchors(likelihood: Likelihood) -> Iterator[tuple[int, int, Floats]]:
    """A varying term's first effect, a population effect that acts like it, and a weight a level.

    A varying slope goes with its own population slope; a varying intercept with all the rest.
    """
    bound, table = likelihood.bound, likelihood.rows
    for submodel in bound.parameters.values():
        # A Gaussian process takes the intercept over.
        for predictor in (each for each in submodel.predictors if not each.processes):
            for name in bound.groupings:
                level, size = likelihood.levels[name], len(bound.groupings[name].labels)
                rows = {
                    getattr(column, "weights", [[column]])[-1][0].parts: bound.varying_slices[
                        name
                    ].start
                    + row * size
                    for column, grouping, row in predictor.varying
                    if grouping == name
                }
                for column, effect in predictor.effects:
                    if column.parts in rows:
                        yield rows[column.parts], effect, np.ones(size)
                    elif () in rows:
                        trials = np.maximum(np.bincount(level, minlength=size), 1)
                        yield (
                            rows[()],
                            effect,
                            np.bincount(level, column.values(table), size) / trials,
                        )
