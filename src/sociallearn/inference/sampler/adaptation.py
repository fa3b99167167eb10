"""Learning every kernel's settings from a window of warm-up, with all chains pooled."""

from dataclasses import replace

import numpy as np

from sociallearn.inference.centring import learn_centring
from sociallearn.inference.density import Posterior
from sociallearn.inference.sampler import block, hmc, jumps
from sociallearn.inference.sampler.state import State
from sociallearn.inference.sampler.transition import Tuning
from sociallearn.inference.trade_offs import trade_offs
from sociallearn.regression.transforms.tables import non_centred
from sociallearn.support.arrays import Floats

_ENOUGH_DRAWS = 100  # to tell which parameters are slow


class Adaptation:
    def __init__(self, posterior: Posterior) -> None:
        self._posterior, self._bound = posterior, posterior.bound
        self._trade_offs = trade_offs(posterior.likelihood)
        self._owner = jumps.owners(posterior.likelihood)

    def initial(self, gradients: Floats, scales: Floats) -> Tuning:
        """From the gradients at the starting points, and the scales that those were drawn on."""
        size, hamiltonian = self._bound.size, hmc.initial(self._bound, gradients, scales)
        return Tuning(
            non_centred(self._bound),
            hamiltonian,
            jumps.learn(self._owner, np.zeros((1, size))),
            block.unused(hamiltonian),
        )

    def learn(self, before: Tuning, drawn: State, of_likelihood: Floats) -> tuple[Tuning, float]:
        """The draws and the log-likelihood's gradients there are each (chains, draws, ...).

        Also returns the highest information ratio, which is huge while the chains still travel.
        """
        posterior, bound, shape = self._posterior, self._bound, of_likelihood.shape
        values, slopes = (each.reshape(-1, bound.size) for each in (drawn.values, of_likelihood))
        slopes = np.nan_to_num(slopes, posinf=0, neginf=0)  # a jump may land where there is none
        posterior.centre(centring := learn_centring(bound, self._trade_offs, values, slopes))
        positions, gradients = np.zeros((2, *values.shape))
        positions.reshape(shape)[..., : len(bound.quantities)] = drawn.position
        for n in range(len(values)):
            positions[n] = posterior.position(values[n], positions[n])
            gradients[n] = posterior.gradient(positions[n], slopes[n])
        if not np.isfinite((positions**2).sum() + (gradients**2).sum()):
            return before, np.inf
        by_chain = positions.reshape(shape), gradients.reshape(shape)
        hamiltonian = hmc.learn(before.hamiltonian, *by_chain)
        ratios = hmc.information_ratios(hamiltonian, *by_chain, len(bound.quantities))
        hamiltonian = replace(hamiltonian, duration=hmc.duration(ratios.max()))
        slow = block.unused(hamiltonian)
        if len(values) >= _ENOUGH_DRAWS:
            slow, hamiltonian = block.learn(posterior, hamiltonian, positions[-1], ratios)
        tuning = Tuning(centring, hamiltonian, jumps.learn(self._owner, positions), slow)
        return tuning, float(ratios.max())
