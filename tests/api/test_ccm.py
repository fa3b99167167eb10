import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sociallearn as sl
from sociallearn.simulation.ccm import team_of_numbers
from sociallearn.simulation.table import choice_table
from sociallearn.simulation.task import task_of, turns_of
from sociallearn.simulation.teams import play_task

reversal = sl.designs.reversal


def play(agents, design, sessions, **how):
    schedule = design.schedule(sessions, np.random.default_rng(0))
    return schedule, agents.play(schedule, seed=1, **how)


def assert_alike(one, other, measure="share_correct"):
    gap = (one[measure] - other[measure]).abs()
    assert (gap < 4 * np.hypot(one[f"{measure}_se"], other[f"{measure}_se"])).all()


@pytest.mark.parametrize("response", ["saturating", "linear"])
def test_five_redundant_cues_are_one_rescaled_cue(response):
    five, one = (
        sl.CCM(response=response, **cues).curves(reversal(200, 200, group_size=1), 50, seed=1).table
        for cues in ({"fixed_dummies": 4}, {"nonsocial_rate": 0.005, "asymptote": 0.2})
    )
    # The asymptote is the only difference: five cues of V each sum to 5V, and u = 5V/1 = V/0.2.
    assert (five[["share_correct", "ticks"]] == one[["share_correct", "ticks"]]).all(axis=None)
    np.testing.assert_allclose(five["strength_best"], 5 * one["strength_best"])


def test_a_social_rate_of_zero_is_being_alone():
    def curves(social_rate, runs, seed, **design):
        agents = sl.CCM(nonsocial_rate=0.01, social_rate=social_rate)
        return agents.curves(reversal(100, 100, **design), runs, window=25, seed=seed).table

    group = curves(0, 300, seed=1)
    pd.testing.assert_frame_equal(group, curves(0.05, 300, seed=1, network=[[]] * 10))
    for measure in ("share_correct", "ticks", "strength_best"):
        assert_alike(group, curves(0.05, 3000, seed=2, group_size=1), measure)


@pytest.mark.parametrize(
    ("design", "threshold"),
    [
        (sl.designs.farming(rounds=40, network="ring"), 15),
        (reversal(20, 20, group_size=8, reversal_group_size=2, reliability=[0.8, 0.2]), None),
        (reversal(40, 20, group_size=8, criterion=0.7, window=5), None),
    ],
)
def test_strengths_follow_from_the_choices(design, threshold):
    """Replay the choices through a plain Rescorla–Wagner rule, with rates for each agent."""
    own, social, top = np.linspace(0.02, 0.1, 8), np.linspace(0.05, 0, 8), np.linspace(1, 3, 8)
    agents = sl.CCM(
        nonsocial_rate=own, social_rate=social, asymptote=top, reward_threshold=threshold
    )
    schedule = design.schedule(4, np.random.default_rng(0))
    team, rng = team_of_numbers(agents.parameters, schedule), np.random.default_rng(1)
    task = task_of(schedule, turns_of(schedule), False, rng)
    record, play = play_task(team, task, slice(4), rng, recorded=True)
    choices, payoffs = (
        each.T.reshape(schedule.shape) for each in (play.record.choice, play.record.payoff)
    )
    for run in range(4):
        value, weight = np.zeros((8, len(design.options))), np.zeros((8, 8))
        for t in np.flatnonzero(choices[run, :, 0] >= 0):
            choice, seen = choices[run, t], [row[row >= 0] for row in schedule.neighbours[t]]
            for i in range(8):
                fellows = seen[i][choice[seen[i]] == choice[i]]
                strength = value[i, choice[i]] + weight[i, fellows].sum()
                rewarded = payoffs[run, t, i] >= (threshold or 1)
                error = top[i] - strength if rewarded else -strength / 2
                value[i, choice[i]] += own[i] * error
                weight[i, fellows] += social[i] * error
            best = schedule.best[run, schedule.phase[t], schedule.region[t]]
            of_best = value[range(8), best].sum()
            of_other = (value.sum() - of_best) / (len(design.options) - 1)
            of_seen = sum(weight[i, seen[i]].sum() for i in range(8))
            expected = [(choice == best).sum(), of_best, of_other, of_seen]
            np.testing.assert_allclose(record.measures[t, [0, 2, 3, 4], run], expected, atol=1e-12)


