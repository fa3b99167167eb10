"""The result of running a model over a grid of settings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sociallearn.support.errors import InputError, unknown

if TYPE_CHECKING:
    from sociallearn.report.style import Figure


def label(value: Any) -> Any:
    """A setting as one cell of a table: a list such as [0.8, 0.2] becomes "0.8, 0.2"."""
    if np.isscalar(value):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(f"{part:.10g}" if isinstance(part, float) else str(part) for part in value)
    return str(value)


@dataclass(frozen=True, eq=False)
class Sweep:
    """`table` has a row for each combination of the `varied` keys and each phase."""

    table: pd.DataFrame
    varied: tuple[str, ...]
    baseline: str | None = None  # set if the values are differences from other cells

    def versus(self, **baseline: Any) -> "Sweep":
        """Each cell minus the one that has these values instead, as in `versus(social_rate=0)`."""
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
        return Sweep(table, self.varied, described)

    def plot(self, x: str, y: str, value: str = "share_correct") -> "Figure":
        """A heat map, with a column of panels for each phase and a row for the other settings."""
        from sociallearn.report.heat_map import heat_maps

        if value not in self._measures():
            raise unknown("value", value, self._measures())
        if self._key(x) == self._key(y):
            raise InputError("plot: x and y must be different keys.")
        table = self.table.dropna(subset=value)
        rest = [key for key in self.varied if key not in (x, y)]
        title = f"{value} minus that at {self.baseline}" if self.baseline else value
        return heat_maps(table, x, y, value, rest, "phase", title, signed=bool(self.baseline))

    def _key(self, key: str) -> str:
        if key not in self.varied:
            raise unknown("varied key", key, self.varied)
        return key

    def _measures(self) -> list[str]:
        return [name for name in self.table if f"{name}_se" in self.table]
