"""Agents replay the study's own schedule, and the model is fitted to what they did."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sociallearn.designs.replay.study import Replay
from sociallearn.inference.draws import Draws
from sociallearn.inference.sampling import Sampling
from sociallearn.inference.short_run import short_run
from sociallearn.results.applied_model import AppliedModel
from sociallearn.results.fit import FittedModel
from sociallearn.results.validation.control import mixed_poorly
from sociallearn.results.validation.social_estimates import SocialEstimates
from sociallearn.simulation.fitted import fitted_agents
from sociallearn.simulation.play import simulated_choices
from sociallearn.studies.scenario import Json
from sociallearn.support.arrays import Floats

_MOST_DRAWS = 160  # of one replay's fit; the replays together give the precision


def replay_and_fit(
    social: SocialEstimates, replay: Replay, agents: AppliedModel, population: Floats, seed: int
) -> Json:
    """New individuals come from one draw of `population`, whose row is returned as "source"."""
    source = int(np.random.default_rng(seed).integers(len(population)))
    draws = Draws(
        population[None, [source]],
        {"diverging": np.zeros((1, 1), bool)},
        np.empty(0, np.int64),
        np.empty((1, 0, 0), np.float32),
        "fixed",
    )
    one = FittedModel(agents, social.data, draws, Sampling.parse({}), 0.89)
    players = replace(fitted_agents(one, False), converged=True)  # one draw has no verdict
    data = simulated_choices(replay, players, seed=seed)
    run = short_run(social.model.likelihood(data), social.watched, seed, most_draws=_MOST_DRAWS)
    return social.record(run) | {"source": source}


def remarks(replay: Replay, results: Sequence[Json], wanted: int) -> list[str]:
    lines = list(replay.notes)
    if len(results) < wanted:
        lines.append(f"{wanted - len(results)} of {wanted} replays could not be fitted.")
    return lines + mixed_poorly(results)
