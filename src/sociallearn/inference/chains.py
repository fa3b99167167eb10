"""Advancing all chains side by side, a batch of draws at a time.

Each chain has its own random numbers, and chains learn from each other only between windows of the
warm-up. So the draws depend neither on the number of threads nor on the size of the batches.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from sociallearn.compiler.lanes import DOUBLE, SINGLE
from sociallearn.inference.density import Posterior
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.run import MOST_STEPS, Run, Window
from sociallearn.inference.sampler.adaptation import Adaptation
from sociallearn.inference.sampler.block import Steering
from sociallearn.inference.sampler.hmc import STATISTICS
from sociallearn.inference.sampler.state import State
from sociallearn.inference.sampler.transition import advance, compile_kernels
from sociallearn.inference.starts import find_start, moderate_scales
from sociallearn.regression.transforms.tables import non_centred
from sociallearn.support.arrays import Floats, Records

_BATCH_SECONDS = 0.5  # so that an interrupt is answered soon
_FIRST_STEP_SIZE = 0.25
_TRAVELLING = 300  # an information ratio that says that the chains have not settled


class Chains:
    def __init__(self, likelihood: Likelihood, count: int, single: bool, pool: Executor) -> None:
        self.likelihood, self.single_precision, self._pool = likelihood, single, pool
        precision = SINGLE if single else DOUBLE
        self._posteriors = [Posterior(likelihood, None, precision) for _ in range(count)]
        self._adaptation = Adaptation(self._posteriors[0])
        scored = any(each.within_individuals for each in likelihood.bound.groupings.values())
        self._scorers = [each.scorer(scored) for each in self._posteriors]
        self._steering, self._batch = Steering(self._posteriors), 2

    def start(self, seed: int, warm_up: tuple[Window, ...], target_acceptance: float) -> Run:
        posterior = self._posteriors[0]
        posterior.centre(non_centred(posterior.bound))
        streams = np.random.default_rng(seed).spawn(len(self._posteriors))
        scales = moderate_scales(self.likelihood)
        starts = np.array([find_start(posterior, scales, rng) for rng in streams])
        positions, gradients = starts[:, 0].copy(), starts[:, 1]
        return Run(
            self._adaptation.initial(gradients, scales),
            State(np.array(list(map(posterior.values, positions))), positions),
            np.full((len(streams), 2), _FIRST_STEP_SIZE),
            [rng.bit_generator.state for rng in streams],
            warm_up,
            target_acceptance,
            self.single_precision,
        )

    def adapt(self, run: Run, made: Callable[[int], None]) -> tuple[Run, Floats]:
        """Go through the next window of the warm-up. Also returns its draws."""
        (window, *later), batches, done = run.warm_up, [], 0
        gains = 1.5 * (4 + np.arange(window.draws)) ** -0.75
        while done < window.draws:
            run, drawn, statistics = self._advance(run, gains[done : done + self._batch])
            batches.append((*drawn, statistics))
            done += statistics.shape[1]
            made(statistics.shape[1])
        values, heads, statistics = (
            np.concatenate(each, axis=1) for each in zip(*batches, strict=True)
        )
        tuning, step_sizes = run.tuning, run.step_sizes
        self._batch = math.ceil(self._batch / 2)  # the next trajectories may be much longer
        settled = statistics[:, window.draws // 3 :]
        # A step size grows slowly, so it may still be far too short after a poor window before.
        too_short = settled["acceptance_rate"].mean() > (1 + run.target_acceptance) / 2
        if later or (window.repeats and too_short):
            gradients = np.array(list(self._pool.map(self._gradients, values)))
            tuning, ratio = self._adaptation.learn(tuning, State(values, heads), gradients)
            if window.repeats and (ratio > _TRAVELLING or not later):
                later.insert(0, window._replace(repeats=window.repeats - 1))
            if not run.tuning.block.repeats:
                step_sizes = np.repeat(step_sizes[:, 1:], 2, axis=1)
        else:
            means = step_sizes[:, 0].mean(), settled["step_size"].mean()
            step_sizes = np.tile(means, (len(values), 1))
        return replace(run, tuning=tuning, step_sizes=step_sizes, warm_up=tuple(later)), values

    def extend(self, run: Run, most: int) -> Run:
        """Add a batch of at `most` so many draws a chain."""
        run, drawn, statistics = self._advance(run, np.zeros(min(most, self._batch)))
        return run.extended(drawn.values, statistics, len(self.likelihood.bound.quantities))

    def _gradients(self, values: Floats) -> Floats:
        likelihood = self.likelihood
        found = likelihood.gradients(values, likelihood.fast_buffers(self._posteriors[0].precision))
        if (failed := ~np.isfinite(found[0] + found[1].sum(axis=1))).any():
            found[1][failed] = likelihood.gradients(values[failed], likelihood.buffers)[1]
        return found[1]

    def _advance(self, run: Run, gains: Floats) -> tuple[Run, State, Records]:
        bound, tuning, count = self.likelihood.bound, run.tuning, len(self._posteriors)
        for posterior in self._posteriors:
            posterior.centre(tuning.centring)
        densities = [posterior.density for posterior in self._posteriors]
        partials = self._steering.of(tuning.block)
        kernels = compile_kernels(densities[0], self._scorers[0], tuning)
        states, step_sizes = State(*map(np.copy, run.states)), run.step_sizes.copy()
        widths = bound.size, len(bound.quantities)
        drawn = State(*(np.empty((count, len(gains), width)) for width in widths))
        statistics = np.zeros((count, len(gains)), STATISTICS)

        def one(chain: int) -> dict[str, object]:
            rng = np.random.default_rng(0)
            rng.bit_generator.state = run.streams[chain]
            advance(
                kernels,
                densities[chain],
                self._scorers[chain],
                partials[chain],
                tuning,
                State(states.values[chain], states.position[chain]),
                rng,
                step_sizes[chain],
                run.target_acceptance,
                run.warm_up[0].most_steps if run.warm_up else MOST_STEPS,
                gains,
                State(drawn.values[chain], drawn.position[chain]),
                statistics[chain],
            )
            return dict(rng.bit_generator.state)

        began = time.perf_counter()
        streams = list(self._pool.map(one, range(count)))
        pace = len(gains) / (time.perf_counter() - began + 1e-6)
        self._batch = min(4 * self._batch, math.ceil(_BATCH_SECONDS * pace))
        after = replace(run, states=states, step_sizes=step_sizes, streams=[*streams])
        return after, drawn, statistics
