"""One trial's observations as a rule reads them, whether they come from data or a simulation."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sociallearn.compiler.fold import fold
from sociallearn.compiler.functions import maximum, select, where
from sociallearn.compiler.graph import Value, as_values, in_order, made_from, record
from sociallearn.data.choices import PAYOFF, REPEATED, WHO
from sociallearn.models.distributions import Distribution, Numbers, OneDemonstrator, Pooled, Softmax
from sociallearn.models.schema import MOST_PARTNERS, Schema
from sociallearn.support.errors import InputError, unknown


def code(name: str, entry: int = 0) -> Value:
    """A small whole number that the buffers hold for each trial."""
    return record("code", detail=(name, entry))


def number(name: str, entry: int = 0) -> Value:
    return record("number", detail=(name, entry))


def several(read: Callable[[str, int], Value], name: str, count: int) -> Numbers:
    return as_values([read(name, entry) for entry in range(count)])


class Demonstration:
    """One choice that was seen. `demonstration["age"]` is an attribute of whoever made it."""

    def __init__(self, schema: Schema) -> None:
        self._schema, self._choice = schema, record("slot_code")

    @property
    def chosen(self) -> Numbers:
        """1 for the option that was chosen, and 0 for the rest."""
        return self._choice == np.arange(len(self._schema.options))

    @property
    def payoff(self) -> Numbers:
        """Times payoff_scale, and 0 if it was not shown."""
        return select(self.has_payoff, self[PAYOFF], 0.0) * self._schema.payoff_scale

    @property
    def has_payoff(self) -> Numbers:
        return self[PAYOFF] == self[PAYOFF]

    @property
    def who(self) -> Numbers:
        """1 for the partner who chose, and 0 for one's other partners."""
        return self[WHO] == np.arange(self._schema.partners)

    def __getitem__(self, name: str) -> Numbers:
        if name not in self._schema.fields:
            raise lacking(self._schema, name)
        return record("slot_number", detail=(name, 0))


class LogLinear(NamedTuple):
    """A distribution over options or demonstrations whose features are data, and can be pooled."""

    attributes: tuple[str, ...] = ()  # of demonstrations
    features: Numbers = None  # or else (1 + features, options): which options count, then those


