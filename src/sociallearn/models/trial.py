"""The kernels of a recorded step, and the layout of the buffers that they read."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from sociallearn.compiler.adjoint import adjoints
from sociallearn.compiler.fold import with_bodies
from sociallearn.compiler.frame import Widths
from sociallearn.compiler.functions import select
from sociallearn.compiler.graph import Value, as_value, in_order, record
from sociallearn.compiler.kernel import Kernel, forward_kernel, gradient_kernel
from sociallearn.compiler.lanes import DOUBLE, Precision
from sociallearn.compiler.loops import Gradient
from sociallearn.models.ccm.rules import CueRules
from sociallearn.models.ccm.step import CueStep
from sociallearn.models.distributions import Numbers
from sociallearn.models.family import Family
from sociallearn.models.rules import Rules
from sociallearn.models.schema import Schema
from sociallearn.models.seen import Seen
from sociallearn.models.step import Step

UNUSED = -1
_INPUTS = ("code", "number", "slot_number")
_MOST_KEPT = 64


class RecordedStep(Protocol):
    """One trial of a family of models, run once on placeholders."""

    seen: Seen
    inputs: dict[str, Value]  # its parameters, and the columns that it reads
    choice: Value
    stored: list[Value]  # the state as the trial finds it
    next_state: list[Value]
    quantities: dict[str, Numbers]  # for the table of trials

    def chances(self) -> Numbers:
        """Of each option."""

    def description(self) -> list[Value]:
        """What `Trial.describe` writes."""

    def likelihood(self) -> Value: ...

    def log_likelihood(self) -> Value:
        """Slower than the log of `likelihood`, but right where that underflows."""


_STEPS: dict[type[Family], Callable[[Any, Schema, Mapping[int, int] | None], RecordedStep]] = {
    Rules: Step,
    CueRules: CueStep,
}


class Trial:
    """Records the step, notes what it reads, and compiles each kernel when it is first needed.

    Given the size of some `pools`, it is the fast trial, good only for the likelihood and its
    gradient: several times faster, but NaN where a weight leaves a float's range.
    """

    def __init__(
        self, rules: Family, schema: Schema, pools: Mapping[int, int] | None, precision: Precision
    ) -> None:
        self.rules, self.schema, self.options, self.pools = (
            rules,
            schema,
            len(schema.options),
            pools,
        )
        self.step = step = _STEPS[type(rules)](rules, schema, pools)
        self._logged = (
            step.log_likelihood() if pools is None else as_value(np.log(step.likelihood()))
        )
        results = [*step.next_state, self._logged]
        if pools is None:
            results += [
                *self._description,
                *self.published.values(),
                *self._features,
            ]
        read = with_bodies(results)
        self.has_slots = any(each.operation == "fold" for each in read)
        # For each kind of input, the name and entry in each of its columns.
        self.inputs: dict[str, list[tuple[str, int]]] = {
            kind: sorted(each.detail for each in read if each.operation == kind) for kind in _INPUTS
        }
        places: dict[tuple[str, Hashable], int] = {
            (kind, key): n for kind in _INPUTS for n, key in enumerate(self.inputs[kind])
        }
        codes, numbers, attributes = (len(self.inputs[kind]) for kind in _INPUTS)
        self.widths = Widths(
            codes, numbers, attributes, len(rules.parameters), len(step.stored), precision, places
        )

    def place(self, kind: str, name: str, entry: int = 0) -> int:
        """The column in which the kernels read an input, or UNUSED."""
        return self.widths.places.get((kind, (name, entry)), UNUSED)

    @cached_property
    def choose(self) -> Kernel:
        """Writes each option's probability and leaves the state as it is."""
        return forward_kernel(self.widths, [], list(self.step.chances()))

    @cached_property
    def update(self) -> Kernel:
        """Learns, where the steps are different learners. A choice of -1 is a missed trial, and
        one of -2 leaves that learner as it is."""
        next_state = select(self.step.choice > -2, self.step.next_state, self.step.stored)
        return forward_kernel(self.widths, list(next_state), [], in_place=True)

    @cached_property
    def score(self) -> Kernel:
        """Advances, writing the log-likelihood of each trial."""
        return self._writing([self._logged])

    @cached_property
    def likelihood(self) -> Kernel:
        """`score` without the log, which is a quarter of its work."""
        return self._writing([self.step.likelihood()])

    @cached_property
    def describe(self) -> Kernel:
        """Advances, writing attractions and own, social and overall probabilities for each
        option, and then the weight of the social ones."""
        return self._writing(self._description)

    @cached_property
    def publish(self) -> Kernel:
        return self._writing(self.published.values())

    @cached_property
    def features(self) -> Kernel:
        """Writes the features of each log-linear distribution over options, for pooling."""
        return forward_kernel(self.widths, [], self._features)

    @cached_property
    def gradient(self) -> Kernel:
        """Returns the log-likelihood, adding up its gradient."""
        return gradient_kernel(self.widths, self._gradient)

    @cached_property
    def published(self) -> dict[str, Value]:
        """The rules' quantities, an array's by option or by number."""
        found: dict[str, Value] = {}
        for name, value in self.step.quantities.items():
            size = np.size(value)
            labels = self.schema.options if size == self.options else range(1, size + 1)
            names = [f"{name}[{each}]" for each in labels] if np.ndim(value) else [name]
            found |= dict(zip(names, map(as_value, np.ravel(value)), strict=True))
        return found

    @cached_property
    def only_in_learning(self) -> set[str]:
        """The parameters and columns that have no part in the choice of their own trial."""
        choosing = set(in_order([self._logged]))
        return {name for name, value in self.step.inputs.items() if value not in choosing}

    @cached_property
    def remembered(self) -> int:
        """How many numbers `gradient` stores at each step."""
        return len(self._gradient.remembered)

    @cached_property
    def history(self) -> int:
        """How many more it stores for each demonstration of one step."""
        return self._gradient.history

    @cached_property
    def _description(self) -> list[Value]:
        return self.step.description()

    @cached_property
    def _features(self) -> list[Value]:
        arrays = (each.features for each in self.step.seen.log_linear if not each.attributes)
        return [value for array in arrays for value in array.flat]

    @cached_property
    def _gradient(self) -> Gradient:
        step, is_log = self.step, self.pools is None
        logged = self._logged
        later = [(state, record("carried", detail=n)) for n, state in enumerate(step.next_state)]
        parameters = [step.inputs[each.name] for each in self.rules.parameters]
        pulled = adjoints([(logged, 1.0), *later], [*step.stored, *parameters])
        return Gradient(step.next_state, logged if is_log else step.likelihood(), pulled, is_log)

    def _writing(self, results: Iterable[Value]) -> Kernel:
        return forward_kernel(self.widths, self.step.next_state, list(results))


def trial_for(
    rules: Family,
    schema: Schema,
    pools: Mapping[int, int] | None = None,
    precision: Precision = DOUBLE,
) -> Trial:
    """Recording takes a while, and a power analysis asks for the same trial many times."""
    key = rules.table, rules.model_dump_json(), *rules.users_rules, schema, repr((pools, precision))
    if key not in _recorded:
        _recorded[key] = Trial(rules, schema, pools, precision)
        if len(_recorded) > _MOST_KEPT:
            del _recorded[next(iter(_recorded))]
    return _recorded[key]


_recorded: dict[tuple[object, ...], Trial] = {}
