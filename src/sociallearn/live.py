"""What it takes to play a design with people, on a platform of your own or on ours."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sociallearn.designs.consistency import already_played
from sociallearn.designs.design import Design
from sociallearn.designs.payoffs import draw_payoffs
from sociallearn.designs.played_design import with_design
from sociallearn.designs.schedule import BY_SESSION, NO_CHOICE
from sociallearn.simulation.played import Played
from sociallearn.simulation.table import choice_table, design_columns, join_tables

if TYPE_CHECKING:
    from sociallearn.api.arguments import AnyAgents
    from sociallearn.simulation.ccm_player import CCMPlayer
    from sociallearn.simulation.player import Player

__all__ = [
    "BY_SESSION", "NO_CHOICE", "Played", "already_played", "choice_table", "design_columns",
    "draw_payoffs", "join_tables", "player", "with_design",
]  # fmt: skip


def player(
    agents: AnyAgents, seed: int, design: Design | None = None, seat: int = 0
) -> Player | CCMPlayer:
    """Make one simulated learner that plays trial by trial, to fill a seat beside people.

    Parameters
    ----------
    agents : optional
        Whom to draw it from, as for `sl.simulate`.
    seed : int
        The same seed gives the same individual.
    design : Design, optional
        The default is the farming game.
    seat : int
        Which member it is, from 0.

    Returns
    -------
    Player
        `choose(covariates, seen, offered, afresh)` gives the index of an option. `seen` has a dict
        for each box looked at, with its "choice" and whatever else was seen in it.
        `learn(choice, payoff, shown)` ends the trial; None stands for a payoff that was not shown.
        A CCM's player `races`: each `choose` is one tick, which may give `NO_CHOICE`, and `learn`
        also takes its `companions`, which say like `seen` where everyone ended.

    Examples
    --------
    >>> bot = sl.live.player(None, seed=1)
    >>> bot.learn(bot.choose({"trial": 1}, seen=[]), payoff=12)
    """
    from sociallearn.api.arguments import as_agents  # the models are slow to import
    from sociallearn.simulation.sources import live_player

    return live_player(as_agents(agents), seed, design, seat)
