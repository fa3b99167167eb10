"""One trial of experience-weighted attraction: the step that fitting and simulation both run."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from sociallearn.compiler.adjoint import adjoints
from sociallearn.compiler.frame import Widths
from sociallearn.compiler.graph import (
    LOG_ZERO,
    Value,
    as_value,
    in_order,
    log_sum_exp,
    record,
    where,
)
from sociallearn.compiler.kernel import Kernel, forward_kernel, gradient_kernel
from sociallearn.compiler.lanes import DOUBLE, Precision
from sociallearn.compiler.loops import Gradient
from sociallearn.models.learning import forgetting
from sociallearn.models.learning.rule import LearningRule, Numbers, State
from sociallearn.models.rules import Rules
from sociallearn.models.social import conformity, value_shaping
from sociallearn.models.social.demonstrators import DemonstratorWeights, attribute_bias
from sociallearn.models.social.weights import OptionWeights, PooledWeights, Weights
from sociallearn.regression.parameters import Parameter
from sociallearn.support.errors import InputError


class Trial:
    """Records the step, notes what it reads from the buffers, and compiles it when first needed.

    Given the size of some `pools`, it is the fast trial, good only for `gradient` and `score`:
    several times faster, but NaN at parameters so extreme that a weight leaves a float's range.
    """

    def __init__(
        self, rules: Rules, options: int, pools: Mapping[str, int] | None, precision: Precision
    ) -> None:
        self.rules, self.options, self.pools = rules, options, pools
        self.codes: dict[str, int] = {}  # small whole numbers: name to column
        self.numbers: dict[str, slice] = {}
        self._parameters = {
            parameter.name: record("parameter", detail=place)
            for place, parameter in enumerate(rules.parameters)
        }
        self._choice = self._code("choice")
        self._stored: list[Value] = []
        remembered = self._recall()
        self._state = self._watch(remembered)
        self._own = OptionWeights(
            sum(learner.logits(self._state, self._parameters) for learner in rules.learners)
        )
        self._social_weight, self._social = self._copying()
        self._scored = self._code("scored")
        self._weight = self._numbers("weight", 1)[0] if pools is None else 1.0
        self._next_state = self._learn(remembered)
        self.widths = Widths(
            codes=len(self.codes),
            numbers=self._number_width(),
            attributes=0 if "demonstrator" in (pools or {}) else len(rules.attributes),
            parameters=len(self._parameters),
            state=len(self._stored),
            precision=precision,
        )

    @cached_property
    def update(self) -> Kernel:
        """Learns, where the steps are different learners, each with a state of its own."""
        return forward_kernel(self.widths, self._next_state, [], in_place=True)

    @cached_property
    def choose(self) -> Kernel:
        """Writes each option's probability and leaves the state as it is."""
        return forward_kernel(self.widths, [], self._for_each_option(self._mixture()))

    @cached_property
    def score(self) -> Kernel:
        """Advances, writing the log-likelihood of each trial."""
        logged = self._log_likelihood() if self.pools is None else self._likelihood().log()
        return forward_kernel(self.widths, self._next_state, [logged])

    @cached_property
    def describe(self) -> Kernel:
        """Advances, writing attractions and own, social and overall probabilities for each
        option, and then the weight of the social ones."""
        results = [
            *self._state["attractions"],
            *self._for_each_option([(1.0, self._own)]),
            *self._for_each_option(self._social),
            *self._for_each_option(self._mixture()),
            self._social_weight * (1 - self.rules.lapse),
        ]
        return forward_kernel(self.widths, self._next_state, list(map(as_value, results)))

    @cached_property
    def gradient(self) -> Kernel:
        """Returns the log-likelihood, adding up its gradient."""
        return gradient_kernel(self.widths, self._gradient)

    @cached_property
    def only_in_learning(self) -> set[str]:
        """The parameters that have no part in the choice of their own trial."""
        choosing = set(in_order([self._log_likelihood()]))
        return {name for name, value in self._parameters.items() if value not in choosing}

    @cached_property
    def remembered(self) -> int:
        """How many numbers `gradient` stores at each step."""
        return len(self._gradient.remembered)

    @cached_property
    def _gradient(self) -> Gradient:
        if is_log := self.pools is None:
            likelihood = logged = self._weight * self._log_likelihood()
        else:
            likelihood = self._likelihood()
            logged = likelihood.log()
        later = [(state, record("carried", detail=n)) for n, state in enumerate(self._next_state)]
        pulled = adjoints([(logged, 1.0), *later], [*self._stored, *self._parameters.values()])
        return Gradient(self._next_state, likelihood, pulled, is_log)

    def _recall(self) -> State:
        """The stored state, started afresh or partly forgotten where the buffers says so."""
        initial = self.rules.initial_attractions
        if isinstance(initial, float):
            attractions = np.array([as_value(initial)] * self.options)
        else:
            attractions = self._numbers("initial_attractions", self.options)
        start: State = {}
        for learner in self.rules.learners:
            start |= learner.start(attractions, self._parameters)
        state = {
            name: where(self._code("starts"), first, self._store(first))
            for name, first in start.items()
        }
        for column in self.rules.forget_at:
            share = self._parameters[forgetting.parameter(column).name]
            state = forgetting.forget(state, start, where(self._code(f"at {column}"), share, 0.0))
        return state

    def _watch(self, state: State) -> State:
        if not self.rules.shapes_values:
            return state
        counts = where(self._code("social"), self._numbers("counts", self.options), 0.0)
        return value_shaping.shape(state, counts, self._parameters)

    def _copying(self) -> tuple[Numbers, list[tuple[Numbers, Weights]]]:
        """The weight of social information, and the weighted parts that it is made of."""
        rules, parameters = self.rules, self._parameters
        if not rules.copies:
            return 0.0, []
        by_demonstrator = parameters.get("demonstrator_weight", float(not rules.by_option))
        if rules.count_offset and rules.attributes:  # counts then apply even with nobody to follow
            by_demonstrator = where(self._code("anyone"), by_demonstrator, 0.0)
        parts: list[tuple[Numbers, Weights]] = []
        if rules.attributes:
            biases = self._values(map(attribute_bias, rules.attributes))
            parts.append(
                (
                    by_demonstrator,
                    self._pooled("demonstrator", biases) or DemonstratorWeights(biases),
                )
            )
        if rules.by_option:
            biases = self._values(conformity.biases(rules.by_count, rules.option_cues))
            parts.append(
                (1 - by_demonstrator, self._pooled("frequency", biases) or self._frequency(biases))
            )
        return where(self._code("social"), parameters["social_weight"], 0.0), parts

    def _frequency(self, biases: Numbers) -> Weights:
        names = ["log_counts"] * self.rules.by_count + [
            f"cue {cue}" for cue in self.rules.option_cues
        ]
        features = np.array([self._numbers(name, self.options) for name in names])
        return conformity.frequency(biases, features, self.rules.by_count)

    def _pooled(self, name: str, biases: Numbers) -> Weights | None:
        if not (pools := (self.pools or {}).get(name)):
            return None
        features = self._numbers(f"{name} features", (pools - 1) * len(biases))
        agreeing, everyone = (
            np.array([self._code(f"{name} {kind} {n}") for n in range(pools)])
            for kind in ("agreeing", "everyone")
        )
        return PooledWeights(biases, features.reshape(-1, len(biases)), agreeing, everyone)

    def _values(self, parameters: Iterable[Parameter]) -> Numbers:
        return np.array([self._parameters[each.name] for each in parameters])

    def _learn(self, remembered: State) -> list[Value]:
        chosen = np.array([self._choice == option for option in range(self.options)])
        updated = chosen
        if self.rules.first_payoff_updates_all:
            updated = where(self._code("first_payoff"), 1.0, chosen)
        payoff = self._numbers("payoff", 1)[0]
        rule, *extras = self.rules.learners
        learnt = rule.learn(self._state, updated, payoff, self._parameters)
        if set(learnt) == set(rule.start(self._state["attractions"], self._parameters)):
            unpaid = self._code("unpaid")
            learnt = {name: where(unpaid, self._state[name], new) for name, new in learnt.items()}
        for extra in extras:
            learnt = learnt | extra.learn(self._state, chosen, payoff, self._parameters)
        if _shapes(learnt) != _shapes(remembered):
            raise InputError(f"The {rule.name} rule's learn must return what its start returns.")
        acted = self._choice > -1
        return _flat(where(acted, learnt[name], kept) for name, kept in remembered.items())

    def _mixture(self) -> list[tuple[Numbers, Weights]]:
        parts: list[tuple[Numbers, Weights]] = [(1 - self._social_weight, self._own)]
        parts += [(self._social_weight * weight, part) for weight, part in self._social]
        lapse = self.rules.lapse
        parts = [((1 - lapse) * weight, part) for weight, part in parts]
        if lapse:
            parts.append((lapse, OptionWeights(np.array([as_value(0)] * self.options))))
        return parts

    def _likelihood(self) -> Value:
        return as_value(where(self._scored, _probability(self._mixture(), self._choice), 1.0))

    def _log_likelihood(self) -> Value:
        terms = []
        for weight, part in self._mixture():
            present = as_value(weight) > 0
            log_term = where(present, weight, 1.0).log() + part.log_share(self._choice)
            terms.append(where(present, log_term, LOG_ZERO))
        total = log_sum_exp(np.array(terms))
        return as_value(where(self._scored, where(total < LOG_ZERO / 2, -np.inf, total), 0.0))

    def _for_each_option(self, parts: list[tuple[Numbers, Any]]) -> list[Value]:
        return [as_value(_probability(parts, option)) for option in range(self.options)]

    def _store(self, like: Numbers) -> Numbers:
        first = len(self._stored)
        self._stored += [record("state", detail=first + n) for n in range(np.size(like))]
        return np.array(self._stored[first:]) if np.ndim(like) else self._stored[first]

    def _code(self, name: str) -> Value:
        return record("code", detail=self.codes.setdefault(name, len(self.codes)))

    def _numbers(self, name: str, count: int) -> Numbers:
        first = self._number_width()
        self.numbers[name] = slice(first, first + count)
        return np.array([record("number", detail=first + n) for n in range(count)])

    def _number_width(self) -> int:
        return max((columns.stop for columns in self.numbers.values()), default=0)


def trial_for(
    rules: Rules,
    options: int,
    pools: Mapping[str, int] | None = None,
    precision: Precision = DOUBLE,
) -> Trial:
    """Recording takes a while, and a power analysis asks for the same trial many times."""
    key = rules.model_dump_json(), rules.learners[0], options, repr((pools, precision))
    if key not in _recorded:
        _recorded[key] = Trial(rules, options, pools, precision)
    return _recorded[key]


_recorded: dict[tuple[str, LearningRule, int, str], Trial] = {}


def _probability(parts: list[tuple[Numbers, Weights]], option: Numbers) -> Numbers:
    return sum(weight * part.share(option) for weight, part in parts)


def _shapes(state: State) -> dict[str, tuple[int, ...]]:
    return {name: np.shape(value) for name, value in state.items()}


def _flat(values: Iterable[Numbers]) -> list[Value]:
    return [as_value(each) for value in values for each in np.ravel(value)]
