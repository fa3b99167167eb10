"""The likelihood of the choices, given the unknowns of a structure."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.inference.cells import (
    Cells,
    blend_addresses,
    blend_kernels,
    distinct,
    fill_table,
    lay_out,
    pull_back_table,
)
from sociallearn.inference.packing import pack, record
from sociallearn.inference.pooling import pool
from sociallearn.models.columns import read_factor
from sociallearn.models.rules import Rules
from sociallearn.models.structure import Structure
from sociallearn.models.tape import Tape, lanes_of
from sociallearn.models.tracing.kernel import Kernel
from sociallearn.models.tracing.lanes import LANES
from sociallearn.models.trial import trial_for
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import compiled


class Workspace(NamedTuple):
    """What one thread needs to run over the tape."""

    stretches: Ints
    table: Floats
    adjoint: Floats
    states: Floats
    results: Floats
    addresses: Ints  # good only while the tape is alive
    blend_addresses: Ints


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

    def hasty_tape(self) -> Tape:
        pools = pool(self.choices, self.trial.rules)
        sizes = {name: each.everyone.shape[1] for name, each in pools.items()}
        tape = record(
            self.choices,
            trial_for(self.trial.rules, self.trial.options, sizes),
            self.packing,
            pools,
        )
        tape.cells = self.tape.cells
        return tape

    def workspace(self, tape: Tape, results: int = 0) -> Workspace:
        stretches = self.packing.stretches
        table, adjoint = (lanes_of(len(self.cells.start) // LANES).ravel() for _ in range(2))
        table[:] = self.cells.start
        states = lanes_of(np.diff(stretches).max() + 1, self.trial.widths.state)
        written = lanes_of(tape.steps, results)
        addresses = tape.addresses(table=table, table_gradient=adjoint, results=written)
        return Workspace(
            stretches,
            table,
            adjoint,
            states,
            written,
            addresses,
            blend_addresses(self.cells, table, adjoint),
        )

    def pointwise(self, draws: Floats) -> Iterator[Floats]:
        """For each draw, the log-likelihood of each row; 0 where it is not scored."""
        return (each[:, 0] for each in self._read(self.trial.score, 1, draws))

    def details(self, draws: Floats) -> Iterator[Floats]:
        """For each draw, (rows, columns) as `Trial.describe` writes them."""
        return self._read(self.trial.describe, 4 * self.trial.options + 1, draws)

    def _read(self, kernel: Kernel, columns: int, draws: Floats) -> Iterator[Floats]:
        work = self.workspace(self.tape, columns)
        for values in draws:
            fill_table(
                self.cells,
                np.array(values),
                work.table,
                blend_kernels()[0],
                work.blend_addresses.ctypes.data,
            )
            run_forwards(work, kernel)
            yield self.packing.unpack(work.results)


@compiled
def run_forwards(work: Workspace, kernel: Kernel) -> None:
    for n in range(len(work.stretches) - 1):
        first, end = work.stretches[n], work.stretches[n + 1]
        kernel(first, end - first, work.addresses.ctypes.data, work.states.ctypes.data)


@compiled
def log_likelihood(
    cells: Cells, work: Workspace, kernels: tuple[Kernel, ...], values: Floats, gradient: Floats
) -> float:
    """Adds its gradient to `gradient`."""
    advance, retreat, blend, unblend = kernels
    fill_table(cells, values, work.table, blend, work.blend_addresses.ctypes.data)
    arrays, states = work.addresses.ctypes.data, work.states.ctypes.data
    total = 0.0
    work.adjoint.fill(0.0)
    for n in range(len(work.stretches) - 1):
        first, steps = work.stretches[n], work.stretches[n + 1] - work.stretches[n]
        advance(first, steps, arrays, states)
        total += retreat(first, steps, arrays, states)
    pull_back_table(
        cells, work.table, work.adjoint, unblend, work.blend_addresses.ctypes.data, gradient
    )
    return total
