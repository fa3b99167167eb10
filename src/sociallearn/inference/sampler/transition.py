"""One draw: each kernel in turn. The step size adapts here; all else adapts between windows."""

import math

import numpy as np

from sociallearn.inference.density import Density, Scorer
from sociallearn.inference.sampler import hmc, jumps
from sociallearn.inference.sampler.state import State
from sociallearn.regression.transforms.transform import Centring
from sociallearn.support.arrays import Floats, Records
from sociallearn.support.jit import Address, address_of, call_at, compiled
from sociallearn.support.structs import Struct


class Tuning(Struct):
    centring: Centring
    hamiltonian: hmc.Hamiltonian
    jumps: jumps.Jumps


class Kernels(Struct):
    """0 for one that the model has no use for, which is then never compiled."""

    hamiltonian: Address
    jumps: Address


def compile_kernels(density: Density, scorer: Scorer, tuning: Tuning) -> Kernels:
    chain = State(np.empty(0), np.empty(0)), np.random.default_rng(0)
    statistics = np.zeros(1, hmc.STATISTICS)[0]
    return Kernels(
        address_of(hmc.step, density, tuning.hamiltonian, 1.0, 1, *chain, statistics),
        tuning.jumps.owners and address_of(jumps.step, density, scorer, tuning.jumps, *chain),
    )


@compiled
def advance(
    kernels: Kernels,
    density: Density,
    scorer: Scorer,
    tuning: Tuning,
    state: State,
    rng: np.random.Generator,
    step_size: float,
    target_acceptance: float,
    most_steps: int,
    gains: Floats,
    drawn: State,
    statistics: Records,
) -> float:
    """Make a draw for each of `gains`, and write it to a row of `drawn` and of `statistics`.

    Returns the step size, which follows the acceptance rate by the Robbins-Monro rule until the
    gains are 0.
    """
    for draw in range(len(gains)):
        if kernels.jumps:
            call_at(kernels.jumps, (density, scorer, tuning.jumps, state, rng))
        acceptance = call_at(
            kernels.hamiltonian,
            (density, tuning.hamiltonian, step_size, most_steps, state, rng, statistics[draw]),
        )
        step_size *= math.exp(gains[draw] * (acceptance - target_acceptance))
        for n in range(len(state.values)):
            drawn.values[draw, n] = state.values[n]
        for n in range(drawn.position.shape[1]):
            drawn.position[draw, n] = state.position[n]
    return step_size
