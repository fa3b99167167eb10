"""The same agents on other designs, beside the original."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from sociallearn import designs
from sociallearn.designs import Design
from sociallearn.results.fit import FittedModel
from sociallearn.simulation.play import play_design
from sociallearn.simulation.sources import Source
from sociallearn.studies import behaviour
from sociallearn.studies.agent_source import AgentSource
from sociallearn.studies.behaviour import Curves, Situations
from sociallearn.studies.checks import Simulating
from sociallearn.studies.recognition import recognise
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError

ORIGINAL = "original"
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
    alternatives: Mapping[str, str | Path | Design],
    original: str | Path | Design | None,
    sessions: int,
    studies: int,
    interval: float,
    seed: int,
) -> WhatIfTables:
    Simulating.parse({"studies": studies, "seed": seed, "interval": interval})
    if not isinstance(alternatives, Mapping) or not alternatives or ORIGINAL in alternatives:
        raise InputError(f'Give each design a name other than {ORIGINAL!r}: {{"larger": design}}.')
    players = AgentSource(agents, seed)
    first, source = _original(players.source, original)
    named = {ORIGINAL: first} | {name: designs.load(each) for name, each in alternatives.items()}
    overall, curves = {}, {}
    for name, design in named.items():
        tables = _studies(players, design, sessions, studies, seed)
        overall[name], curves[name] = _measured(tables, design.members, interval)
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
    return WhatIfTables(
        pd.concat(rows, names=["design", "measure"]).reset_index(),
        pd.concat(curves, names=["design", None]).reset_index(0).reset_index(drop=True),
        notes,
    )


def _original(agents: Source, given: str | Path | Design | None) -> tuple[Design, str]:
    if given is not None:
        return designs.load(given), "the design that was given"
    missing = "original: give the design that these agents come from."
    if not isinstance(agents, FittedModel):
        raise InputError(missing)
    try:
        return recognise(agents.data)
    except InputError as error:
        raise InputError(f"{missing} {error}") from None


def _studies(
    players: AgentSource, design: Design, sessions: int, studies: int, seed: int
) -> Iterator[pd.DataFrame]:
    agents = players.on(design)
    for study in range(studies):
        rng = np.random.default_rng([seed, study])  # the same population in every design
        own = agents.one_population(rng)
        yield play_design(design, own, sessions, seed=int(rng.integers(2**63)))


def _measured(
    tables: Iterator[pd.DataFrame], members: int, interval: float
) -> tuple[Floats, pd.DataFrame]:
    """Each study's overall figures, and the curves of them all."""
    overall, shares, xs = [], [], []
    edges: dict[str, Floats] = {}
    for table in tables:
        situations, choice = behaviour.simulated_situations(table, members)
        edges = edges or behaviour.time_bins(situations)
        curves = Curves(situations, edges)
        overall.append(_overall(situations, choice, table["payoff"].mean()))
        shares.append(curves.shares(choice))
        xs.append(curves.x)
    points = curves.points[["measure", "over"]].assign(x=pd.DataFrame(xs).mean())
    return np.array(overall), points.join(behaviour.band(np.array(shares), interval)).dropna()


def _overall(situations: Situations, choice: Ints, payoff: float) -> tuple[float, float, float]:
    switched = pd.Series(choice != situations.previous)[situations.previous >= 0]
    return (choice == situations.best).mean(), payoff, switched.mean()


def _difference(values: Floats, interval: float) -> pd.DataFrame:
    names = ["difference", "difference_low", "difference_high"]
    return behaviour.band(values, interval).set_axis(names, axis=1)
