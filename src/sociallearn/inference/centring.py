"""Learning from draws how much each level's own choices say about its varying effects."""

import numpy as np

from sociallearn.inference.trade_offs import TradeOffs
from sociallearn.regression.bound_model import BoundModel
from sociallearn.regression.transforms.tables import ordered_terms
from sociallearn.regression.transforms.transform import Centring
from sociallearn.support.arrays import Floats

# A term stays non-centred if the choices leave this share of its variance unexplained. What was
# learnt of it would be mostly noise.
_WEAK = 0.7
_RIDGE = 20  # draws' worth of belief that two terms of a level are not coupled


def learn_centring(
    bound: BoundModel, trade_offs: TradeOffs, draws: Floats, gradients: Floats
) -> Centring:
    """The log-likelihood's `gradients` for each effect, regressed on the level's totals in
    `draws`, give the normal curve that is nearest to it over the posterior.

    The best known terms come first in each Cholesky factor. A correlation then moves only the less
    known of its pair, which the data allow.
    """
    totals = draws.copy()
    for anchor in trade_offs.anchors.view(np.recarray):
        weights = trade_offs.weights[anchor.first_weight :][: anchor.levels]
        totals[:, anchor.first :][:, : anchor.levels] += draws[:, [anchor.effect]] * weights
    mean, spread = totals.mean(axis=0), totals.std(axis=0)
    spread[spread <= 1e-9 * abs(mean)] = np.inf  # chains that stood still tell nothing
    standard = (totals - mean) / spread
    slope = np.einsum("dn,dn->n", standard, gradients) / len(draws) / spread
    unexplained = _unexplained(bound, draws, np.maximum(-slope, 0), np.ptp(gradients, axis=0))
    terms, couplings = ordered_terms(bound, unexplained), [np.empty(0)]
    terms["centred"] = [unexplained[sd] < _WEAK for sd in terms["sd"]]
    precision, pull = np.zeros((2, bound.size))
    for grouping in bound.groupings.values():
        own = terms[np.isin(terms["sd"], grouping.sds)]
        places = own["first"] + np.arange(len(grouping.labels))[:, None]  # (levels, terms)
        x, g = (np.ascontiguousarray(each.T)[places] for each in (standard, gradients))
        xx, xg = (x @ each.swapaxes(1, 2) for each in (x, g))
        for row in range(len(own)):
            known, here = places[:, : row + 1], places[:, row]
            ridge = np.diag([_RIDGE] * row + [1e-9])
            system = xx[:, : row + 1, : row + 1] + ridge, xg[:, : row + 1, [row]]
            curve = -np.linalg.solve(*system)[..., 0] / spread[known]
            curve[curve[:, -1] <= 0] = 0
            precision[here] = curve[:, -1]
            pull[here] = g[:, row].mean(axis=1) + (curve * mean[known]).sum(axis=1)
            couplings.append(curve[:, :-1].T[::-1].ravel())
    coupling = np.concatenate(couplings)
    return Centring(terms, precision, pull, coupling, trade_offs.anchors, trade_offs.weights)


def _unexplained(
    bound: BoundModel, draws: Floats, precision: Floats, spread: Floats
) -> dict[int, float]:
    """By the place of each term's SD, the share of its variance that a level's choices leave, on
    average over the levels whose choices depend on it at all, as the gradients' `spread` shows."""
    shares: dict[int, float] = {}
    for name, grouping in bound.groupings.items():
        variance = (draws[:, grouping.sds] ** 2).mean(axis=0)
        information = bound.varying_effects(precision, name) * variance[:, None]
        counted = np.maximum(bound.varying_effects(spread > 0, name).sum(axis=1), 1)
        explained = (information / (1 + information)).sum(axis=1) / counted
        shares.update(zip(grouping.sds, 1 - explained, strict=True))
    return shares
