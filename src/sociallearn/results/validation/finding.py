"""What one check found."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from sociallearn.results.rounding import rounded
from sociallearn.results.summary import describe
from sociallearn.support.arrays import Floats


class Row(NamedTuple):
    parameter: str
    mean: float
    low: float
    high: float
    verdict: str

    @classmethod
    def of(cls, parameter: str, draws: Floats, interval: float, verdict: str = "") -> Self:
        numbers = describe(draws, interval)
        mean, low, high = (float(numbers[name]) for name in ("mean", "low", "high"))
        return cls(parameter, mean, low, high, verdict)

    @classmethod
    def empty(cls, parameter: str, verdict: str) -> Self:
        return cls(parameter, np.nan, np.nan, np.nan, verdict)

    @property
    def estimate(self) -> str:
        if np.isnan(self.mean):
            return ""
        return "{mean} [{low}, {high}]".format(**rounded(pd.DataFrame([self])).iloc[0])


@dataclass(frozen=True, repr=False)
class Finding:
    """What one check of a fit found.

    Attributes
    ----------
    check : str
        Its name.
    passed : bool or None
        None if the check could not be made, or could not decide.
    lines : list of str
        The result in sentences, or the reason why there is none.
    table : DataFrame
        A row for each social estimate, with its mean, interval and verdict under the check.
    method : str
        A sentence for a paper's methods, or "" if the check could not be made.
    """

    check: str
    passed: bool | None
    lines: list[str]
    rows: list[Row]
    method: str = ""
    warns: bool = False  # whether its lines must come before anything else is said of the fit

    @classmethod
    def restored(cls, about: Mapping[str, Any]) -> Self:
        """From `asdict`, by way of JSON."""
        return cls(**{**about, "rows": [Row(*each) for each in about["rows"]]})

    @property
    def made(self) -> bool:
        return bool(self.method)

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, columns=Row._fields)

    def __repr__(self) -> str:
        return "\n".join(self.lines)


def not_made(check: str, reason: object, parameters: Iterable[str]) -> Finding:
    rows = [Row.empty(name, f"not possible: {reason}") for name in parameters]
    return Finding(check, None, [f"The {check} check could not be made. {reason}"], rows)


def side_by_side(own: Iterable[Row], finding: Finding) -> pd.DataFrame:
    """The fit's estimates and the check's, as text."""
    fitted = {row.parameter: row.estimate for row in own}
    return pd.DataFrame(
        [(row.parameter, fitted[row.parameter], row.estimate, row.verdict) for row in finding.rows],
        columns=["parameter", "fit", finding.check, "verdict"],
    )
