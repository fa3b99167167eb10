"""One draw: each kernel in turn. Step sizes adapt here; all else adapts between windows."""

import math
from typing import Any, NamedTuple

import numpy as np

from sociallearn.inference.density import Density, Scorer
from sociallearn.inference.sampler import collapsed, hmc, jumps
from sociallearn.inference.sampler.state import State
from sociallearn.regression.transforms.transform import Centring
from sociallearn.support.arrays import Floats, Records
from sociallearn.support.jit import Address, address_of, call_at, compiled, inlined_sums

_WALK_ACCEPTANCE = 0.25


class Tuning(NamedTuple):
    centring: Centring
    hamiltonian: hmc.Hamiltonian
    jumps: jumps.Jumps
    collapsed: collapsed.Collapsed


class Kernels(NamedTuple):
    """0 for one that the tuning does not use, which is then never compiled."""

    hamiltonian: Address
    jumps: Address
    collapsed: Address


def compile_kernels(density: Density, scorer: Scorer, tuning: Tuning) -> Kernels:
    chain = State(np.empty(0), np.empty(0)), np.random.default_rng(0)
    statistics = np.zeros(1, hmc.STATISTICS)[0]
    return Kernels(
        address_of(hmc.step, density, tuning.hamiltonian, 1.0, 1, *chain, statistics),
        len(tuning.jumps.share) and address_of(jumps.step, density, scorer, tuning.jumps, *chain),
        len(tuning.collapsed.block)
        and address_of(collapsed.step, density, scorer, tuning.collapsed, 0, 1.0, *chain),
    )


@compiled
def advance(
    kernels: Kernels,
    density: Density,
    scorer: Scorer,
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

    `step_sizes` holds each collapsed term's, and last the Hamiltonian one. Each follows its
    acceptance rate by the Robbins-Monro rule, until the gains are 0.
    """
    for draw, gain in enumerate(gains):
        _draw(
            kernels,
            density,
            scorer,
            tuning,
            state,
            rng,
            step_sizes,
            target_acceptance,
            most_steps,
            gain,
            statistics[draw],
        )
        for n in range(len(state.values)):
            drawn.values[draw, n] = state.values[n]
        for n in range(drawn.position.shape[1]):
            drawn.position[draw, n] = state.position[n]


@inlined_sums
def _draw(
    kernels: Kernels,
    density: Density,
    scorer: Scorer,
    tuning: Tuning,
    state: State,
    rng: np.random.Generator,
    step_sizes: Floats,
    target_acceptance: float,
    most_steps: int,
    gain: float,
    statistics: Any,
) -> None:
    if kernels.jumps:
        call_at(kernels.jumps, (density, scorer, tuning.jumps, state, rng))
    for term in range(len(tuning.collapsed.block)):
        arguments = density, scorer, tuning.collapsed, term, step_sizes[term], state, rng
        acceptance = call_at(kernels.collapsed, arguments)
        step_sizes[term] *= math.exp(2 * gain * (acceptance - _WALK_ACCEPTANCE))
    acceptance = call_at(
        kernels.hamiltonian,
        (density, tuning.hamiltonian, step_sizes[-1], most_steps, state, rng, statistics),
    )
    step_sizes[-1] *= math.exp(gain * (acceptance - target_acceptance))
