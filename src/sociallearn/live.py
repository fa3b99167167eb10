"""What it takes to play a design with people, on a platform of your own or on ours."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sociallearn.designs.design import Design
from sociallearn.designs.keys import already_played
from sociallearn.designs.payoffs import draw_payoffs
from sociallearn.designs.schedule import BY_SESSION
from sociallearn.simulation.played_design import with_design
from sociallearn.simulation.table import NO_CHOICE, Played, choice_table, design_columns

if TYPE_CHECKING:
    from sociallearn.api.arguments import AnyAgents
    from sociallearn.simulation.player import Player

__all__ = [
    "BY_SESSION", "NO_CHOICE", "Played", "already_played", "choice_table", "design_columns",
    "draw_payoffs", "player", "with_design",
]  # fmt: skip


def player(agents: AnyAgents, seed: int, design: Design | None = None) -> Player:
    """Make one simulated learner that plays trial by trial, to fill a seat beside people.

    Parameters
    ----------
    agents : optional
        Whom to draw it from, as for `sl.simulate`, but not a CCM.
    seed : int
        The same seed gives the same individual.
    design : Design, optional
        The default is the farming game.

    Returns
    -------
    Player
        `choose(covariates, seen)` gives the index of an option, where `seen` holds the option and
        experience of each neighbour looked at. `learn(choice, payoff)` ends the trial.

    Examples
    --------
    >>> bot = sl.live.player(None, seed=1)
    >>> bot.learn(bot.choose({"trial": 1}, seen=[]), payoff=12)
    """
    from sociallearn.api.arguments import as_agents  # the models are slow to import
    from sociallearn.simulation.sources import live_player

    return live_player(as_agents(agents), seed, design)