class Seen:
    """What one individual saw of others before a trial.

    Attributes
    ----------
    options, partners : int
        How many there are, for the sizes of arrays in a rule's state.
    offered
        1 for each option that can be chosen on this trial.
    position
        The number of this trial in its block, from 1.
    """

    def __init__(self, schema: Schema, pools: Mapping[int, int] | None) -> None:
        self._schema, self._pools, self._is_looping = schema, pools, False
        self.log_linear: list[LogLinear] = []
        self.options, self.position = len(schema.options), number("position")
        self.offered = as_values(np.ones(self.options))
        if schema.limits_offer:
            self.offered = several(code, "offered", self.options)
        self.has_payoff = code("paid") if schema.withholds_payoffs else as_values(1)
        self._counts = several(number, "counts", self.options)
        self._anyone = code("anyone") if schema.has_counts else as_values(0)
        if not schema.has_counts and schema.fields:
            self._counts = self.sum(lambda each: each.chosen)
            self._anyone = self._counts @ self.offered > 0

    @property
    def partners(self) -> int:
        if WHO not in self._schema.fields:
            raise lacking(self._schema, WHO)
        if self._schema.partners > MOST_PARTNERS:
            raise InputError(
                f"someone sees {self._schema.partners:,} different partners in one block, and a "
                f"rule can tell at most {MOST_PARTNERS} apart."
            )
        return self._schema.partners

    @property
    def counts(self) -> Numbers:
        """How many were seen choosing each option."""
        if not (self._schema.has_counts or self._schema.fields):
            raise lacking(self._schema, "choice")
        return self._counts.copy()

    @property
    def anyone(self) -> Numbers:
        """1 if anyone was seen choosing an option that is on offer."""
        return self._anyone

    def cue(self, name: str) -> Numbers:
        """The value of a cue for each option."""
        if name in self._schema.cues:
            return several(number, f"cue {name}", self.options)
        for cue, field, summary in self._schema.summed_cues:
            if cue == name:
                total = self.sum(lambda each, field=field: each.chosen * each[field])  # type: ignore[misc]
                return total / maximum(self.counts, 1) if summary == "mean" else total
        raise unknown(
            "cue", name, [*self._schema.cues, *(cue for cue, *_ in self._schema.summed_cues)]
        )

    def sum(self, term: Callable[[Demonstration], Numbers]) -> Numbers:
        """The sum over the demonstrations of `term(demonstration)`, a number or an array."""
        shape = np.shape(term(Demonstration(self._schema)))
        return self._fold(
            lambda total, each: total + where(each._choice > -1, term(each), 0), np.zeros(shape)
        )

    def in_order(self, step: Callable[[Any, Demonstration], Any], initial: Any) -> Any:
        """Apply `value = step(value, demonstration)` to each demonstration in turn.

        The value is a number, an array, or a tuple of them. A demonstration that was in the window
        of an earlier trial too is passed over, so that nothing is learnt from twice.
        """

        def is_new(each: Demonstration) -> Numbers:
            present = each._choice > -1
            return present & ~each[REPEATED] if REPEATED in self._schema.fields else present

        return self._fold(step, initial, is_new)

    def copy_one(self, logit: Callable[[Demonstration], Numbers]) -> Distribution:
        """Copy one demonstration, picked with a chance in proportion to exp(logit)."""

        def counts(each: Demonstration) -> Numbers:
            return each.chosen @ self.offered if self._schema.limits_offer else each._choice > -1

        def over_logits(step: Callable[..., Numbers], initial: Numbers) -> Numbers:
            return self._fold(
                lambda value, each: step(value, each._choice, logit(each)), initial, counts
            )

        logit(Demonstration(self._schema))  # so that what it lacks shows at once
        return OneDemonstrator(over_logits, self.anyone, self._pools is not None)

    def copy_by_attributes(self, biases: Mapping[str, Numbers]) -> Distribution:
        """`copy_one` with the logit Σ bias·attribute, which is several times faster."""
        pooled = self._pooled(LogLinear(tuple(biases)), list(biases.values()), self.anyone)
        return pooled or self.copy_one(
            lambda each: sum(bias * each[name] for name, bias in biases.items())
        )

    def choose_by_features(
        self,
        biases: Sequence[Numbers],
        features: Sequence[Numbers],
        among: Numbers,
        applies: Numbers,
    ) -> Distribution:
        """The softmax of Σ bias·feature `among` some options, on the trials where it `applies`."""
        stacked = np.stack([self.offered * among, *features])
        is_data = not made_from(("state", "parameter"), in_order(stacked.flat))
        pooled = is_data and self._pooled(LogLinear(features=stacked), biases, applies)
        return pooled or Softmax(as_values(biases) @ stacked[1:], stacked[0], applies)

    def _pooled(
        self, terms: LogLinear, biases: Sequence[Numbers], applies: Numbers
    ) -> Distribution | None:
        name, size = f"pool {len(self.log_linear)}", (self._pools or {}).get(len(self.log_linear))
        self.log_linear.append(terms)
        if not size:
            return None
        features = several(number, f"{name} features", (size - 1) * len(biases))
        logits = features.reshape(-1, len(biases)) @ as_values(biases)
        agreeing, everyone = (several(code, f"{name} {x}", size) for x in ("agreeing", "everyone"))
        return Pooled(logits, agreeing, everyone, applies)

    def _fold(
        self,
        step: Callable[[Any, Demonstration], Any],
        initial: Any,
        counts: Callable[[Demonstration], Numbers] = lambda each: 1.0,
    ) -> Any:
        if not self._schema.fields:
            raise lacking(self._schema, "choice")
        if self._is_looping:
            raise InputError("one pass over the demonstrations cannot hold another. Do that first.")
        parts = initial if isinstance(initial, tuple) else (initial,)
        shapes = [np.shape(each) for each in parts]
        ends = np.cumsum([int(np.prod(shape)) for shape in shapes])[:-1]

        def shaped(flat: list[Value]) -> Any:
            pieces = zip(np.split(np.array(flat, object), ends), shapes, strict=True)
            found = tuple(as_values(piece.reshape(shape)) for piece, shape in pieces)
            return found if isinstance(initial, tuple) else found[0]

        def flattened(value: Any) -> list[Value]:
            found = value if isinstance(value, tuple) else (value,)
            if [np.shape(each) for each in found] != shapes:
                raise InputError("a step over the demonstrations must keep the shape of its value.")
            return [each for part in found for each in np.ravel(as_values(part))]

        def body(before: list[Value]) -> Numbers:
            each = Demonstration(self._schema)
            return where(counts(each), flattened(step(shaped(before), each)), before)

        self._is_looping = True
        try:
            return shaped(fold(body, flattened(initial)))
        finally:
            self._is_looping = False


def lacking(schema: Schema, field: str) -> InputError:
    if not (schema.fields or schema.has_counts):
        return InputError(
            "it needs what others chose, and nothing says what anyone saw. Describe that in a "
            "study file, or use an asocial model, with social = []."
        )
    if not schema.fields:
        return InputError(
            "it needs each demonstration by itself, but these data hold only their counts. Use "
            "neighbours, a group, observed rows or an event log; in a very large study, also list "
            f'"{WHO}" in attributes.'
        )
    what = {PAYOFF: "the payoffs of others", WHO: "who each demonstrator was"}
    return InputError(
        f"it needs {what.get(field, f'the {field} of each demonstrator')}. "
        + schema.remedy.replace("{}", field)
    )
