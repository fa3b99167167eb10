"""The CCM's likelihood, against a plain implementation that goes through every tick."""

from collections import defaultdict
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from unsampled import fit_at

import sociallearn as sl
from sociallearn.compiler.lanes import SINGLE

KEYS = {"individual": "rat", "choice": "door", "payoff": "food", "trial": "trial", "group": "cage"}
VALUES = {"nonsocial_rate": 0.08, "social_rate": 0.15, "exploration": 0.1, "scale": 0.4}


@pytest.fixture(scope="module")
def table():
    """Any choices and ticks will do. Some tie, some are missed, and some rows are absent."""
    rng = np.random.default_rng(1)
    rows = pd.MultiIndex.from_product(
        [range(3), range(2), range(1, 16), range(3)], names=["cage", "day", "trial", "seat"]
    ).to_frame(index=False)
    rows["rat"] = "r" + (rows.cage * 3 + rows.seat).astype(str)
    rows["door"] = rng.choice(["A", "B", None], len(rows), p=[0.55, 0.38, 0.07])
    rows["food"] = rng.choice([0, 2, 5], len(rows))
    rows["tick"] = np.where(rows.door.isna(), np.nan, rng.integers(1, 7, len(rows)))
    rows["order"] = rows.groupby(["cage", "day", "trial"]).tick.rank(method="min")
    rows["left"] = "r" + (rows.cage * 3 + (rows.seat + 1) % 3).astype(str)
    return rows.sample(frac=0.96, random_state=1).reset_index(drop=True)


def read(table, within_trial="tick", **keys):
    return sl.read(table, **KEYS, block="day", within_trial=within_trial, **keys)


def plain(table, values, ticks, linear=False, cues=1, watches=lambda me, other: True):
    """The log-likelihood of each row. `values(row)` gives its parameters."""
    strength, found = defaultdict(float), {}
    rows = table.dropna(subset="door").sort_values(["cage", "day", "trial"]).itertuples()
    for _, trial in groupby(rows, lambda row: (row.cage, row.day, row.trial)):
        rats = list(trial)
        for me in rats:
            own, others = values(me), [x for x in rats if x is not me and watches(me, x)]

            def summed(door, tick, me=me, others=others):
                there = [x.rat for x in others if x.door == door and x.tick < tick]
                return cues * strength[me.rat, me.day, door] + sum(
                    strength[me.rat, me.day, each] for each in there
                )

            def goes(tick, own=own, summed=summed):
                m, c = own["exploration"], own["scale"]
                u = [max(summed(door, tick), 0) for door in "AB"]
                p, q = (min(m + c * x, 1) if linear else m + (1 - m) * x / (x + c) for x in u)
                return {"A": p * (1 - q), "B": q * (1 - p)}

            last = goes(me.tick)
            waits = [1 - sum(goes(tick).values()) for tick in range(1, int(me.tick))]
            chance = last[me.door] * (np.prod(waits) if ticks else 1 / sum(last.values()))
            found[me.Index] = np.log(chance)
            error = (me.food >= 2) - summed(me.door, np.inf)
            fellows = [x.rat for x in others if x.door == me.door]
            for name, moved in (("nonsocial_rate", [me.door]), ("social_rate", fellows)):
                rate = own[name] if me.food >= 2 else own.get(f"{name}_unrewarded", own[name] / 2)
                for cue in moved:
                    strength[me.rat, me.day, cue] += rate * error
    return pd.Series(found)


def scored(data, pointwise):
    first = data.source_row.min()
    return pd.Series(pointwise, data.source_row - first)[data.scored].sort_index()


def at_values(model, data):
    """A parameter vector with each effect at VALUES, where all have the formula 1."""
    model = model.on(data)
    link = {"scale": np.log}
    names = [each.parameter for each in model.bound.quantities]
    return model, np.array([[link.get(name, logit)(VALUES[name]) for name in names]])


FREE = sl.CCM(default="1", exploration="1", scale="1", reward_threshold=2)


@pytest.mark.parametrize("column", ["tick", "order"])
def test_each_choice_and_the_gradient_match_a_plain_implementation(table, column):
    data = read(table, column, payoff_scale=0.1)
    model, draw = at_values(FREE, data)
    likelihood = model.likelihood(data)
    expected = plain(table, lambda row: VALUES, column == "tick").sort_index()
    np.testing.assert_allclose(scored(data, next(likelihood.pointwise(draw))), expected, rtol=1e-9)

    def total(point):
        natural = [*expit(point[:3]), np.exp(point[3])]
        return plain(
            table, lambda row: dict(zip(VALUES, natural, strict=True)), column == "tick"
        ).sum()

    slopes = [(total(draw[0] + h) - total(draw[0] - h)) / 2e-6 for h in 1e-6 * np.eye(4)]
    for buffers, error in ((likelihood.buffers, 1e-6), (likelihood.fast_buffers(SINGLE), 1e-3)):
        totals, gradients = likelihood.gradients(draw, buffers)
        np.testing.assert_allclose([*totals, *gradients[0]], [expected.sum(), *slopes], rtol=error)


