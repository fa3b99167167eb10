"""The CCM over a grid of settings."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from inspect import signature
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from sociallearn import designs
from sociallearn.designs import Design
from sociallearn.models.ccm.parameters import Parameters
from sociallearn.simulation.ccm_curves import summarise
from sociallearn.support.errors import InputError, unknown
from sociallearn.support.progress import progress_bar


def label(value: Any) -> Any:
    """A setting as one cell of a table: a list such as [0.8, 0.2] becomes "0.8, 0.2"."""
    if np.isscalar(value):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(f"{part:.10g}" if isinstance(part, float) else str(part) for part in value)
    return str(value)


@dataclass(frozen=True, eq=False)
class SweepTable:
    """`table` has a row for each combination of the `varied` keys and each phase."""

    table: pd.DataFrame
    varied: tuple[str, ...]
    baseline: str | None = None  # set if the values are differences from other cells

    def versus(self, **baseline: Any) -> Self:
        """Subtract from each cell the one that has other values for some keys.

        Parameters
        ----------
        **baseline
            A value for one or more of the keys that were varied.

        Returns
        -------
        Sweep
            The differences, with their standard errors.

        Examples
        --------
        >>> sweep = sl.CCM().sweep("reversal", {"social_rate": [0, 0.01]}, runs=10)
        >>> benefit = sweep.versus(social_rate=0)
        """
        if self.baseline or not baseline:
            raise InputError("versus: give one baseline, once, as in versus(social_rate=0).")
        is_base = np.ones(len(self.table), dtype=bool)
        for key, value in baseline.items():
            matches = self.table[self._key(key)] == label(value)
            if not matches.any():
                raise unknown("value", label(value), self.table[key].unique(), key)
            is_base &= matches
        if is_base.all():
            raise InputError("versus: the sweep has no other cells to compare with the baseline.")
        keys = [key for key in (*self.varied, "phase") if key not in baseline]
        others = self.table[~is_base].reset_index(drop=True)
        base = others[keys].merge(self.table[is_base], on=keys, how="left")
        table = others[[*self.varied, "phase", "runs"]].copy()
        for name in self._measures():
            table[name] = others[name] - base[name]
            table[f"{name}_se"] = np.hypot(others[f"{name}_se"], base[f"{name}_se"])
        if "censored" in others:
            table["censored"] = others["censored"] + base["censored"]
        described = ", ".join(f"{key} = {label(value)}" for key, value in baseline.items())
        return type(self)(table, self.varied, described)

    def _check_axes(self, x: str, y: str, value: str) -> None:
        if value not in self._measures():
            raise unknown("value", value, self._measures())
        if self._key(x) == self._key(y):
            raise InputError("plot: x and y must be different keys.")

    def _key(self, key: str) -> str:
        if key not in self.varied:
            raise unknown("varied key", key, self.varied)
        return key

    def _measures(self) -> list[str]:
        return [name for name in self.table if f"{name}_se" in self.table]


def run_sweep(
    parameters: Parameters,
    design: str | Path | Design | Callable[..., Design],
    vary: Mapping[str, Iterable[Any]],
    runs: int,
    seed: int | None,
    threads: int | None,
) -> pd.DataFrame:
    cells = _grid(vary)
    jobs = [_cell(parameters, design, cell) for cell in cells]  # any refusal comes before any work
    streams = np.random.SeedSequence(seed).spawn(len(cells))
    rows: list[pd.DataFrame] = []
    with progress_bar("Sweeping") as update:
        for cell, (agents, task), stream in zip(cells, jobs, streams, strict=True):
            update(completed=len(rows), total=len(cells))
            _, phases = summarise(agents, task, runs, task.rounds, stream, threads)
            labels = {key: label(value) for key, value in cell.items()}
            rows.append(pd.DataFrame(labels, index=phases.index).join(phases))
    return pd.concat(rows, ignore_index=True)


def _cell(
    base: Parameters, design: str | Path | Design | Callable[..., Design], cell: Mapping[str, Any]
) -> tuple[Parameters, Design]:
    own = {key: value for key, value in cell.items() if key in Parameters.model_fields}
    rest = {key: value for key, value in cell.items() if key not in own}
    make = design if callable(design) else designs.load(design).replace
    valid = [*Parameters.model_fields, *Design.model_fields, *signature(make).parameters]
    for key in rest:
        if key not in valid:
            raise unknown("key", key, valid, "vary")
    parameters, task = Parameters.parse(base.model_dump() | own, "CCM"), make(**rest)
    parameters.traits(task.schedule(1, np.random.default_rng(0)))
    return parameters, task


def _grid(vary: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not isinstance(vary, Mapping) or not vary:
        raise InputError("vary: give keys and their values, as in {'social_rate': [0, 0.01]}.")
    levels = []
    for key, given in vary.items():
        values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else []
        if not values or len({label(value) for value in values}) < len(values):
            raise InputError(f"vary: {key} needs a list of distinct values, not {given!r}.")
        levels.append(values)
    return [dict(zip(vary, values, strict=True)) for values in product(*levels)]
