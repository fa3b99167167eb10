"""One trial of experience-weighted attraction: the step that fitting and simulation both run.

It composes the rules through their protocols, and knows none of them by name.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from sociallearn.compiler.functions import log_sum_exp, select
from sociallearn.compiler.graph import LOG_ZERO, Value, as_value, as_values, record
from sociallearn.models.calling import Named, call_rule, changed
from sociallearn.models.distributions import Distribution, Proportional, Softmax
from sociallearn.models.learning import by_option, forgetting
from sociallearn.models.rule import Numbers, Rule, SocialRule, State
from sociallearn.models.rules import Rules
from sociallearn.models.schema import Schema
from sociallearn.models.seen import Seen, code, lacking, number, several
from sociallearn.regression.parameters import Parameter
from sociallearn.support.errors import InputError, blaming

Mixture = list[tuple[Numbers, Distribution]]


class Step:
    """Runs the rules once, on placeholders, and holds the values that they made."""

    def __init__(self, rules: Rules, schema: Schema, pools: Mapping[int, int] | None) -> None:
        self._rules, self._schema, self.seen = rules, schema, Seen(schema, pools)
        (self._learner, *self._extras), self._social = rules.learners, rules.social_rules
        for rule in [self._learner, *self._extras, *self._social]:
            rule.options = schema.options
        self._refuse_nonsense()
        self.inputs = {
            parameter.name: record("parameter", detail=place)
            for place, parameter in enumerate(rules.parameters)
        } | {name: number(f"column {name}") for name in rules.columns}
        self._parameters = Named("parameter or column", self.inputs)
        self._heeds = (
            self.seen.position > rules.social_from_trial - 1 if rules.social_from_trial > 1 else 1
        )
        self.choice, self.stored = code("choice"), list[Value]()

        watched = self._after("observe", self._recall())
        self.state = self._after("bias", watched)
        self.own = Softmax(self._logits(), self.seen.offered)
        self.state = self.state | {"own": self.own.shares(np.arange(self.seen.options))}
        self.social_weight, self.social = self._copying()
        self.mixture = self._mixture()
        self.quantities: State = {}
        for rule in self._social:
            self.quantities |= self._call(rule, "quantities", self.state, self.seen)
        learnt = self._learn(watched)
        self.next_state = _flat(
            select(self.choice > -1, learnt[name], kept) for name, kept in watched.items()
        )

    def probabilities(self, mixture: Mixture, options: Numbers) -> Numbers:
        return as_values(
            sum((weight * part.shares(options) for weight, part in mixture), np.zeros(len(options)))
        )

    def chances(self) -> Numbers:
        return self.probabilities(self.mixture, np.arange(self.seen.options))

    def description(self) -> list[Value]:
        own: Mixture = [(1.0, self.own)]
        options = np.arange(self.seen.options)
        chances = (self.probabilities(each, options) for each in (own, self.social, self.mixture))
        weight = sum(weight for weight, _ in self.mixture[1 : 1 + len(self.social)])
        return _flat([self.state["attractions"], *chances, weight])

    def likelihood(self) -> Value:
        return as_value(
            select(code("scored"), self.probabilities(self.mixture, as_values([self.choice]))[0], 1)
        )

    def log_likelihood(self) -> Value:
        """Slower than the log of `likelihood`, but right where that underflows."""
        terms = []
        for weight, part in self.mixture:
            present = as_value(weight) > 0
            log_term = np.log(select(present, weight, 1.0)) + part.log_share(self.choice)
            terms.append(select(present, log_term, LOG_ZERO))
        total = log_sum_exp(terms)
        return as_value(select(code("scored"), select(total < LOG_ZERO / 2, -np.inf, total), 0.0))

    def _refuse_nonsense(self) -> None:
        if self._schema.shows_forgone and self._rules.first_payoff_updates_all:
            raise InputError("first_payoff_updates_all needs one payoff a trial, not `payoffs`.")
        for rule in [*self._social, self._learner, *self._extras]:
            with blaming(f"The {rule.name} rule"):
                if objection := rule.objection(self._learner, self._social, self._schema):
                    raise InputError(objection)
                for field in set(getattr(rule, "needs", ())) - {"choice", *self._schema.fields}:
                    raise lacking(self._schema, field)

    def _recall(self) -> State:
        """The stored state, started afresh or partly forgotten where the trial says so."""
        start, attractions = State(), self._initial_attractions()
        for rule in [self._learner, *self._extras, *self._social]:
            own = self._call(rule, "start", self.seen if rule in self._social else attractions)
            for name in own.keys() & {*start, "own"}:
                raise InputError(f"The {rule.name} rule's state {name!r} is taken. Rename it.")
            start |= own
        if np.shape(start.get("attractions", 0)) != (self.seen.options,):
            raise InputError(f'The {self._learner.name} rule\'s start must return "attractions".')
        state = {
            name: select(code("starts"), first, self._store(first)) for name, first in start.items()
        }
        for column in self._rules.forget_at:
            share = self.inputs[forgetting.parameter(column).name]
            state = forgetting.forget(state, start, select(self.inputs[column], share, 0.0))
        if self._rules.first_payoff_updates_all:
            state["ever paid"] = select(code("starts"), 0.0, self._store(0.0))
        return state

    def _initial_attractions(self) -> Numbers:
        initial, options = self._rules.initial_attractions, self._schema.options
        free = self._by_option(by_option.INITIAL, self._rules.free_initial, 0.0)
        if isinstance(initial, bool | float):
            return free + (self.inputs["initial_attractions"] if initial is True else initial)
        named = initial if isinstance(initial, dict) else dict(zip(options, initial, strict=False))
        if set(named) != set(options) or len(initial) != len(named):
            raise InputError(
                f"initial_attractions needs a column for each of {', '.join(options)}."
            )
        return free + as_values([self.inputs[named[each]] for each in options])

    def _by_option(self, kind: Parameter, listed: Sequence[str], otherwise: float) -> Numbers:
        return by_option.values_of(kind, listed, self._schema.options, self.inputs, otherwise)

    def _after(
        self, method: str, state: State, *arguments: Any, given: State | None = None
    ) -> State:
        """The state once each social rule's `method` has changed it."""
        for rule in self._social:
            changes = self._call(rule, method, state | (given or {}), self.seen, *arguments)
            changes = {name: new for name, new in changes.items() if name not in (given or ())}
            state = changed(rule, method, state, changes, self._heeds)
        return state

    def _logits(self) -> Numbers:
        own = sum(self._call(rule, "logits", self.state) for rule in [self._learner, *self._extras])
        social = sum(self._call(rule, "logits", self.state, self.seen) for rule in self._social)
        return own + select(self._heeds, social, 0.0)

    def _copying(self) -> tuple[Numbers, Mixture]:
        """The weight of social information, and the weighted parts that it is made of."""
        parts: list[tuple[SocialRule, Distribution]] = []
        for rule in (rule for rule in self._social if rule.copies):
            found = self._call(rule, "probabilities", self.state, self.seen)
            if not isinstance(found, Distribution):
                if np.shape(found) != (self.seen.options,):
                    raise InputError(
                        f"The {rule.name} rule's probabilities need one for each option."
                    )
                found = Proportional(found * self.seen.offered)
            parts.append((rule, found))
        if not parts:
            return 0.0, []
        mixture: Mixture = [(1.0, parts[0][1])]
        applies = parts[0][1].applies
        for rule, part in parts[1:]:
            share = self.inputs[rule.share_parameter.name]
            if part.applies is not applies:
                share = select(part.applies, select(applies, share, 1.0), 0.0)
            mixture = [*((weight * (1 - share), each) for weight, each in mixture), (share, part)]
            applies = applies | part.applies
        return select(self._heeds, select(applies, self._weight(), 0.0), 0.0), mixture

    def _weight(self) -> Numbers:
        parameters = Named("parameter or column", self.inputs)
        for rule in self._social:
            weight = call_rule(rule, "weight", self.state, self.seen, parameters)
            if weight is not None:
                parameters["social_weight"] = weight
        if "social_weight" not in parameters:
            raise InputError("A rule with probabilities needs SOCIAL_WEIGHT among its parameters.")
        return parameters["social_weight"]

    def _mixture(self) -> Mixture:
        parts: Mixture = [(1 - self.social_weight, self.own)]
        parts += [(self.social_weight * weight, part) for weight, part in self.social]
        if not self._rules.lapse:
            return parts
        lapse = self.inputs["lapse"] if self._rules.lapse is True else self._rules.lapse
        return [
            *(((1 - lapse) * weight, part) for weight, part in parts),
            (lapse, Proportional(self.seen.offered)),
        ]

    def _learn(self, state: State) -> State:
        chosen, payoff = self.choice == np.arange(self.seen.options), number("payoff")
        worth = self._by_option(by_option.WORTH, self._rules.free_payoffs, 1.0)
        payoff = payoff * (chosen @ worth if self._rules.free_payoffs else 1.0)
        outcome = {"own": self.state["own"]} | self._call(
            self._learner, "quantities", state, chosen, payoff
        )
        state = self._after("learn", state, chosen, payoff, given=outcome)
        for name, value in self._call(self._learner, "quantities", state, chosen, payoff).items():
            self.quantities[name] = select(self.seen.has_payoff & (self.choice > -1), value, np.nan)
        shown, payoffs, is_paid = chosen, payoff, self.seen.has_payoff
        if self._schema.shows_forgone:
            shown = several(code, "shown", self.seen.options)
            payoffs, is_paid = several(number, "payoffs", self.seen.options) * worth, shown.max()
        if self._rules.first_payoff_updates_all:
            shown = select(state["ever paid"], chosen, 1.0)
            state = state | {"ever paid": state["ever paid"] | is_paid}
        changes = self._call(self._learner, "learn", state, shown, payoffs)
        own = self._call(self._learner, "start", self._initial_attractions())
        if not own.keys() <= changes.keys() <= state.keys():
            raise InputError(
                f"The {self._learner.name} rule's learn must return what its start returns."
            )
        learnt = changed(self._learner, "learn", state, changes, is_paid)
        for rule in self._extras:
            learnt = changed(
                rule, "learn", learnt, self._call(rule, "learn", state, chosen, payoff), 1
            )
        return learnt

    def _call(self, rule: Rule, method: str, *arguments: Any) -> Any:
        return call_rule(rule, method, *arguments, self._parameters)

    def _store(self, like: Numbers) -> Numbers:
        first = len(self.stored)
        self.stored += [record("state", detail=first + n) for n in range(np.size(like))]
        return as_values(np.array(self.stored[first:], object).reshape(np.shape(like)))


def _flat(values: Iterable[Numbers]) -> list[Value]:
    return [as_value(each) for value in values for each in np.ravel(value)]
