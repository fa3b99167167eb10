"""The same agents on other designs, beside the original."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.designs import Design
from sociallearn.designs.replay.study import Replay
from sociallearn.results.fit import FittedModel
from sociallearn.simulation.play import play_design, play_replay
from sociallearn.simulation.sources import Source, load_design, study_of
from sociallearn.studies import behaviour
from sociallearn.studies.agent_source import AgentSource
from sociallearn.studies.behaviour import Curves, Situations
from sociallearn.studies.checks import Simulating
from sociallearn.studies.recognition import recognise
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError

ORIGINAL = "original"
_SESSIONS = 25
_MEASURES = ("best", "payoff", "switching")


@dataclass(frozen=True, eq=False, repr=False)
class WhatIfTables:
    """`table` has each design's overall figures and their differences from the original's."""

    table: pd.DataFrame
    curves: pd.DataFrame
    notes: list[str]

    def __repr__(self) -> str:
        text = self.table.to_string(index=False, float_format="{:.3g}".format, na_rep="")
        return "\n".join([text, "", *self.notes])


def play_alternatives(
    agents: Source,
    alternatives: Mapping[str, Any],
    original: Any,
    sessions: int | None,
    studies: int,
    interval: float,
    seed: int,
) -> WhatIfTables:
    Simulating.parse({"studies": studies, "seed": seed, "interval": interval})
    if not isinstance(alternatives, Mapping) or not alternatives or ORIGINAL in alternatives:
        raise InputError(f'Give each design a name other than {ORIGINAL!r}: {{"larger": design}}.')
    players = AgentSource(agents, seed)
    first, source = _original(players.source, original)
    named = {ORIGINAL: first} | {name: load_design(each) for name, each in alternatives.items()}
    if sessions is None:
        sessions = first.sessions if isinstance(first, Replay) else _SESSIONS
    overall, curves = {}, {}
    for name, design in named.items():
        played = _studies(players, design, sessions, studies, seed)
        overall[name], curves[name] = _measured(played, interval)
    rows = {
        name: behaviour.band(values, interval)
        .join(_difference(values - overall[ORIGINAL], interval) if name != ORIGINAL else [])
        .set_axis(_MEASURES)
        for name, values in overall.items()
    }
    notes = [
        f"The original is {source}.",
        f"Intervals hold the central {interval * 100:g}% of {studies:,} simulated studies of "
        f"{sessions:,} sessions, so they include the chance of sampling as well as any doubt "
        "about the population.",
    ]
    for name, design in named.items():
        notes += [f"{name}: {note}" for note in design.notes] if isinstance(design, Replay) else []
    return WhatIfTables(
        pd.concat(rows, names=["design", "measure"]).reset_index(),
        pd.concat(curves, names=["design", None]).reset_index(0).reset_index(drop=True),
        notes,
    )


def _original(agents: Source, given: Any) -> tuple[Design | Replay, str]:
    if given is not None:
        return load_design(given), "the design that was given"
    if not isinstance(agents, FittedModel):
        raise InputError("original: give the design that these agents come from.")
    try:
        return recognise(agents.data)
    except InputError:
        return study_of(agents, {}), "a replay of the fitted study"


def _studies(
    players: AgentSource, design: Design | Replay, sessions: int, studies: int, seed: int
) -> Iterator[tuple[Situations, Ints, float]]:
    """Each study's situations, choices and mean payoff."""
    agents = players.on(design)
    for study in range(studies):
        rng = np.random.default_rng([seed, study])  # the same population in every design
        own, chances = agents.one_population(rng), int(rng.integers(2**63))
        if isinstance(design, Replay):
            data = play_replay(design, own, sessions, chances)
            situations, stand_in = behaviour.situations_of(data)
            if stand_in is not None:  # the option that paid most in the real study
                best = behaviour.situations_of(design.data)[0].best[0]
                situations = replace(situations, best=np.full(len(data), best))
            yield situations, data.choice, data.payoff[data.paid].mean() / data.payoff_scale
        else:
            table = play_design(design, own, sessions, chances)
            members = design.variants[0].members
            yield *behaviour.simulated_situations(table, members), table["payoff"].mean()


def _measured(
    studies: Iterator[tuple[Situations, Ints, float]], interval: float
) -> tuple[Floats, pd.DataFrame]:
    """Each study's overall figures, and the curves of them all."""
    overall, shares, xs = [], [], []
    edges: dict[str, Floats] = {}
    for situations, choice, payoff in studies:
        edges = edges or behaviour.time_bins(situations)
        curves = Curves(situations, edges)
        overall.append(_overall(situations, choice, payoff))
        shares.append(curves.shares(choice))
        xs.append(curves.x)
    points = curves.points[["measure", "over"]].assign(x=pd.DataFrame(xs).mean())
    return np.array(overall), points.join(behaviour.band(np.array(shares), interval)).dropna()


def _overall(situations: Situations, choice: Ints, payoff: float) -> tuple[float, float, float]:
    def share(compare: np.ufunc, option: Ints) -> float:
        return float(pd.Series(compare(choice, option)[situations.counted & (option >= 0)]).mean())

    return share(np.equal, situations.best), payoff, share(np.not_equal, situations.previous)


def _difference(values: Floats, interval: float) -> pd.DataFrame:
    names = ["difference", "difference_low", "difference_high"]
    return behaviour.band(values, interval).set_axis(names, axis=1)
