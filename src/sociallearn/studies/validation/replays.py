"""Agents replay the study's own schedule, and the model is fitted to what they did."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sociallearn.designs.replay.study import Replay
from sociallearn.inference.short_run import short_run
from sociallearn.results.validation.control import mixed_poorly
from sociallearn.results.validation.social_estimates import SocialEstimates
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.play import play_replay
from sociallearn.studies.workers import Json

_MOST_DRAWS = 160  # of one replay's fit; the replays together give the precision


def replay_and_fit(social: SocialEstimates, replay: Replay, agents: Agents, seed: int) -> Json:
    """New individuals come from one of the agents' draws, whose row is returned as "source"."""
    (population,) = agents.types
    source = int(np.random.default_rng(seed).integers(len(population.draws)))
    one = replace(population, draws=population.draws[[source]])
    data = play_replay(replay, replace(agents, types=[one]), None, seed)
    run = short_run(social.model.likelihood(data), social.watched, seed, most_draws=_MOST_DRAWS)
    return social.record(run) | {"source": source}


def remarks(replay: Replay, results: Sequence[Json], wanted: int) -> list[str]:
    lines = list(replay.notes)
    if len(results) < wanted:
        lines.append(f"{wanted - len(results)} of {wanted} replays could not be fitted.")
    return lines + mixed_poorly(results)
