"""The race and the update, against closed forms and an exact enumeration of the ticks."""

from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import stats

import sociallearn as sl
from sociallearn.models.ccm.learning import learn, new_memory, present_cues, regroup
from sociallearn.models.ccm.race import new_race, run_race

SAMPLES = 60_000


def set_up(options, agents, runs, **parameters):
    design = sl.designs.reversal(1, 1, options=list("ABCD")[:options], group_size=agents)
    schedule = design.schedule(1, np.random.default_rng(0))
    parameters = sl.CCM(**parameters).parameters
    traits = parameters.traits(schedule, runs)
    memory = new_memory(options, agents, runs, 0, 0)
    regroup(memory.social, schedule.neighbours[0].copy(), traits)
    return memory, new_race(options, agents, runs), traits


def sample(value, social, side_by_side, **parameters):
    """Choices (agents, samples) and summed ticks. Few runs side by side make it skip ticks."""
    agents, options = np.shape(value)
    memory, race, traits = set_up(options, agents, side_by_side, **parameters)
    memory.fixed[0] = np.transpose(value)[..., None]
    memory.social.strength[:] = np.transpose(social)[..., None]
    rng, choices, ticks = np.random.default_rng(1), [], []
    for _ in range(min(SAMPLES // side_by_side, 6000)):
        present_cues(memory, race, rng)
        run_race(race, memory.social, np.ones((agents, side_by_side), bool), traits, rng)
        choices.append(race.choice.copy())
        ticks.append(race.ticks.copy())
    return np.hstack(choices), np.hstack(ticks)


def assert_mean(samples, expected):
    assert abs(samples.mean() - expected) <= 4 * stats.sem(samples) + 1e-12


def firing(strength, response="saturating", exploration=0.05, scale=0.2, asymptote=1.0):
    u = max(strength, 0) / asymptote
    if response == "linear":
        return min(exploration + scale * u, 1)
    return exploration + (1 - exploration) * u / (u + scale)


@pytest.mark.parametrize("side_by_side", [2, 600])
@pytest.mark.parametrize(
    ("value", "parameters"),
    [
        ([0.3, 0.05], {}),
        ([0.1, -0.4], {"response": "linear", "asymptote": 0.5}),
        ([2e-9, 0], {"exploration": 1e-9, "scale": 1}),
        ([1 - 1e-8, 1 - 3e-8], {"response": "linear", "exploration": 1e-9, "scale": 1}),
    ],
)
def test_a_lone_agent_follows_the_closed_form(value, parameters, side_by_side):
    p, q = (firing(strength, **parameters) for strength in value)
    decides = p * (1 - q) + q * (1 - p)
    choice, ticks = sample([value], [[0]], side_by_side, **parameters)
    assert_mean(choice[0] == 0, p * (1 - q) / decides)
    assert_mean(ticks, 1 / decides)
    assert_mean(ticks**2, (2 - decides) / decides**2)


def enumerate_race(value, social, parameters):
    """The chance of each joint choice, and the expected summed ticks."""

    def moves(state, agent):
        live = state[agent]
        if len(live) == 1:
            return {live: 1.0}
        cues = [
            sum(w for w, at in zip(social[agent], state, strict=True) if at == (j,)) for j in live
        ]
        chances = [
            firing(value[agent][j] + c, **parameters) for j, c in zip(live, cues, strict=True)
        ]
        if min(chances) == 1:
            return {(j,): 1 / len(live) for j in live}
        result = defaultdict(float)
        for fires in product([False, True], repeat=len(live)):
            fired = tuple(j for j, fire in zip(live, fires, strict=True) if fire)
            result[fired or live] += np.where(fires, chances, 1 - np.array(chances)).prod()
        return result

    @cache
    def solve(state):
        ends, ticks = np.zeros([len(value[0])] * len(value)), sum(len(live) > 1 for live in state)
        if not ticks:
            ends[tuple(live[0] for live in state)] = 1
            return ends, 0
        leaves = 0.0
        for move in product(*(moves(state, agent).items() for agent in range(len(state)))):
            following, chances = zip(*move, strict=True)
            if following != state and (chance := np.prod(chances)):
                later_ends, later_ticks = solve(following)
                ends, ticks = ends + chance * later_ends, ticks + chance * later_ticks
                leaves += chance
        return ends / leaves, ticks / leaves

    return solve((tuple(range(len(value[0]))),) * len(value))


@pytest.mark.parametrize("side_by_side", [1, 600])
@pytest.mark.parametrize(
    ("value", "social", "parameters"),
    [
        ([[0.1, 0], [0, 0.02], [0, 0]], [[0, 0.3, -0.2], [0.1, 0, 0], [0.4, 0.05, 0]], {}),
        ([[0.5, 0.3, 0.1], [0.1, 0.6, 0.4]], [[0, 0.5], [-0.3, 0]], {}),
        ([[0.002, 0, 0.004], [0, 0.001, 0]], [[0, 0.01], [0.004, 0]], {"exploration": 0.004}),
        ([[0.93, 0.9, 0.94, 0.92]], [[0]], {"response": "linear", "scale": 1}),
        (
            [[1, 0.5, 1, 1], [0.2, 1, 0.3, 0]],
            [[0, 0.6], [1, 0]],
            {"response": "linear", "scale": 1},
        ),
        ([[0, 0], [0, 0]], [[0, 0], [0, 0]], {"exploration": 1}),
    ],
)
def test_a_group_follows_the_enumerated_race(value, social, parameters, side_by_side):
    ends, expected_ticks = enumerate_race(value, social, parameters)
    choice, ticks = sample(value, social, side_by_side, **parameters)
    counts = np.bincount(np.ravel_multi_index(choice, ends.shape), minlength=ends.size)
    possible = ends.ravel() > 0
    assert not counts[~possible].any()
    assert stats.chisquare(counts[possible], ends.ravel()[possible] * len(ticks)).pvalue > 1e-4
    assert_mean(ticks, expected_ticks)


def test_the_update_of_the_papers_first_figure():
    """Rats A and C choose the rewarded option; B chooses the other."""
    rates = {"nonsocial_rate": 0.2, "social_rate": 0.1, "social_rate_unrewarded": 0.3}
    memory, race, traits = set_up(2, 3, 1, **rates, response="linear", scale=1e9, exploration=1e-9)
    value, social = memory.fixed[0, :, :, 0].T, memory.social.strength[:, :, 0].T
    value[:] = [[0.4, -0.1], [-0.5, 0.3], [0.2, 0.0]]
    social[:] = [[0, 0.05, 0.1], [0.2, 0, 0.15], [0.3, 0.25, 0]]
    rng, playing = np.random.default_rng(1), np.ones((3, 1), bool)
    present_cues(memory, race, rng)
    run_race(race, memory.social, playing, traits, rng)
    assert race.choice.ravel().tolist() == [0, 1, 0]
    assert learn(memory, race, race.choice == 0, playing, traits)
    # The errors are 1 − (0.4 + 0.1), −0.3 and 1 − (0.2 + 0.3).
    np.testing.assert_allclose(value, [[0.5, -0.1], [-0.5, 0.27], [0.3, 0.0]])
    np.testing.assert_allclose(social, [[0, 0.05, 0.15], [0.2, 0, 0.15], [0.35, 0.25, 0]])


@pytest.mark.parametrize(("strength", "stable"), [(-3, True), (-101, False), (np.nan, False)])
def test_runaway_strengths_are_caught(strength, stable):
    memory, race, traits = set_up(2, 1, 1)
    race.strength[:] = strength
    assert learn(memory, race, np.ones((1, 1), bool), np.ones((1, 1), bool), traits) == stable
