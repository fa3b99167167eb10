"""The likelihood of the choices, given the parameter vector of a bound model."""

from collections.abc import Iterator, Mapping
from copy import copy
from functools import cached_property

import numpy as np
from scipy.special import expit

from sociallearn.compiler.kernel import Kernel, call
from sociallearn.compiler.lanes import SINGLE, Precision
from sociallearn.data.choices import Choices
from sociallearn.data.expressions import previous_rows
from sociallearn.data.subset import subset
from sociallearn.inference.linear_predictor import (
    LinearPredictor,
    fill_predictor,
    make_predictor,
    pull_back_predictor,
)
from sociallearn.inference.packing import Packing, fill_buffers, pack_series
from sociallearn.inference.parameter_layout import ParameterLayout, distinct, lay_out
from sociallearn.inference.pooling import Pools, pool
from sociallearn.models.buffers import TrialBuffers, lanes_of
from sociallearn.models.family import Family
from sociallearn.models.observations import schema_of
from sociallearn.models.rule import OUT_OF_RANGE, ROUNDING
from sociallearn.models.schema import Schema
from sociallearn.models.trial import trial_for
from sociallearn.regression.bound_model import BoundModel
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError
from sociallearn.support.jit import without_allocation
from sociallearn.support.structs import Struct


class Workspace(Struct):
    """What one thread needs to run over the buffers."""

    stretches: Ints
    layout: ParameterLayout
    predictor: LinearPredictor
    states: Floats  # room for singles too
    results: Floats
    addresses: Ints  # good only while the buffers is alive


