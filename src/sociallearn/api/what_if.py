"""The same agents on other designs, beside the original."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sociallearn import designs
from sociallearn.api.agents import Source
from sociallearn.api.checks import Simulating, describe_recognised
from sociallearn.api.fit import Fit
from sociallearn.api.scenarios import Players
from sociallearn.api.simulate import play_design
from sociallearn.designs import Design
from sociallearn.studies import behaviour
from sociallearn.studies.behaviour import Curves, Situations
from sociallearn.studies.recognition import recognise
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError

if TYPE_CHECKING:
    from sociallearn.report.style import Figure

ORIGINAL = "original"
_MEASURES = ("best", "payoff", "switching")


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf:
    """`table` has each design's overall figures and their differences from the original's."""

    table: pd.DataFrame
    curves: pd.DataFrame
    notes: list[str]

    def plot(self) -> Figure:
        from sociallearn.report.behaviour import behaviour_figure  # Matplotlib is slow to import

        return behaviour_figure(self.curves, "design")

    def __repr__(self) -> str:
        text = self.table.to_string(index=False, float_format="{:.3g}".format, na_rep="")
        return "\n".join([text, "", *self.notes])


def what_if(
    agents: Source,
    alternatives: Mapping[str, str | Path | Design],
    original: str | Path | Design | None = None,
    *,
    sessions: int = 25,
    studies: int = 100,
    interval: float = 0.89,
    seed: int = 1,
) -> WhatIf:
    """Let a fit's agents, or any others, play each named design and the original.

    Each of the `studies` takes one draw of the posterior to every design. `original` may be left
    out where a fit's data show their design.

    >>> what_if(fit, {"groups of 8": designs.farming(group_size=8)})
    """
    Simulating.parse({"studies": studies, "seed": seed, "interval": interval})
    if not isinstance(alternatives, Mapping) or not alternatives or ORIGINAL in alternatives:
        raise InputError(f'Give each design a name other than {ORIGINAL!r}: {{"larger": design}}.')
    players = Players(agents, seed)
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
    return WhatIf(
        pd.concat(rows, names=["design", "measure"]).reset_index(),
        pd.concat(curves, names=["design", None]).reset_index(0).reset_index(drop=True),
        notes,
    )


def _original(agents: Source, given: str | Path | Design | None) -> tuple[Design, str]:
    if given is not None:
        return designs.load(given), "the design that was given"
    if isinstance(agents, Fit) and (found := recognise(agents.data)):
        return found[1], describe_recognised(*found)
    raise InputError("original: the design that these agents come from is not known. Give it.")


def _studies(
    players: Players, design: Design, sessions: int, studies: int, seed: int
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