def test_the_reference_table(shared):
    """A tenth of the reference's runs; benchmarks/ccm_reference.py matches their number."""
    reference = pd.read_csv(shared / "reference/ccm.csv")
    dummies = {"fixed_dummies": 4, "random_dummies": 9}
    for (response, kind, rate), rows in reference.groupby(list(reference)[:3], dropna=False):
        size, cues = (1, {kind: dummies[kind]}) if kind in dummies else (10, {"social_rate": rate})
        design = reversal(600, 1000, group_size=size)
        table = (
            sl.CCM(response=response, **cues).curves(design, 500 // size, window=50, seed=1).table
        )
        table.index = table["last_trial"] + 600 * (table["phase"] - 1)
        theirs = rows.set_index("last_trial").rename(columns={"se": "share_correct_se"})
        assert_alike(table.loc[theirs.index], theirs)


def test_threads_change_nothing():
    agents, design = sl.CCM(random_dummies=2), reversal(40, 30, criterion=0.6, window=10)
    one, three = (agents.curves(design, 300, seed=5, threads=n) for n in (1, 3))
    pd.testing.assert_frame_equal(one.table, three.table, check_exact=True)
    pd.testing.assert_frame_equal(one.phases, three.phases, check_exact=True)
    one, three = (play(agents, design, 300, threads=n)[1].choice for n in (1, 3))
    assert (one == three).all()
    assert len(np.unique(one, axis=0)) == 300


def test_curves_and_trials_to_criterion_summarise_the_choice_table():
    """This design draws nothing at random, so both routes play the very same runs."""
    agents, runs = sl.CCM(nonsocial_rate=0.002), 150
    design = reversal(25, 23, group_size=3, criterion=0.75, window=10)
    table = choice_table(*play(agents, design, runs))
    table["correct"] = table["choice"] == table["optimal"]
    curves = agents.curves(design, runs, window=10, seed=1)

    table["window"] = (table["phase_trial"] - 1) // 10
    for keys, ours in ((["phase", "window"], curves.table), (["phase"], curves.phases)):
        by_run = table.groupby([*keys, "session"])["correct"].mean().groupby(keys)
        expected = by_run.agg(["count", "mean", "sem"])
        np.testing.assert_allclose(ours[["runs", "share_correct", "share_correct_se"]], expected)

    lengths, censored = [], 0
    for _, rows in table[table["phase"] == 1].groupby("session"):
        met = rows.groupby("trial")["correct"].sum().rolling(10).sum() / 30 > 0.75
        assert not met.iloc[:-1].any() and (met.iloc[-1] or len(met) == 25)
        lengths.append(len(met))
        censored += not met.iloc[-1]
    summary = curves.phases.iloc[0]
    assert 0 < summary["censored"] == censored < lengths.count(25)
    assert summary["median_trials"] == np.quantile(lengths, 0.5, method="inverted_cdf")
    assert summary["restricted_mean_trials"] == pytest.approx(np.mean(lengths))
    assert summary["restricted_mean_trials_se"] == pytest.approx(stats.sem(lengths))
    assert curves.plot().axes[0].lines[0].get_ydata()[0] == curves.table["share_correct"][0]


def test_there_is_no_median_when_most_runs_are_censored():
    phases = sl.CCM(nonsocial_rate=0).curves(reversal(60, 5, criterion=0.9), 20, seed=1).phases
    assert phases["censored"][0] == 20
    assert np.isnan(phases["median_trials"][0])


def test_memory_does_not_grow_with_the_runs():
    def peak(runs):
        tracemalloc.start()
        sl.CCM().curves(reversal(100, 100, group_size=1), runs, seed=1, threads=1)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(200)
    assert peak(20_000) - peak(200) < 20_000 * 200 / 4  # a quarter of a byte for each choice


def test_a_sweep_and_its_differences():
    vary = {"acquisition": [30, 80], "social_rate": [0, 0.03], "reliability": [[1, 0], [0.8, 0.2]]}
    sweep = sl.CCM(nonsocial_rate=0.01).sweep(reversal, vary, 40, seed=1)
    cells = sweep.table.set_index([*vary, "phase"]).sort_index()
    agents = sl.CCM(nonsocial_rate=0.01, social_rate=0.03)
    direct = agents.curves(reversal(80, reliability=[0.8, 0.2]), 40, seed=2).phases
    group, lone = cells.loc[80, 0.03, "0.8, 0.2"], cells.loc[80, 0, "0.8, 0.2"]
    assert_alike(group, direct.set_index("phase"))

    benefit = sweep.versus(social_rate=0)
    row = benefit.table.iloc[-1]
    assert row["share_correct"] == group["share_correct"][2] - lone["share_correct"][2]
    assert row["ticks_se"] == np.hypot(group["ticks_se"][2], lone["ticks_se"][2])
    drawn = benefit.plot(x="acquisition", y="reliability").axes[1].images[0].get_array()
    assert drawn[1, 1] == row["share_correct"]


@pytest.mark.parametrize(
    ("parameters", "design", "message"),
    [
        ({"exploration": 0}, "reversal", "exploration: .*never ends its race"),
        ({"exploration": [0.1] * 9 + [0]}, "reversal", "exploration"),
        ({"social_rate": 0.12}, "reversal", "diverge.*social_rate × 9"),
        ({"social_rate_unrewarded": 0.3}, "reversal", "diverge.*social_rate_unrewarded"),
        ({"nonsocial_rate": 0.3, "random_dummies": 9}, "reversal", "diverge.*nonsocial_rate × 10"),
        ({"social_rate": float("nan")}, "reversal", "social_rate"),
        ({"social_rate": "fast"}, "reversal", "social_rate"),
        ({"scale": 0}, "reversal", "scale"),
        ({"scale": [1, 2]}, "reversal", "scale: has 2 values, but a session has 10"),
        ({"socail_rate": 0}, "reversal", "Did you mean 'social_rate'"),
        ({}, "farming", "reward_threshold: this design has graded payoffs"),
        ({"reward_threshold": 15}, "reversal", "reward_threshold"),
    ],
)
def test_impossible_settings_are_refused(parameters, design, message):
    with pytest.raises(sl.InputError, match=message):
        sl.CCM(**parameters).curves(design, 2)


def test_divergence_that_the_summed_rates_do_not_foretell_is_caught():
    """Rewards raise only V, and their absence lowers only W, so the two drift apart."""
    agents = sl.CCM(
        nonsocial_rate=1, social_rate=0, nonsocial_rate_unrewarded=0, social_rate_unrewarded=0.11
    )
    with pytest.raises(sl.InputError, match="Learning diverged"):
        agents.curves(reversal(3000, reliability=[0.5, 0.5]), 20, seed=1)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({}, "vary"),
        ({"social_rate": 0.1}, "social_rate needs a list"),
        ({"social_rate": [0, 0.0]}, "distinct"),
        ({"socialrate": [0]}, "Did you mean 'social_rate'"),
        ({"group_size": [2, 30], "social_rate": [0.1]}, "diverge"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_runs(vary, message):
    with pytest.raises(sl.InputError, match=message):
        sl.CCM().sweep("reversal", vary, runs=10**9)
