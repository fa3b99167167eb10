"""The further rules and the richer trials, against their equations written out in NumPy."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr, expit, logit, softmax
from studies import random_table, read_table

import sociallearn as sl
from sociallearn.compiler.lanes import SINGLE
from sociallearn.rules import check_rule

VALUES = {
    **{"sensitivity": 1.5, "gain_rate": 0.6, "loss_rate": 0.2, "social_weight": 0.4},
    **{"conformity": 1.7, "best_weight": 0.3, "trust_weight": 0.35, "agreement_weight": 0.25},
    **{"trust_rate": 0.5, "trust_bias": 2.0, "agreement_rate": 0.4, "agreement_bias": 1.5},
    **{"vicarious_rate": 0.3, "social_bonus": 0.9, "uncertainty_slope": 0.8},
    **{"dissatisfaction_slope": 1.2, "bias_b": 0.4, "initial_attractions": 0.2, "initial_c": 0.3},
    **{"payoff_a": 1.4, "lapse": 0.06, "rank_bias": 0.5, "demonstrator_weight": 0.45},
}
EVERYTHING = {
    "learning": "two-rates",
    "social": [
        *("conformity", "rank", "copy-best", "partner-trust", "partner-agreement"),
        *("others-payoffs", "social-bonus", "copy-when-uncertain", "copy-when-dissatisfied"),
    ],
    **{"option_biases": ["b"], "free_initial": ["c"], "free_payoffs": ["a"]},
}


def rich_study(seed):
    """Two or three options on offer, some trials without feedback, and missed ones."""
    table, rng = random_table(seed, people=12, longest=20), np.random.default_rng(seed)
    for option in "abc":
        table[f"has_{option}"] = ((rng.random(len(table)) < 0.7) | (table.choice == option)) * 1
    table.loc[table.choice.isna(), "has_a"] = 1
    offered = {option: f"has_{option}" for option in "abc"}
    return read_table(table, offered=offered, no_feedback="rank == 4", payoff_scale=0.1)


def expected_probabilities(data, p):
    seen, eye = data.demonstrations, np.eye(3)
    for row in range(len(data)):
        if data.starts[row]:
            values = p["initial_attractions"] + p["initial_c"] * eye[2]
            trust, agreement, error = {}, {}, 0.0
        others = pd.DataFrame({"choice": seen.choice, **seen.attributes})[
            seen.start[row] : seen.start[row + 1]
        ]
        others, offered = others.assign(payoff=0.1 * others.payoff), data.offered[row]
        for other in others.dropna().itertuples():
            values[other.choice] += p["vicarious_rate"] * (other.payoff - values[other.choice])
            before = trust.get(other.who, 0)
            trust[other.who] = before + p["trust_rate"] * (other.payoff - before)
        counts = np.bincount(others.choice, minlength=3)
        logits = (
            p["sensitivity"] * values
            + p["bias_b"] * eye[1]
            + p["social_bonus"] * counts / max(counts.sum(), 1)
        )
        chance = own = softmax(np.where(offered, logits, -np.inf))
        usable = others[offered[others.choice]]
        if len(usable):
            social = (counts * offered) ** p["conformity"] / (
                (counts * offered) ** p["conformity"]
            ).sum()
            means = usable.dropna().groupby("choice").payoff.mean()
            picks = {
                "demonstrator": (usable.choice, p["rank_bias"] * usable["rank"]),
                "best": (means.index, np.where(np.isclose(means, means.max()), 0, -np.inf)),
                "trust": (usable.choice, [p["trust_bias"] * trust.get(x, 0) for x in usable.who]),
                "agreement": (
                    usable.choice,
                    [p["agreement_bias"] * agreement.get(x, 1 / 3) for x in usable.who],
                ),
            }
            for name, (choices, scores) in picks.items():
                if len(choices):
                    share = p[f"{name}_weight"]
                    social = (1 - share) * social + share * np.bincount(choices, softmax(scores), 3)
            lean = p["uncertainty_slope"] * entr(own).sum() - p["dissatisfaction_slope"] * error
            weight = expit(logit(p["social_weight"]) + lean)
            chance = (1 - weight) * own + weight * social
        yield (1 - p["lapse"]) * chance + p["lapse"] * offered / offered.sum()
        if (choice := data.choice[row]) < 0:
            continue
        for other in others.itertuples():
            before = agreement.get(other.who, 1 / 3)
            agreement[other.who] = before + p["agreement_rate"] * (
                (other.choice == choice) - before
            )
        if data.paid[row]:
            error = data.payoff[row] * (p["payoff_a"] if choice == 0 else 1) - values[choice]
            values[choice] += error * p["gain_rate" if error > 0 else "loss_rate"]


@pytest.mark.parametrize("seed", range(2))
def test_the_rules_combine_as_their_equations_say_and_nothing_leaks_off_the_offer(seed):
    data = rich_study(seed)
    likelihood, nothing = (
        sl.EWA(**EVERYTHING, formulas=VALUES).on(data).likelihood(data),
        np.zeros((1, 0)),
    )
    expected, found = (
        np.array(list(expected_probabilities(data, VALUES))),
        next(likelihood.details(nothing))[:, 9:12],
    )
    np.testing.assert_allclose(found, expected, atol=1e-10)
    assert not found[~data.offered].any()
    total = np.log(expected[np.arange(len(data)), data.choice][data.scored]).sum()
    assert next(likelihood.pointwise(nothing)).sum() == pytest.approx(total, abs=1e-9)
    assert likelihood.gradients(nothing, likelihood.fast_buffers(SINGLE))[0] == pytest.approx(
        total, abs=1e-3
    )


def test_all_of_them_together_pass_the_gradient_check():
    model = EVERYTHING | {"lapse": "1", "initial_attractions": "age", "default": "1"}
    assert check_rule(model.pop("learning"), data=rich_study(0), **model) < 1e-5


@pytest.mark.parametrize(
    "rule", ["shaping-by-error", "learnt-imitation", "learnt-imitation-smooth"]
)
def test_the_imitation_rules_pass_the_gradient_check(rule):
    data = read_table(random_table(2, options=2), payoff_scale=0.1)
    assert (
        check_rule(rule, data=data, learning="symmetric", social=["decision-biasing"], default="1")
        < 1e-5
    )


OFFERED = "t,left,right,pick,win\n1,a,b,a,1\n2,b,c,c,0\n3,c,d,c,1\n4,a,c,a,1\n"
OFFERED += "5,b,d,b,0\n6,d,a,d,1\n7,c,a,c,1\n8,a,b,b,0"
NO_FEEDBACK = "t,pick,win\n1,a,1\n2,b,0\n3,a,1\n4,a,\n5,a,\n6,a,"
FULL_FEEDBACK = "t,pick,pay_a,pay_b\n1,a,1,0\n2,a,0,1\n3,b,0,1\n4,b,1,1"
PAYOFFS = {"payoffs": {"a": "pay_a", "b": "pay_b"}}


def one_person(text, **keys):
    return sl.read(
        pd.read_csv(io.StringIO(text)).assign(who=1),
        individual="who",
        trial="t",
        choice="pick",
        **keys,
    )


def details(data, **model):
    return next(sl.EWA(**model).on(data).likelihood(data).details(np.zeros((1, 0))))


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        (OFFERED, {"payoff": "win", "offered": ["left", "right"]}, -9.3030),
        (NO_FEEDBACK, {"payoff": "win", "no_feedback": "t > 3"}, -2.8966),
        (FULL_FEEDBACK, PAYOFFS, -1.4241),
    ],
)
def test_small_cases_worked_by_hand(text, keys, expected):
    data = one_person(text, **keys)
    model = sl.EWA(learning="delta", sensitivity=3, learning_rate=0.5).on(data)
    assert next(model.likelihood(data).pointwise(np.zeros((1, 0)))).sum() == pytest.approx(
        expected, abs=5e-5
    )


@pytest.mark.parametrize(
    "model",
    [
        {"learning": "relative", "sensitivity": 1, "learning_rate": 0.4, "reference_rate": 0.3},
        {"learning": "symmetric", "sensitivity": 1, "learning_rate": 0.4},
        {
            "learning": "best-option",
            "sensitivity": 1,
            "payoff_gap": 1,
            "payoff_noise": 0.7,
            "doubt": 0.1,
            "recency": 0.5,
            "recency_decay": 0.3,
        },
    ],
)
def test_payoffs_shown_only_for_the_choice_are_the_same_as_one_payoff(model):
    text = "t,pick,pay_a,pay_b,win\n1,a,1,,1\n2,b,,3,3\n3,b,,,\n4,a,2,,2\n5,a,0,,0"
    single, several = (
        one_person(text, payoff="win", no_feedback="t == 3"),
        one_person(text, **PAYOFFS),
    )
    np.testing.assert_allclose(details(several, **model)[:, :4], details(single, **model)[:, :4])


def test_best_option_weighs_every_payoff_that_is_shown():
    values = {
        "sensitivity": 1,
        "payoff_gap": 1,
        "payoff_noise": 0.5,
        "doubt": 0,
        "recency": 0,
        "recency_decay": 0,
    }
    logs = details(one_person(FULL_FEEDBACK, **PAYOFFS), learning="best-option", **values)[:, :2]
    # With both seen equally often, the log odds are gap·Σ(a − b)/noise².
    np.testing.assert_allclose(logs[:, 0] - logs[:, 1], [0, 4, 0, -4], atol=1e-8)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"learning": "symmetric"}, "for two options"),
        ({"social": ["copy-when-uncertain"]}, "add a rule for what to copy"),
        ({"social": ["shaping-by-error", "learnt-imitation"]}, "two accounts of the same update"),
        ({"social": ["decision-biasing"]}, "payoff_scale"),
        ({"social": ["others-payoffs"], "learning": "best-option"}, "attractions that are payoffs"),
        (
            {"social": ["conformity", "copy-when-dissatisfied"], "learning": "best-option"},
            "has none",
        ),
        ({"social": ["conformity", "cues"], "option_cues": ["gain"]}, "instead of"),
        ({"option_biases": ["a", "b", "c"]}, "leave one option out"),
        ({"free_payoffs": ["z"]}, "unknown option 'z'"),
        ({"best_by": "gain"}, "best_by needs 'copy-best'"),
        ({"social": ["partner-trsut"]}, "Did you mean 'partner-trust'"),
        ({"option_biases": True, "bias_a": "1"}, "unknown parameter 'bias_a'"),
    ],
)
def test_a_combination_that_makes_no_sense_is_refused_with_the_reason(model, message):
    with pytest.raises(sl.InputError, match=message):
        sl.EWA(**model).on(read_table(random_table(1)))


def test_a_demonstration_in_overlapping_windows_is_learnt_from_once():
    log = pd.DataFrame(
        {"who": list("baaa"), "t": range(4), "pick": list("xyyy"), "win": [1, 0, 0, 0]}
    )
    data = sl.read(log, individual="who", time="t", choice="pick", payoff="win", window="all")
    values = {"sensitivity": 1, "learning_rate": 0.5, "vicarious_rate": 0.5}
    assert (
        details(data, learning="delta", social=["others-payoffs"], **values)[:3, 0].tolist()
        == [0.5] * 3
    )


def test_rules_publish_their_quantities_to_the_table_of_trials():
    data = one_person(NO_FEEDBACK, payoff="win", no_feedback="t > 3")
    fit = sl.EWA(learning="delta", sensitivity="1", learning_rate=0.5).fit(
        data, draws=8, chains=1, progress=False
    )
    np.testing.assert_allclose(fit.trials().prediction_error, [1, 0, 0.5, np.nan, np.nan, np.nan])


def test_conditions_that_no_individual_shares_have_no_correlation():
    data = read_table(random_table(1))

    def pairs(**formulas):
        bound = sl.EWA(social=[], **formulas).on(data).bound
        return [bound.quantities[n][2::3] for n in bound.indices("correlation")]

    assert pairs(default="0 + sex + (0 + sex | individual)") == [("sex[f]",) * 2, ("sex[m]",) * 2]
    assert pairs(default="sex + (1 + sex | individual)") == pairs(default="(0 + sex | individual)")
    assert len(pairs(default="(0 + factor(game) | individual)")) == 6  # within individuals


def test_a_shared_side_bias_is_not_taken_for_copying_once_it_is_modelled():
    design = sl.designs.reversal(25, 25, reversals=3, group_size=4, reliability=[0.7, 0.3])
    typical = {"sensitivity": 1, "learning_rate": 0.3, "bias_B": 1.5}
    agents = {"model": {"option_biases": ["B"], "social": []}, "typical": typical}
    data = sl.read(sl.simulate(design, agents, sessions=60, seed=1))  # enough to outweigh the prior

    def social_weight(**model):
        fit = sl.EWA(**model, conformity=1, default="1").fit(data, draws=100, progress=False)
        return fit.predict_draws("social_weight", {}).mean()

    assert social_weight() > 0.1
    assert social_weight(option_biases=["B"]) < 0.04  # the truth is 0
