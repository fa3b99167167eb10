"""Agents playing a real study again."""

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.data.outcomes import unscaled
from sociallearn.designs.replay.study import Replay
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.played import until_settled
from sociallearn.simulation.replay_task import Rerun


def replay_study(study: Replay, agents: Agents, sessions: int, rng: np.random.Generator) -> Choices:
    """The study's own rows, unless `sessions` asks for more or fewer than it has."""
    replay, rows = study.resized(sessions, rng)
    data, payoffs = replay.data, study.payoffs.draw(rows, rng)
    real = np.flatnonzero(replay.forced & data.paid)
    payoffs[real, data.choice[real]] = unscaled(data.payoff[real], data.payoff_scale)
    seed = rng.integers(2**63, size=2)

    def play(latest: Choices) -> Choices:
        rerun = Rerun(replay, payoffs, latest.table, latest.demonstrations)
        return replay.rebuilder.rebuilt(agents.replay(rerun, np.random.default_rng(seed)))

    played = play(data)
    if _reads_what_play_changes(agents, replay):
        return until_settled(play, played, replay.depth.max() + 2)
    return played


def _reads_what_play_changes(agents: Agents, replay: Replay) -> bool:
    """Through a column. Others' choices and payoffs reach them through the engine itself."""
    rebuilder, seen = replay.rebuilder, replay.data.demonstrations
    read = {name for each in agents.types for name in each.bound.covariates.variables}
    for model in (each.specification.model for each in agents.types if seen):
        assert seen is not None
        for is_cue, names, known in (
            (False, model.needs, seen.attributes),
            (True, model.cues, seen.cues),
        ):
            read.update(
                rebuilder.column_of(name, is_cue)
                for name in names
                if name in known and replay.rebuilds_what_was_seen
                and not rebuilder.holds_payoff(seen, name, is_cue).any()
            )  # fmt: skip
    return bool(read & rebuilder.changing)
