"""Learning every kernel's settings from a window of warm-up, with all chains pooled."""

import numpy as np

from sociallearn.inference.centring import learn_centring
from sociallearn.inference.density import Posterior
from sociallearn.inference.sampler import collapsed, hmc, jumps
from sociallearn.inference.sampler.state import State
from sociallearn.inference.sampler.transition import Tuning
from sociallearn.inference.trade_offs import trade_offs
from sociallearn.regression.transforms.tables import non_centred
from sociallearn.support.arrays import Floats

# A term is collapsed where its SD is held back this much: see `hmc.information_ratios`.
_HELD_BACK, _MOST_COLLAPSED = 40.0, 1


class Adaptation:
    def __init__(self, posterior: Posterior) -> None:
        self._posterior, self._bound = posterior, posterior.bound
        self._trade_offs = trade_offs(posterior.likelihood)
        self._owner = jumps.owners(posterior.likelihood)

    def initial(self, gradients: Floats) -> Tuning:
        """From the gradients at the starting points."""
        size = self._bound.size
        return Tuning(
            non_centred(self._bound),
            hmc.initial(self._bound, gradients),
            jumps.learn(self._owner, np.zeros(size), np.ones(size), np.ones(size)),
            collapsed.learn(self._posterior, {}, self._owner, np.empty((0, size))),
        )

    def learn(self, before: Tuning, drawn: State, of_likelihood: Floats) -> Tuning:
        """The draws and the log-likelihood's gradients there are each (chains, draws, ...)."""
        posterior, bound, shape = self._posterior, self._bound, of_likelihood.shape
        values, slopes = (each.reshape(-1, bound.size) for each in (drawn.values, of_likelihood))
        posterior.centre(centring := learn_centring(bound, self._trade_offs, values, slopes))
        positions, gradients, shrinkage = *np.zeros((2, *values.shape)), np.zeros(bound.size)
        positions.reshape(shape)[..., : len(bound.quantities)] = drawn.position
        for n in range(len(values)):
            positions[n] = posterior.position(values[n], positions[n])
            gradients[n] = posterior.gradient(positions[n], slopes[n])
            shrinkage += posterior.transform.scratch.width / len(values)
        by_chain = positions.reshape(shape), gradients.reshape(shape)
        hamiltonian = hmc.learn(before.hamiltonian, *by_chain, len(bound.quantities))
        ratios = hmc.information_ratios(hamiltonian, *by_chain, len(bound.quantities))
        means = {sd: self._trade_offs.means[sd] for sd in self._held_back(ratios)}
        return Tuning(
            centring,
            hamiltonian,
            jumps.learn(self._owner, positions.mean(axis=0), positions.std(axis=0), shrinkage),
            collapsed.learn(posterior, means, self._owner, values),
        )

    def _held_back(self, ratios: Floats) -> list[int]:
        """The places of the SDs whose terms are worth the collapsed move."""
        groupings = self._bound.groupings.values()
        sds = [sd for each in groupings if each.is_individual for sd in each.sds]
        worst = sorted(sds, key=lambda sd: -ratios[sd])[:_MOST_COLLAPSED]
        return sorted(sd for sd in worst if ratios[sd] > _HELD_BACK)