def test_formulas_varying_effects_dummies_and_networks_match_it_too(table):
    data = read(table, neighbours={"who": ["left"]})
    model = sl.CCM(
        nonsocial_rate="1 + (1 | individual)", social_rate="1 + trial", social_rate_unrewarded=0.3,
        exploration=0.1, scale=0.6, response="linear", fixed_dummies=2, asymptote=3,
        reward_threshold=2,
    ).on(data)  # fmt: skip
    draw = np.zeros((1, model.bound.size))
    draw[0, model.bound.indices("effect")] = -3, -2, 0.05
    draw[0, -9:] = effects = np.linspace(-1, 1, 9)

    def values(row):
        rates = expit([-3 + effects[int(row.rat[1])], -2 + 0.05 * row.trial])
        fixed = {"social_rate_unrewarded": 0.3, "exploration": 0.1, "scale": 0.6}
        return {"nonsocial_rate": rates[0], "social_rate": rates[1]} | fixed

    expected = plain(table, values, True, True, 3, lambda me, other: other.rat == me.left)
    found = scored(data, next(model.likelihood(data).pointwise(draw)))
    np.testing.assert_allclose(found, expected.sort_index(), rtol=1e-9)


def test_those_who_are_left_out_are_still_cues(table):
    whole = read(table)
    part = read(table, fit_only="seat > 0")
    assert len(part.individuals) == 6
    totals = [
        next(model.likelihood(data).pointwise(draw))[data.table["seat"] > 0]
        for data in (whole, part)
        for model, draw in [at_values(FREE, data)]
    ]
    np.testing.assert_allclose(*totals)


def test_a_fit_to_ticks_is_scored_and_exported_by_its_choices(table, tmp_path):
    fits = {}
    for column in ("tick", "order"):
        data = read(table, column)
        model, draw = at_values(FREE, data)
        fits[column] = fit_at(model, data, draw + np.random.default_rng(1).normal(0, 0.1, (60, 4)))
    ranking = sl.compare(fits)
    assert ranking.elpd[0] == pytest.approx(ranking.elpd[1], abs=1e-9)
    parts = fits["tick"].to_arviz(log_likelihood=True)["log_likelihood"]
    by_order = fits["order"].to_arviz(log_likelihood=True)["log_likelihood"]
    np.testing.assert_allclose(parts["choice"], by_order["choice"])
    assert "tick" not in by_order and (parts["tick"] < 0).all()


def test_each_row_sees_those_who_chose_before_it(table):
    data = read(table)
    rows = table.iloc[data.source_row - data.source_row.min()]
    pairs = rows.reset_index(drop=True).reset_index().merge(table, on=["cage", "day", "trial"])
    before = ~(pairs.tick_y >= pairs.tick_x)
    counts = [(before & (pairs.door_y == door)).groupby(pairs["index"]).sum() for door in "AB"]
    assert (np.column_stack(counts) == data.counts).all()
    assert (read(table, "order").counts == data.counts).all()
    assert "earlier in the same trial" in str(
        sl.check(table, **KEYS, block="day", within_trial="tick")
    )


def test_a_misspelt_key_of_the_table_is_answered_with_the_nearest():
    with pytest.raises(sl.InputError, match="Did you mean 'social_rate'\\?"):
        sl.Model.from_tables({"ccm": {"socail_rate": "1"}})


@pytest.mark.parametrize(
    ("change", "keys", "model", "message"),
    [
        ({}, {"within_trial": None, "simultaneous": True}, {}, "needs the order.*within_trial"),
        ({}, {"options": ["A", "B", "C"]}, {}, "for two options, and these data have 3"),
        ({}, {}, {"reward_threshold": None}, "all-or-nothing.*reward_threshold"),
        ({}, {}, {"reward_threshold": 6}, "no payoff counts as a reward"),
        ({}, {}, {"random_dummies": 1}, "random_dummies"),
        ({}, {}, {"social_rate": [0.1, 0.2]}, "a value for each agent"),
        ({}, {}, {"exploration": 0, "social_rate": "1"}, "exploration"),
        ({}, {"within_trial": "order"}, {"timing": "ticks"}, "holds ranks"),
        ({"tick": lambda rows: rows.order}, {}, {}, "tick holds ranks"),
        ({"tick": lambda rows: rows.tick - 1}, {}, {}, "count from 1.*is 0 in row"),
        ({"tick": lambda rows: rows.tick * 1.5}, {}, {}, "whole numbers"),
        ({"tick": lambda rows: rows.tick.mask(rows.seat == 1)}, {}, {}, "'tick'.*empty"),
        ({"left": "r77"}, {"neighbours": {"who": ["left"]}}, {}, "not one of the individuals"),
    ],
)
def test_what_cannot_be_fitted_is_refused(table, change, keys, model, message):
    with pytest.raises(sl.InputError, match=message):
        sl.CCM(**{"reward_threshold": 2} | model).on(read(table.assign(**change), **keys))