class Likelihood:
    def __init__(
        self,
        choices: Choices,
        rules: Family,
        bound: BoundModel,
        levels: Mapping[str, Ints] | None = None,
        schema: Schema | None = None,
    ) -> None:
        variables = bound.covariates.variables
        table = self.rows = bound.covariates.on(
            choices.table, previous_rows(choices.starts), variables
        )
        self.choices, self.bound = choices, bound
        self.trial = trial_for(rules, schema or schema_of(choices, rules))
        self.levels = levels or {
            name: each.level_of(table) for name, each in bound.groupings.items()
        }
        covariates = (table[name].factorize()[0] for name in bound.factors)
        self._arrange(pack_series(choices, distinct(covariates, len(table))[0]))

    def _arrange(self, packing: Packing) -> None:
        self.packing = packing
        self.buffers = fill_buffers(self.choices, self.rows, self.trial, packing, {})
        self.layout, self.buffers.cells[:] = lay_out(self.bound, self.rows, self.levels, packing)
        self._fast_buffers_by_precision: dict[Precision, TrialBuffers] = {}

    def rearranged(self, packing: Packing) -> "Likelihood":
        """With its rows in other places, for kernels that carry no state from trial to trial."""
        other = copy(self)
        other._arrange(packing)
        return other

    @cached_property
    def of_choices(self) -> "Likelihood":
        """Without the ticks that a model may also predict, so that any two can be compared."""
        rules = self.trial.rules.of_choices
        if rules is self.trial.rules:
            return self
        return Likelihood(self.choices, rules, self.bound, self.levels, self.trial.schema)

    def part(self, individuals: Bools) -> "Likelihood":
        """The same parameter vector, but only some individuals' choices."""
        choices = subset(self.choices, individuals[self.choices.individual])
        return Likelihood(choices, self.trial.rules, self.bound, schema=self.trial.schema)

    def in_parts(self, rows: int) -> Iterator["Likelihood"]:
        """Of whole individuals and about that many rows each, in order."""
        batch = self.choices.first_rows // rows
        return (self.part(batch == number) for number in np.unique(batch))

    def fast_buffers(self, precision: Precision) -> TrialBuffers:
        if precision not in self._fast_buffers_by_precision:
            sizes = {place: each.everyone.shape[1] for place, each in self._pools.items()}
            trial = trial_for(self.trial.rules, self.trial.schema, sizes, precision)
            pooled = {
                f"pool {place} {name}": values
                for place, each in self._pools.items()
                for name, values in each._asdict().items()
            }
            buffers = fill_buffers(self.choices, self.rows, trial, self.packing, pooled)
            buffers.cells = self.buffers.cells
            self._fast_buffers_by_precision[precision] = buffers
        return self._fast_buffers_by_precision[precision]

    def workspace(self, buffers: TrialBuffers, results: int = 0) -> Workspace:
        stretches = self.packing.stretches
        predictor, values, adjoint = make_predictor(self.layout, buffers.trial.widths.precision)
        states, history = self._scratch(buffers)
        dtype = buffers.numbers.dtype if results else float  # one compiled type where it can be
        written = lanes_of(buffers.steps, results, dtype=dtype)
        addresses = buffers.addresses(
            table=values, table_gradient=adjoint, results=written, history=history
        )
        return Workspace(stretches, self.layout, predictor, states, written, addresses)

    def gradients(self, draws: Floats, buffers: TrialBuffers) -> tuple[Floats, Floats]:
        """For each draw, the whole log-likelihood and its gradient."""
        work, gradients = self.workspace(buffers), np.zeros(draws.shape)
        totals = [
            log_likelihood(work, buffers.trial.gradient, np.array(values), gradient)
            for values, gradient in zip(draws, gradients, strict=True)
        ]
        return np.array(totals), gradients

    def informed(self) -> dict[str, Bools]:
        """For each parameter, the rows on which the likelihood changes with it.

        They are found from the gradient at moderate values, so this holds for any rule.
        """
        submodels, buffers = self.bound.parameters, self.buffers
        values, slopes = (lanes_of(buffers.steps, len(submodels)) for _ in range(2))
        centres = [each.centre for each in self.trial.rules.parameters]
        for place, each in enumerate(submodels.values()):
            size = min(2 * expit(centres[place]), 1.0) if each.link == "logit" else each.unit
            values[:, place] = size * (0.3 + 0.1 / (1 + place)) if each.predictors else each.fixed
        cells = np.arange(buffers.cells.size, dtype=np.int32)
        states, history = self._scratch(buffers)
        addresses = buffers.addresses(
            cells=cells, table=values, table_gradient=slopes, history=history
        )
        _run_stretches(self.packing.stretches, self.trial.gradient, addresses, states)
        flat = np.abs(self.packing.unpack(slopes * values)) < 1e-12
        return dict(zip(submodels, ~flat.T, strict=True))

    def rounding_error(self, draws: Floats) -> float:
        """The SD over `draws` of what single precision adds to the log-likelihood, or NaN if it
        failed. It moves no posterior mean by more than about this many posterior SDs."""
        single, exact = (
            self.gradients(draws, each)[0] for each in (self.fast_buffers(SINGLE), self.buffers)
        )
        return float(np.std(single - exact))

    def refuse_negative_probabilities(self, draws: Floats) -> None:
        """They would let the chosen option's exceed 1, and so reward a faulty rule."""
        for details in self.details(draws) if self.trial.rules.users_rules else ():
            if (details[:, 3 * self.trial.options : -1] < -ROUNDING).any():
                raise InputError(f"Some choice probabilities are negative. {OUT_OF_RANGE}")

    def pointwise(self, draws: Floats) -> Iterator[Floats]:
        """For each draw, the log-likelihood of each row; 0 where it is not scored."""
        return (self.packing.unpack(each)[:, 0] for each in self._read(self.trial.score, 1, draws))

    def details(self, draws: Floats) -> Iterator[Floats]:
        """For each draw, (rows, columns) as `Trial.describe` writes them."""
        return map(self.packing.unpack, self.packed_details(draws))

    def packed_details(self, draws: Floats) -> Iterator[Floats]:
        """The same as (steps, columns, lanes), which is much quicker to add up. The next draw's
        overwrite them."""
        return self._read(self.trial.describe, 4 * self.trial.options + 1, draws)

    def published(self, draws: Floats) -> Iterator[Floats]:
        """For each draw, (rows, quantities) that the rules publish."""
        found = self._read(self.trial.publish, len(self.trial.published), draws)
        return map(self.packing.unpack, found)

    @cached_property
    def _pools(self) -> dict[int, Pools]:
        terms = self.trial.step.seen.log_linear
        width = sum(each.features.size for each in terms if not each.attributes)
        features = np.empty((len(self.choices), 0))
        if width:
            (packed,) = self._read(self.trial.features, width, np.zeros((1, self.bound.size)))
            features = self.packing.unpack(packed)
        return pool(self.choices, terms, features)

    def _scratch(self, buffers: TrialBuffers) -> tuple[Floats, Floats]:
        """Room for what the gradient remembers of each step, and within it of each
        demonstration."""
        by_step = np.diff(self.packing.stretches).max() * buffers.trial.remembered
        room = lanes_of(by_step + np.diff(buffers.slot_start).max() * buffers.trial.history, 1)
        return room, room[by_step:]

    def _read(self, kernel: Kernel, columns: int, draws: Floats) -> Iterator[Floats]:
        work = self.workspace(self.buffers, columns)
        for values in draws:
            run(work, kernel, np.require(values, float, ["C", "W"]))
            yield work.results


@without_allocation
def run(work: Workspace, kernel: Kernel, values: Floats) -> float:
    fill_predictor(work.layout, values, work.predictor)
    return _run_stretches(work.stretches, kernel, work.addresses, work.states)


@without_allocation
def _run_stretches(stretches: Ints, kernel: Kernel, addresses: Ints, states: Floats) -> float:
    total = 0.0
    for n in range(len(stretches) - 1):
        first, end = stretches[n], stretches[n + 1]
        total += call(kernel, first, end - first, addresses.ctypes.data, states.ctypes.data)
    return total


@without_allocation
def log_likelihood(work: Workspace, kernel: Kernel, values: Floats, gradient: Floats) -> float:
    """Adds its gradient to `gradient`."""
    total = run(work, kernel, values)
    pull_back_predictor(work.layout, work.predictor, gradient)
    return total
