"""Predictive checks: the data beside what the fitted model would have done."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from sociallearn.designs import Design
from sociallearn.designs.replay.study import Replay
from sociallearn.results.fit import FittedModel
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.fitted import fitted_agents
from sociallearn.simulation.play import play_design, play_replay
from sociallearn.simulation.preview import DesignPreview
from sociallearn.simulation.sources import load_design
from sociallearn.simulation.units import refuse_other_units
from sociallearn.studies import behaviour
from sociallearn.studies.behaviour import Curves, Situations
from sociallearn.studies.recognition import recognise
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError
from sociallearn.support.settings import Interval, Settings

ONE_STEP, WHOLE_GROUPS = "one step ahead", "whole groups"
_Studies = Iterator[tuple[Situations, Ints]]  # simulated ones, each with its choices


class Simulating(Settings):
    studies: int = Field(ge=20, le=100_000)
    seed: int = Field(ge=0)
    interval: Interval = 0.89


@dataclass(frozen=True, eq=False, repr=False)
class CheckTables:
    """`table` has, for each point of each curve, the data and the model's mean and interval."""

    table: pd.DataFrame
    design: Design | None  # that whole groups played, unless they replayed the study
    notes: list[str]

    @property
    def misses(self) -> pd.DataFrame:
        """For each curve, how many of the data's points lie outside the model's interval."""
        table = self.table
        outside = ~table.data.between(table.low - 1e-9, table.high + 1e-9)
        keys = [name for name in ("check", "level", "measure", "over") if name in table]
        groups = table.assign(outside=outside).groupby(keys, sort=False)
        return groups.outside.agg(points="size", outside="sum").reset_index()

    def __repr__(self) -> str:
        return "\n".join([self.misses.to_string(index=False), "", *self.notes])


def check_fit(
    fit: FittedModel,
    design: str | Path | Design | Replay | None,
    studies: int,
    same_individuals: bool,
    seed: int,
    levels: Mapping[str, Ints] | None = None,
    from_priors: bool = False,
) -> CheckTables:
    """`levels` are sets of the data's rows, each of which gets curves of its own."""
    Simulating.parse({"studies": studies, "seed": seed})
    checker = _Checker(fit, studies, seed, levels)
    tables, notes = [checker.one_step()], checker.notes(from_priors)
    played, source, used = None, "", None
    if design is not None:
        played, source = load_design(design), "the design that was given"
    elif not levels:  # the rows of a design are not those of the data, and so have no levels
        with suppress(InputError):
            played, source = recognise(fit.data)
    try:
        played = Replay(fit.data) if played is None else played
        tables.append(checker.whole_groups(played, same_individuals))
    except InputError as error:
        if design is not None:
            raise
        notes.append(f"Whole groups were not simulated. {error}")
    else:
        who = (
            "the fitted individuals" if same_individuals else "new individuals from the population"
        )
        if isinstance(played, Replay):
            notes.append(f"Whole groups: {who} replayed the study's own trials, from the first.")
            notes.append(" ".join(played.notes))
        else:
            used, how = played, "played from the first trial, seeing only each other"
            notes.append(f"Whole groups: {who} {how}, on {source}.")
    return CheckTables(pd.concat(tables, ignore_index=True), used, notes)


class _Checker:
    def __init__(
        self, fit: FittedModel, studies: int, seed: int, levels: Mapping[str, Ints] | None
    ) -> None:
        self.fit, self._studies = fit, studies
        situations, self._stand_in = behaviour.situations_of(fit.data)
        self._situations, self._edges = situations, behaviour.time_bins(situations)
        self._levels: Mapping[str, Ints | slice] = levels or {"": slice(None)}
        self._curves = self._curves_of(situations)
        self._rng = np.random.default_rng(seed)

    def notes(self, from_priors: bool) -> list[str]:
        notes = [
            f"Points are the data. Lines and bands are the mean and central "
            f"{self.fit.interval * 100:g}% of {self._studies:,} data sets simulated from the "
            f"{'priors' if from_priors else 'fit'}. Points far outside a band are misses.",
            "One step ahead: each choice is predicted from all that the individual had really "
            "chosen, earned and seen before it.",
        ]
        if not from_priors and not self.fit.converged:
            notes.append("The fit did not converge, so these checks cannot be relied on.")
        if self._stand_in is not None:
            notes.append(
                f"The data have no `optimal` column, so the best option is taken to be "
                f"{self._stand_in}, which paid most on average."
            )
        return notes

    def one_step(self) -> pd.DataFrame:
        draws = self.fit.draws.spaced(self._studies)
        choices = behaviour.one_step_choices(self.fit.likelihood, draws, self._rng)
        return self._table(ONE_STEP, [self._shares(self._curves, each) for each in choices])

    def whole_groups(self, design: Design | Replay, same_individuals: bool) -> pd.DataFrame:
        # If the fit has not converged, the notes say so, rather than the terminal.
        agents = replace(fitted_agents(self.fit, same_individuals), converged=True)
        seeds = self._rng.integers(2**63, size=self._studies).tolist()
        if isinstance(design, Replay):
            studies = self._replayed(design, agents, seeds)
        else:
            studies = self._played(design, agents, seeds)
        shares = [self._shares(self._curves_of(each), choice) for each, choice in studies]
        return self._table(WHOLE_GROUPS, shares)

    def _replayed(self, replay: Replay, agents: Agents, seeds: list[int]) -> _Studies:
        data = self.fit.data
        if not np.array_equal(replay.data.choice, data.choice):
            raise InputError("design: a fit can be checked only on a replay of its own study.")
        for seed in seeds:
            played = play_replay(replay, agents, None, seed)
            yield self._situations.after(played), played.choice

    def _played(self, design: Design, agents: Agents, seeds: list[int]) -> _Studies:
        data = self.fit.data
        if "" not in self._levels:
            raise InputError("Checks that are split by a column replay the study: give no design.")
        if len(design.options) != len(data.options):
            raise InputError(
                f"design: options: it has {len(design.options)}, the data {len(data.options)}."
            )
        if self._stand_in not in (None, *design.options):
            raise InputError(
                f"design: options: give them the data's labels, as {self._stand_in!r}."
            )
        design = design if data.tick is None else design.replace(timing="live")
        refuse_other_units(data, DesignPreview(design).payoffs)
        fewest = len(design.variants)
        sessions = max(fewest, math.ceil(len(data.individuals) * fewest / design.size(fewest)[0]))
        for seed in seeds:
            table = play_design(design, agents, sessions, seed=seed, one_population=True)
            situations, choice = behaviour.simulated_situations(table, design.variants[0].members)
            if self._stand_in is not None:
                best = np.full(len(choice), design.options.index(self._stand_in))
                situations = replace(situations, best=best)
            yield situations, choice

    def _curves_of(self, situations: Situations) -> list[Curves]:
        return [Curves(situations.of(rows), self._edges) for rows in self._levels.values()]

    def _shares(self, curves: list[Curves], choice: Ints) -> Floats:
        pairs = zip(curves, self._levels.values(), strict=True)
        return np.concatenate([each.shares(choice[rows]) for each, rows in pairs])

    def _table(self, check: str, shares: list[Floats]) -> pd.DataFrame:
        points = {name: each.points for name, each in zip(self._levels, self._curves, strict=True)}
        table = pd.concat(points, names=["level"]).reset_index("level", drop="" in points)
        table = table.reset_index(drop=True)
        table["data"] = self._shares(self._curves, self.fit.data.choice)
        table.insert(0, "check", check)
        return table.join(behaviour.band(np.array(shares), self.fit.interval)).dropna()
