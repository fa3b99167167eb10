"""Random expressions, in random combinations of rules, against the same rules run on mpmath."""

import math
import operator
from types import SimpleNamespace

import mpmath as mp
import numpy as np
import oracle
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from studies import random_table, read_table

import sociallearn as sl
from sociallearn import rules
from sociallearn.compiler.lanes import DOUBLE
from sociallearn.rules import LEARNING_RATE, SENSITIVITY, Parameter, SocialRule, register

TRACED = SimpleNamespace(
    **{name: getattr(np, name) for name in ("exp", "log", "log1p", "sqrt", "tanh", "maximum")},
    **{name: getattr(rules, name) for name in ("where", "logistic", "minimum")},
    max=np.max,
)


def each(function, arguments=1):
    return np.frompyfunc(function, arguments, 1)


EXACT = SimpleNamespace(
    **{name: each(getattr(mp, name)) for name in ("exp", "log", "log1p", "sqrt", "tanh")},
    maximum=each(max, 2),
    minimum=each(min, 2),
    where=each(lambda condition, yes, no: yes if condition else no, 3),
    logistic=each(oracle.logistic),
    max=lambda x: max(np.ravel(x)),
)
# Each keeps its result near [-2, 2] and away from ties, so that differences are good slopes.
UNARY = [
    "f.tanh({})",
    "f.logistic(3 * {})",
    "f.log1p({} ** 2)",
    "f.sqrt(1 + abs({} - 0.123))",
    "f.exp(-{} ** 4)",
    "(1.5 + f.tanh({})) ** p",
    "(2.5 + f.tanh({})) ** -3",
    "2 ** f.tanh({})",
    "f.max({})",
    "f.where({0} > 0.21, f.log({0} - 0.21), 0.5)",
]
BINARY = [
    "({} + {}) / 2",
    "f.tanh({} * {})",
    "({} - 0.3) / (2 + f.tanh({}))",
    "f.maximum({}, {} + 0.017)",
    "f.minimum({}, {} - 0.017)",
    "f.where({} >= 0.37, {}, -p)",
    "f.where(({} < 0.41) & ({} != 0.77), p, q)",
    "f.where(({} <= -0.13) | ({} > 0.59), p * q, 0.2)",
]
EXPRESSIONS = st.recursive(
    st.sampled_from(["p", "q", "x", "y"]),
    lambda inner: (
        st.builds(str.format, st.sampled_from(UNARY), inner)
        | st.builds(str.format, st.sampled_from(BINARY), inner, inner)
    ).map("({})".format),
    max_leaves=4,
)
BUILT_IN = st.fixed_dictionaries(
    {
        "learning": st.sampled_from(["decay", "delta"]),
        "stickiness": st.booleans(),
        "social": st.lists(st.sampled_from(["conformity", "rank", "value-shaping"]), unique=True),
        "lapse": st.sampled_from([0, 0.1]),
    }
)
DATA = read_table(random_table(3, people=8, longest=6), payoff_scale=0.2)


def value_of(text, f, parameters, x, y):
    return eval(text, {"f": f, "p": parameters["p"], "q": parameters["q"], "x": x, "y": y})


@settings(
    max_examples=6,
    deadline=None,
    derandomize=True,
    database=None,
    phases=[Phase.explicit, Phase.generate],
)
@example("p", "y", "x / (2 + f.tanh(p))", {"social": []})
@given(EXPRESSIONS, EXPRESSIONS, EXPRESSIONS, BUILT_IN)
def test_random_rules_have_the_value_and_gradient_of_their_equations(one, two, three, model):
    def update(f, parameters, memory, chosen, age):
        return memory + chosen * value_of(one, f, parameters, memory, age / 50)

    def bonus(f, parameters, memory, attractions, ages):
        return value_of(two, f, parameters, memory, attractions) + 0.1 * ages

    def term(f, parameters, memory, chosen, age):
        return chosen * value_of(three, f, parameters, age / 50, memory)

    @register
    class Drawn(SocialRule):
        name, parameters, needs = "drawn", (Parameter("p"), Parameter("q")), ("age",)

        def start(self, seen, parameters):
            return {"memory": parameters["q"] * np.arange(seen.options)}

        def observe(self, state, seen, parameters):
            def step(memory, other):
                return update(TRACED, parameters, memory, other.chosen, other["age"])

            return {"memory": seen.in_order(step, state["memory"])}

        def logits(self, state, seen, parameters):
            memory = state["memory"]
            ages = seen.sum(lambda d: term(TRACED, parameters, memory, d.chosen, d["age"]))
            return bonus(TRACED, parameters, memory, state["attractions"], ages)

    def extra_logits(row, parameters, attractions, state):
        if DATA.starts[row]:
            state["memory"] = parameters["q"] * np.arange(3)
        seen = DATA.demonstrations
        others = [
            (np.eye(3, dtype=int)[seen.choice[n]], mp.mpf(seen.attributes["age"][n]))
            for n in range(seen.start[row], seen.start[row + 1])
        ]
        for other in others:
            state["memory"] = update(EXACT, parameters, state["memory"], *other)
        ages = sum(
            (term(EXACT, parameters, state["memory"], *other) for other in others), np.zeros(3)
        )
        return bonus(EXACT, parameters, state["memory"], np.array(attractions), ages)

    bound = sl.EWA(**model | {"social": [*model["social"], "drawn"]}, default="1").on(DATA)
    likelihood, links = bound.likelihood(DATA), bound.bound.parameters
    values = np.linspace(-0.6, 0.7, len(links))
    inverse = {"identity": operator.pos, "log": mp.exp, "logit": oracle.logistic}

    def exact(values):
        natural = {n: inverse[links[n].link](x) for n, x in zip(links, values, strict=True)}
        return oracle.log_likelihood(DATA, lambda _: natural, extra_logits=extra_logits, **model)

    at, step = list(map(mp.mpf, values)), mp.mpf("1e-20")
    slopes = [
        (exact([x + step * (i == n) for i, x in enumerate(at)]) - exact(at)) / step
        for n in range(len(at))
    ]
    for buffers in (likelihood.buffers, likelihood.fast_buffers(DOUBLE)):
        (total,), (gradient,) = likelihood.gradients(values[None], buffers)
        assert total == pytest.approx(float(exact(at)), abs=1e-8)
        np.testing.assert_allclose(gradient, np.array(slopes, float), rtol=1e-7, atol=1e-8)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda a, rate: a if rate > 0.5 else -a, r"Write where\(condition"),
        (lambda a, rate: a * max(a), r"a.max\(\) in place of max"),
        (lambda a, rate: a * math.exp(rate), "Write np.exp"),
        (lambda a, rate: np.sin(a), "cannot use sin. It has"),
        (lambda a, rate: a % 2, "cannot use remainder"),
        (lambda a, rate: [1, 2, 3][rate] * a, "a @ chosen"),
        (lambda a, rate: a * a.argmax(), "cannot branch"),
        (lambda a, rate: a[:2], "in the same shape"),
    ],
)
def test_what_a_rule_cannot_do_says_what_to_write(step, message):
    @register
    class Faulty(rules.LearningRule):
        name, parameters = "faulty", (SENSITIVITY, LEARNING_RATE)

        def learn(self, state, chosen, payoff, parameters):
            return {"attractions": step(state["attractions"], parameters["learning_rate"])}

    with pytest.raises(sl.InputError, match=f"The faulty rule.*{message}"):
        sl.EWA(learning="faulty").on(DATA)
