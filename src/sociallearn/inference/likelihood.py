"""The likelihood of the choices, given the unknowns of a structure."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sociallearn.compiler.kernel import Kernel, call
from sociallearn.compiler.lanes import SINGLE, Precision
from sociallearn.data.choices import Choices
from sociallearn.data.subset import subset
from sociallearn.inference.linear_predictor import Table, fill_table, make_table, pull_back_table
from sociallearn.inference.packing import pack, record
from sociallearn.inference.parameter_layout import Cells, distinct, lay_out
from sociallearn.inference.pooling import pool
from sociallearn.models.buffers import Tape, lanes_of
from sociallearn.models.rules import Rules
from sociallearn.models.trial import trial_for
from sociallearn.regression.bound_model import Structure
from sociallearn.regression.columns import read_factor
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.jit import compiled


class Workspace(NamedTuple):
    """What one thread needs to run over the tape."""

    stretches: Ints
    cells: Cells
    table: Table
    states: Floats  # room for singles too
    results: Floats
    addresses: Ints  # good only while the tape is alive


class Likelihood:
    def __init__(
        self,
        choices: Choices,
        rules: Rules,
        structure: Structure,
        levels: Mapping[str, Ints] | None = None,
    ) -> None:
        table = choices.table
        self.choices, self.structure = choices, structure
        self.trial = trial_for(rules, len(choices.options))
        self.levels = levels or {
            name: each.level_of(table) for name, each in structure.groupings.items()
        }
        covariates = (read_factor(name, table).factorize()[0] for name in structure.typical)
        self.packing = pack(choices, distinct(covariates, len(table))[0])
        self.tape = record(choices, self.trial, self.packing, {})
        self.cells, self.tape.cells[:] = lay_out(structure, table, self.levels, self.packing)
        self._hasty_tapes: dict[Precision, Tape] = {}

    def part(self, individuals: Bools) -> "Likelihood":
        """The same unknowns, but only some individuals' choices."""
        choices = subset(self.choices, individuals[self.choices.individual])
        return Likelihood(choices, self.trial.rules, self.structure)

    def in_parts(self, rows: int) -> Iterator["Likelihood"]:
        """Of whole individuals and about that many rows each, in order."""
        batch = self.choices.first_rows // rows
        return (self.part(batch == number) for number in np.unique(batch))

    def hasty_tape(self, precision: Precision) -> Tape:
        if precision not in self._hasty_tapes:
            pools = pool(self.choices, self.trial.rules)
            sizes = {name: each.everyone.shape[1] for name, each in pools.items()}
            trial = trial_for(self.trial.rules, self.trial.options, sizes, precision)
            self._hasty_tapes[precision] = record(self.choices, trial, self.packing, pools)
            self._hasty_tapes[precision].cells = self.tape.cells
        return self._hasty_tapes[precision]

    def workspace(self, tape: Tape, results: int = 0) -> Workspace:
        stretches = self.packing.stretches
        table, values, adjoint = make_table(self.cells, tape.trial.widths.precision)
        states = lanes_of(np.diff(stretches).max(), tape.trial.remembered)
        written = lanes_of(tape.steps, results)
        addresses = tape.addresses(table=values, table_gradient=adjoint, results=written)
        return Workspace(stretches, self.cells, table, states, written, addresses)

    def gradients(self, draws: Floats, tape: Tape) -> tuple[Floats, Floats]:
        """For each draw, the whole log-likelihood and its gradient."""
        work, gradients = self.workspace(tape), np.zeros(draws.shape)
        totals = [
            log_likelihood(work, tape.trial.gradient, np.array(values), gradient)
            for values, gradient in zip(draws, gradients, strict=True)
        ]
        return np.array(totals), gradients

    def rounding_error(self, draws: Floats) -> float:
        """The SD over `draws` of what single precision adds to the log-likelihood, or NaN if it
        failed. It moves no posterior mean by more than about this many posterior SDs."""
        single, exact = (
            self.gradients(draws, each)[0] for each in (self.hasty_tape(SINGLE), self.tape)
        )
        return float(np.std(single - exact))

    def pointwise(self, draws: Floats) -> Iterator[Floats]:
        """For each draw, the log-likelihood of each row; 0 where it is not scored."""
        return (each[:, 0] for each in self._read(self.trial.score, 1, draws))

    def details(self, draws: Floats) -> Iterator[Floats]:
        """For each draw, (rows, columns) as `Trial.describe` writes them."""
        return self._read(self.trial.describe, 4 * self.trial.options + 1, draws)

    def _read(self, kernel: Kernel, columns: int, draws: Floats) -> Iterator[Floats]:
        work = self.workspace(self.tape, columns)
        for values in draws:
            run(work, kernel, np.require(values, float, ["C", "W"]))
            yield self.packing.unpack(work.results)


@compiled
def run(work: Workspace, kernel: Kernel, values: Floats) -> float:
    fill_table(work.cells, values, work.table)
    total = 0.0
    for n in range(len(work.stretches) - 1):
        first, end = work.stretches[n], work.stretches[n + 1]
        total += call(
            kernel, first, end - first, work.addresses.ctypes.data, work.states.ctypes.data
        )
    return total


@compiled
def log_likelihood(work: Workspace, kernel: Kernel, values: Floats, gradient: Floats) -> float:
    """Adds its gradient to `gradient`."""
    total = run(work, kernel, values)
    pull_back_table(work.cells, work.table, gradient)
    return total
