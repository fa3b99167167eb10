"""EWA agents playing a schedule, and learning from each other's simulated choices."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from joblib import cpu_count

from sociallearn.compiler.kernel import Kernel
from sociallearn.compiler.lanes import LANES
from sociallearn.designs.criterion import next_trial
from sociallearn.designs.payoffs import draw_payoff
from sociallearn.designs.schedule import Schedule
from sociallearn.models.buffers import uses_social
from sociallearn.models.trial import trial_for
from sociallearn.simulation.agents import Agents, Cast
from sociallearn.simulation.stage import Stage, choose, learn, make_stage
from sociallearn.simulation.table import NO_CHOICE, Played
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.jit import compiled, inlined

_BATCH = 8 * LANES  # sessions that share a random stream, whatever the number of threads


class _Game(NamedTuple):
    phase: Ints
    region: Ints
    experience: Ints
    neighbours: Ints
    choice_shown: Bools
    best: Ints
    mean: Floats
    sd: Floats
    all_or_nothing: bool
    whole_points: bool
    criterion: Floats
    criterion_window: Ints


class _Players(NamedTuple):
    parameters: Floats  # (parameters, sessions, trials or 1, members)
    announced: Ints  # (flags, sessions, trials, members)
    social: Bools  # (anyone seen, trials played)
    payoff_scale: float


class _Record(NamedTuple):
    choice: Ints
    payoff: Floats
    looked_at_choice: Bools  # (boxes, sessions, trials, members), drawn before play
    looked_at_experience: Bools


def play(agents: Agents, cast: Cast, schedule: Schedule, rng: np.random.Generator) -> Played:
    sessions, trials, members = shape = schedule.shape
    boxes, trial = schedule.neighbours.shape[2], trial_for(agents.rules, len(schedule.options))
    game = _Game(*(getattr(schedule, name) for name in _Game._fields))
    social = uses_social(agents.rules, np.array([[False], [True]]), np.arange(1, trials + 2))
    players = _Players(cast.parameters, cast.announced, social, agents.payoff_scale)
    record = _Record(np.empty(shape, np.int8), np.empty(shape), *np.empty((2, boxes, *shape), bool))
    kernels = trial.choose, trial.update

    def play_batch(start: int, stream: np.random.Generator) -> None:
        end = min(start + _BATCH, sessions)
        _draw_looks(
            schedule,
            record.looked_at_choice[:, start:end],
            record.looked_at_experience[:, start:end],
            stream,
        )
        _play(
            game, players, record, make_stage(trial, members, boxes), *kernels, start, end, stream
        )

    starts = range(0, sessions, _BATCH)
    with ThreadPoolExecutor(cpu_count()) as pool:
        list(pool.map(play_batch, starts, rng.spawn(len(starts))))
    return Played(record.choice, record.payoff, *(np.moveaxis(each, 0, -1) for each in record[2:]))


def _draw_looks(
    schedule: Schedule, choices: Bools, experiences: Bools, rng: np.random.Generator
) -> None:
    """Sixteen random bits a box, which is four boxes to a draw and exact to 1 in 65,536."""
    bits = rng.bit_generator.random_raw(choices.size // 4 + 1).view(np.uint16)
    chance = bits[: choices.size].reshape(choices.shape)
    np.less(chance, round(2**16 * schedule.look_at_choice), out=choices)
    np.less(
        chance,
        round(2**16 * schedule.look_at_choice * schedule.look_at_experience),
        out=experiences,
    )


@compiled
def _play(
    game: _Game,
    players: _Players,
    record: _Record,
    stage: Stage,
    chooser: Kernel,
    learner: Kernel,
    start: int,
    end: int,
    rng: np.random.Generator,
) -> None:
    trials, members = game.region.shape
    last, chance = np.empty((members, LANES), np.int8), np.zeros((members, LANES))
    correct, social = np.empty((LANES, trials), np.int64), np.zeros((2, LANES), np.int8)
    for first in range(start, end, LANES):
        lanes = min(LANES, end - first)
        resume, skipped = np.zeros(LANES, np.int64), np.zeros(LANES, np.int64)
        last.fill(NO_CHOICE)
        for t in range(trials):
            _set_parameters(players, stage, first, lanes, t)
            _look(game, record, stage, last, skipped, first, lanes, t)
            for lane in range(lanes):
                for anyone in range(2):
                    social[anyone, lane] = players.social[anyone, t - skipped[lane]]
                for member in range(members):
                    chance[member, lane] = rng.random()
            choose(stage, chooser, t == 0, social, chance)
            for lane in range(lanes):
                if t < resume[lane]:
                    skipped[lane] += 1
                    for member in range(members):
                        stage.codes[member, stage.choice, lane] = NO_CHOICE
                        record.choice[first + lane, t, member] = NO_CHOICE
                    continue
                correct[lane, t] = _harvest(
                    game, players, record, stage, last, first + lane, lane, t, rng
                )
                resume[lane] = next_trial(
                    t, correct[lane], members, game.phase, game.criterion, game.criterion_window
                )
            learn(stage, learner)


@inlined
def _set_parameters(players: _Players, stage: Stage, first: int, lanes: int, t: int) -> None:
    parameters, _, times, members = players.parameters.shape
    for member in range(members):
        for parameter in range(parameters if t < times else 0):
            for lane in range(lanes):
                stage.parameters[member, parameter, lane] = players.parameters[
                    parameter, first + lane, t, member
                ]
        for flag in range(len(stage.announced)):
            for lane in range(lanes):
                stage.codes[member, stage.announced[flag], lane] = players.announced[
                    flag, first + lane, t, member
                ]


@inlined
def _look(
    game: _Game,
    record: _Record,
    stage: Stage,
    last: Ints,
    skipped: Ints,
    first: int,
    lanes: int,
    t: int,
) -> None:
    for member in range(len(last)):
        for box in range(game.neighbours.shape[2]):
            other = max(game.neighbours[t, member, box], 0)
            shown = game.choice_shown[t, member, box] and game.neighbours[t, member, box] >= 0
            looked, read = (
                record.looked_at_choice[box, first:],
                record.looked_at_experience[box, first:],
            )
            for lane in range(lanes):
                stage.seen[member, box, lane] = last[other, lane] | (
                    (looked[lane, t, member] & shown) - 1
                )
            for lane in range(lanes * stage.experience.shape[2]):
                stage.experience[member, box, 0, lane] = read[lane, t, member] * (
                    game.experience[t, other] - skipped[lane]
                )


@inlined
def _harvest(
    game: _Game,
    players: _Players,
    record: _Record,
    stage: Stage,
    last: Ints,
    session: int,
    lane: int,
    t: int,
    rng: np.random.Generator,
) -> int:
    """Pay one session's members, and return how many chose best."""
    phase, correct = game.phase[t], 0
    for member in range(len(last)):
        option, region = stage.codes[member, stage.choice, lane], game.region[t, member]
        mean = game.mean[session, phase, region, np.uint8(option)]
        payoff = draw_payoff(
            mean, game.sd[session, phase], game.all_or_nothing, game.whole_points, rng
        )
        last[member, lane] = record.choice[session, t, member] = option
        record.payoff[session, t, member] = payoff
        stage.numbers[member, stage.payoff, lane] = payoff * players.payoff_scale
        correct += option == game.best[session, phase, region]
    return correct
