"""The gradient for a few parameters that play no part in learning, with the others held.

All that the held ones decide, such as one's own probability of the choice, is then worked out once
and stored. What is left may be a small part of the step. It needs no pass through time, and so only
the trials on which the free parameters matter, such as those on which demonstrators disagreed.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sociallearn.compiler.adjoint import adjoints
from sociallearn.compiler.fold import with_bodies
from sociallearn.compiler.graph import CONDITIONS, Value, as_value, in_order, made_from
from sociallearn.compiler.kernel import Kernel, forward_kernel, gradient_kernel
from sociallearn.compiler.lanes import LANES, Precision
from sociallearn.compiler.loops import Gradient
from sociallearn.data.grouping import changes, codes_of
from sociallearn.inference.density import Density
from sociallearn.inference.likelihood import Likelihood, Workspace, run
from sociallearn.inference.packing import pack
from sociallearn.inference.parameter_layout import ParameterLayout
from sociallearn.models.trial import Trial
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import Address, address_of, routine
from sociallearn.support.structs import Struct

Words = NDArray[np.uint32]  # floats of either precision are copied as these
_STEPS_AT_ONCE = 64  # so that what the gradient remembers stays in the cache
_NOT_STORED = (*CONDITIONS, "fold")
_COSTS = {"exp": 12, "log": 20, "reciprocal": 4}  # in instructions; any other takes about one


class PartialGradient:
    """Of a fast trial, for the parameters at these places."""

    def __init__(self, trial: Trial, places: Iterable[int]) -> None:
        self._trial, step = trial, trial.step
        parameters = [step.inputs[each.name] for each in trial.rules.parameters]
        free, likelihood = {parameters[place] for place in places}, step.likelihood()
        slopes = adjoints([(as_value(np.log(likelihood)), 1.0)], parameters)
        slopes = [a if b in free else as_value(0) for a, b in zip(slopes, parameters, strict=True)]
        ordered = in_order([likelihood, *slopes])
        for value in ordered:
            if free.intersection(value.inputs):
                free.add(value)
        held = made_from(("state", "parameter"), ordered) - free
        storable = {each for each in held if each.operation not in _NOT_STORED}
        self._left = in_order([likelihood, *slopes], storable)
        read = {likelihood, *slopes, *(each for value in self._left for each in value.inputs)}
        self.stored = [each for each in ordered if each in storable and each in read]
        self._gradient = Gradient([], likelihood, slopes, False, self.stored)
        self._learns = not free.isdisjoint(in_order(step.next_state))
        self._whole = [*step.next_state, likelihood]

    @property
    def cost(self) -> float:
        """Roughly, as a share of the whole gradient's. It is infinite if it cannot be used."""
        trial, gradient = self._trial, self._gradient
        fits = len(gradient.remembered) <= trial.remembered and gradient.history <= trial.history
        if self._learns or not self.stored or not fits:
            return np.inf
        folds = [each for each in self._left if each.operation == "fold"]
        inside = set(with_bodies(folds)) - set(in_order(folds))
        return _cost([*self._left, *inside]) / (2 * _cost(with_bodies(self._whole)))

    def kernels(self) -> tuple[Kernel, Kernel]:
        """One writes what is stored to the results, and the other reads it for the gradient."""
        widths, next_state = self._trial.widths, self._trial.step.next_state
        storing = forward_kernel(widths, next_state, self.stored)
        return storing, gradient_kernel(widths, self._gradient)


class PartialDensity(Struct):
    """What one thread needs for that gradient."""

    density: Density  # up to a constant, and only once `store` has run
    whole: Workspace
    storing: Kernel
    written: Words  # the memory that `storing` writes to
    read: Words  # and that which the density reads
    source: Words  # for each word that is read, the one that was written
    store: Address = 0  # of (this, parameter vector)


class PartialLikelihood:
    """Of the trials that inform the parameters at these places. Threads can share it."""

    def __init__(self, likelihood: Likelihood, precision: Precision, places: Ints) -> None:
        self._whole, self._buffers = likelihood, likelihood.fast_buffers(precision)
        self._gradient, self.places = PartialGradient(self._buffers.trial, places), places
        packing, informed = likelihood.packing, list(likelihood.informed().values())
        rows = np.flatnonzero(np.any([informed[place] for place in places], axis=0))
        rows = np.union1d(rows, [0])  # a packing cannot be empty
        # A lane keeps to trials that share their parameters, or else to one individual's, whichever
        # leaves fewer sums to work out.
        entries = likelihood.buffers.cells[packing.step[rows]][:, places] * LANES
        shared = codes_of(*(entries.T + packing.lane[rows]))
        parts = (self._arranged(rows, x) for x in (shared, likelihood.choices.individual[rows]))
        self._part = min(parts, key=lambda part: self._layout(part).terms)
        self._part_buffers = self._part.fast_buffers(precision)

    def _arranged(self, rows: Ints, sequence: Ints) -> Likelihood:
        order = np.argsort(sequence, kind="stable")
        first = np.flatnonzero(changes(sequence[order]))
        short = pack(first, first, rows[order], len(self._whole.choices))
        stretches = np.append(np.arange(0, len(short.row), _STEPS_AT_ONCE), len(short.row))
        return self._whole.rearranged(replace(short, stretches=stretches))

    def _layout(self, part: Likelihood) -> ParameterLayout:
        return part.layout.restricted(part.buffers.cells[:, self.places])

    def for_thread(self, density: Density) -> PartialDensity:
        """Good while this object lives. Where it overflows, it falls back on `density`'s logs."""
        stored, (storing, kernel) = len(self._gradient.stored), self._gradient.kernels()
        whole = self._whole.workspace(self._buffers, stored)
        part = self._part.workspace(self._part_buffers, stored)
        written, read = (each.results.view(np.uint32) for each in (whole, part))
        places = np.arange(written.size, dtype=np.uint32).reshape(*whole.results.shape, -1)
        source = self._whole.packing.unpack(places)[self._part.packing.row].swapaxes(1, 2)
        untyped = density.fast.results  # one compiled type; kernels go by address
        fast = replace(part, layout=self._layout(self._part), results=untyped)
        partial = PartialDensity(
            replace(density, fast=fast, fast_kernel=kernel),
            replace(whole, results=untyped),
            storing,
            written.reshape(-1),
            read.reshape(-1),
            source.flatten(),
        )
        return replace(partial, store=address_of(_store, partial, np.empty(0)))


def no_partial_density(density: Density) -> PartialDensity:
    """Of the right type, and not to be called."""
    nothing = np.empty(0, np.uint32)
    return PartialDensity(density, density.fast, 0, nothing, nothing, nothing)


@routine
def _store(partial: PartialDensity, values: Floats) -> float:
    run(partial.whole, partial.storing, values)
    for n in range(len(partial.read)):
        partial.read[n] = partial.written[partial.source[n]]
    return 0.0


def _cost(values: list[Value]) -> int:
    return sum(_COSTS.get(each.operation, 1) for each in values)
