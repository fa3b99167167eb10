"""A study with other choices and payoffs, and all that follows from them worked out again."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.cells import from_codes
from sociallearn.data.choice_table import is_box
from sociallearn.data.choices import PAYOFF, TICK, Choices, Demonstrations
from sociallearn.data.expressions import columns_in, evaluate_frozen, previous_rows
from sociallearn.data.outcomes import mirrors, rescales
from sociallearn.data.seen.columns import totals
from sociallearn.data.seen.demonstrations import or_mean, summarised
from sociallearn.data.seen.live import earlier, with_ticks
from sociallearn.support.arrays import Bools, Floats, Ints

_OF_THE_REAL_PLAY = re.compile(r"dwell_.*|played_design|trials_to_criterion|total_payoff")


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Of each row, with payoffs in the units of the file."""

    choice: Ints
    payoff: Floats
    shown_payoffs: Floats | None = None
    tick: Floats | None = None  # if the order within trials was settled anew
    traits: Mapping[str, Any] = field(default_factory=dict)  # columns that describe the agents


def with_cue_values(data: Choices) -> Choices:
    """A cue of columns of neighbours is made from one of their attributes."""
    seen, cues = data.demonstrations, data.data_keys.get("cues", {})
    if seen is None or data.description["layout"] != "neighbours":
        return data
    sources = {name: seen.attributes[cue["from"]] for name, cue in cues.items() if "from" in cue}
    values = {name: or_mean(each, each) for name, each in sources.items()}
    return replace(data, demonstrations=replace(seen, cues=values))


