"""One draw: each kernel in turn. Step sizes adapt here; all else adapts between windows."""

import math

import numpy as np

from sociallearn.inference.density import Density, Scorer
from sociallearn.inference.partial import PartialDensity
from sociallearn.inference.sampler import block, hmc, jumps
from sociallearn.inference.sampler.state import State
from sociallearn.regression.transforms.transform import Centring
from sociallearn.support.arrays import Floats, Records
from sociallearn.support.jit import Address, address_of, call_at, compiled
from sociallearn.support.structs import Struct

# Jumps get a steady share of the time. A round costs about as much as one step of a trajectory.
_FEWEST_ROUNDS, _STEPS_A_ROUND = 2, 8


class Tuning(Struct):
    centring: Centring
    hamiltonian: hmc.Hamiltonian
    jumps: jumps.Jumps
    block: block.Block


class Kernels(Struct):
    """0 for one that the model has no use for, which is then never compiled."""

    hamiltonian: Address
    jumps: Address


def compile_kernels(density: Density, scorer: Scorer, tuning: Tuning) -> Kernels:
    chain = State(np.empty(0), np.empty(0)), np.random.default_rng(0)
    statistics = np.zeros(1, hmc.STATISTICS)[0]
    return Kernels(
        address_of(hmc.step, density, density, tuning.hamiltonian, 1.0, 1, *chain, statistics),
        tuning.jumps.owners and address_of(jumps.step, density, scorer, tuning.jumps, 1, *chain),
    )


@compiled
def advance(
    kernels: Kernels,
    density: Density,
    scorer: Scorer,
    partial: PartialDensity,
    tuning: Tuning,
    state: State,
    rng: np.random.Generator,
    step_sizes: Floats,
    target_acceptance: float,
    most_steps: int,
    gains: Floats,
    drawn: State,
    statistics: Records,
) -> None:
    """Make a draw for each of `gains`, and write it to a row of `drawn` and of `statistics`.

    `step_sizes` holds the block's and then the whole position's. Each follows its acceptance rate
    by the Robbins-Monro rule, until the gains are 0.
    """
    for draw in range(len(gains)):
        if kernels.jumps:
            length = min(tuning.hamiltonian.duration / step_sizes[1], most_steps)
            rounds = _FEWEST_ROUNDS + int(length / _STEPS_A_ROUND)
            call_at(kernels.jumps, (density, scorer, tuning.jumps, rounds, state, rng))
        repeats, record, steps, diverging = tuning.block.repeats, statistics[draw], 0, False
        if repeats:
            call_at(partial.store, (partial, state.values))
        for turn in range(repeats + 1):
            whole = int(turn == repeats)
            steering = density if whole else partial.density
            settings = tuning.hamiltonian if whole else tuning.block.hamiltonian
            size = step_sizes[whole]
            arguments = density, steering, settings, size, most_steps, state, rng, record
            acceptance = call_at(kernels.hamiltonian, arguments)
            step_sizes[whole] *= math.exp(gains[draw] * (acceptance - target_acceptance))
            steps, diverging = steps + record.n_steps, diverging | record.diverging
        record.n_steps, record.diverging = steps, diverging
        for n in range(len(state.values)):
            drawn.values[draw, n] = state.values[n]
        for n in range(drawn.position.shape[1]):
            drawn.position[draw, n] = state.position[n]