class Rebuilder:
    def __init__(self, data: Choices) -> None:
        self._data, self._keys = data, data.data_keys
        self._roles = {
            self._keys[role]: role for role in ("choice", "payoff") if role in self._keys
        }
        self._definitions = {
            name: text
            for name, text in data.description.get("definitions", {}).items()
            if name in data.table and name not in self._roles
        }

    @cached_property
    def changing(self) -> set[str]:
        """The columns that follow from the choices or the payoffs."""
        found = {*self._roles, *self._copies, *self._keys.get("payoffs", {}).values()}
        for name, text in self._definitions.items():
            found |= {name} if found & set(columns_in(text)) else set()
        return found

    def column_of(self, name: str, is_cue: bool) -> str:
        """The column on a demonstrator's row that an attribute or a cue is made from."""
        cue = self._keys.get("cues", {}).get(name)
        return str(cue.get("from", "")) if cue and (is_cue or name != PAYOFF) else name

    def holds_payoff(self, seen: Demonstrations, name: str, is_cue: bool) -> Bools:
        """The demonstrations of which this is the payoff of a row that is replayed."""
        data, values = self._data, (seen.cues if is_cue else seen.attributes)[name]
        column = self.column_of(name, is_cue)
        if seen.source is None or column not in (PAYOFF, self._keys.get("payoff")):
            return np.zeros(len(values), bool)
        same = np.isclose(values, data.payoff[seen.source] / data.payoff_scale)
        return np.asarray((seen.source >= 0) & data.paid[seen.source] & same)

    def rebuilt(self, outcomes: Outcomes) -> Choices:
        data, table = self._data, self._table(outcomes)
        changes: dict[str, Any] = {}
        seen = self._seen(data.demonstrations, outcomes, table)
        if data.companions and data.tick is not None:
            tick = data.tick if outcomes.tick is None else outcomes.tick
            companions = _by_tick(self._seen(data.companions, outcomes, table), tick)
            changes, seen = {"tick": tick, "companions": companions}, earlier(companions, tick)
        if seen and seen.source is not None:
            counts, cues = totals(seen, len(data.options)), dict(data.cues)
            for name, values in seen.cues.items():
                how = self._keys["cues"][name].get("summary", "mean")
                cues[name] = summarised(how, totals(seen, len(data.options), values), counts)
            changes |= {"counts": counts, "cues": cues, "demonstrations": seen}
        shown, scale = outcomes.shown_payoffs, data.payoff_scale
        return replace(
            data,
            table=table,
            choice=outcomes.choice.astype(data.choice.dtype),
            payoff=np.where(data.paid, outcomes.payoff * scale, 0.0),
            payoffs=None if shown is None else shown * scale,
            description={**data.description, "doubts": []},
            **changes,
        )

    def _table(self, outcomes: Outcomes) -> pd.DataFrame:
        data, keys = self._data, self._keys
        new: dict[str, Any] = {
            "choice": from_codes(outcomes.choice, data.options),
            "payoff": np.where(data.paid, outcomes.payoff, np.nan),
        }
        columns = {name: new[role] for name, role in self._roles.items()}
        columns |= {name: copy(outcomes) for name, copy in self._copies.items()}
        if outcomes.shown_payoffs is not None:
            by_label = dict(zip(data.options, outcomes.shown_payoffs.T, strict=True))
            columns |= {name: by_label[x] for x, name in keys["payoffs"].items() if x in by_label}
        if outcomes.tick is not None:
            columns[keys["within_trial"]] = outcomes.tick
        table = data.table.drop(columns=self._stale(outcomes)).assign(
            **columns | dict(outcomes.traits)
        )
        for name, text in self._definitions.items():
            if name in self.changing:
                table[name] = evaluate_frozen(text, table, previous_rows(data.starts))
        return table

    def _stale(self, outcomes: Outcomes) -> list[str]:
        """Columns that tell of the real choices. What the agents saw is in `Choices` instead."""
        keys = self._keys
        seen = [keys.get("neighbours", {}).get(kind, ()) for kind in ("choice", PAYOFF)]
        seen += [keys["counts"].values()] if keys.get("counts_include_self") else []
        seen += [{"tick", "order"} - {keys["within_trial"]}] if outcomes.tick is not None else []
        named = {name for names in seen for name in names}
        read = {name for text in self._definitions.values() for name in columns_in(text)}
        return [
            name
            for name in self._data.table
            if name not in read
            and (name in named or is_box(name) or _OF_THE_REAL_PLAY.fullmatch(name))
        ]

    @cached_property
    def _copies(self) -> dict[str, Callable[[Outcomes], Any]]:
        """Columns that hold the choice or the payoff in another coding, such as `cents`."""
        data, paid, found = self._data, self._data.paid, dict[str, Callable[[Outcomes], Any]]()
        payoff, made = data.payoff[paid] / data.payoff_scale, data.made
        own = {*self._roles, *self._definitions, *self._keys.get("payoffs", {}).values(), "optimal"}
        for name, column in data.table.items():
            if name in own or data.is_trait(column.factorize()[0]):
                continue
            if mirrors(column[made], data.choice[made]):
                found[name] = partial(_recoded, column[made].groupby(data.choice[made]).first())
            elif column.dtype.kind in "iuf" and rescales(column[paid].astype(float), payoff):
                found[name] = partial(_rescaled, np.polyfit(payoff, column[paid], 1), paid)
        return found

    def _seen(self, seen: Demonstrations | None, outcomes: Outcomes, table: pd.DataFrame) -> Any:
        if seen is None or seen.source is None:
            return seen
        source, inside = seen.source, seen.source >= 0
        in_boxes = self._data.description["layout"] == "neighbours"

        def follow(name: str, values: Floats, is_cue: bool) -> Floats:
            column, holds = self.column_of(name, is_cue), self.holds_payoff(seen, name, is_cue)
            if holds.any() or column not in self.changing or in_boxes:
                return np.where(holds, outcomes.payoff[source], values)
            numbers = pd.to_numeric(table[column].astype(object), errors="coerce")
            new = numbers.to_numpy(float)[source]
            return np.where(inside & ~np.isnan(new), new, values)

        return replace(
            seen,
            choice=np.where(inside, outcomes.choice[source], seen.choice),
            attributes={x: follow(x, values, False) for x, values in seen.attributes.items()},
            cues={x: follow(x, values, True) for x, values in seen.cues.items()},
        )


def _recoded(by_option: pd.Series, outcomes: Outcomes) -> Any:
    return by_option.reindex(outcomes.choice).array


def _rescaled(line: Floats, paid: Bools, outcomes: Outcomes) -> Any:
    return np.where(paid, np.polyval(line, outcomes.payoff).round(9), np.nan)


def _by_tick(companions: Demonstrations, tick: Floats) -> Demonstrations:
    if companions.source is None:
        return companions
    ticks = np.where(companions.source >= 0, tick[companions.source], companions.attributes[TICK])
    order = np.lexsort((ticks, companions.watcher))
    return with_ticks(companions, ticks).at(order, companions.start)
