"""All that is known of a file while it is read, for the checks that need its rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sociallearn.data.choices import Choices
from sociallearn.data.grouping import codes_of
from sociallearn.data.names import topic
from sociallearn.data.seen.build import Seen
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec
from sociallearn.data.trials import Trials
from sociallearn.data.wording import quoted
from sociallearn.support.arrays import Ints


@dataclass(frozen=True, eq=False)
class Reading:
    whole: Sheet  # in the order of the file, before keep_rows
    trials: Trials
    seen: Seen
    choices: Choices  # row for row with `trials`: those who only demonstrate are still there

    @property
    def spec(self) -> DataSpec:
        return self.trials.spec

    def at(self, index: int | np.integer) -> str:
        return row_of(self.choices, index)

    def cell(self, index: int | np.integer, *columns: str) -> str:
        """Only for columns that the study uses, since doubts are stored."""
        return quoted(" ".join(str(self.trials.sheet[name].iloc[index]) for name in columns))

    def columns_about(self, topics: set[str]) -> list[str]:
        return [name for name in self.trials.sheet.columns if topic(name) in topics]

    def codes(self, column: str, *others: str) -> Ints:
        """A number for each value of a column, and -1 for a blank; or for each combination."""
        if others:
            return codes_of(*map(self.codes, (column, *others)))
        cells = self.choices.table[column]
        labelled = isinstance(cells.dtype, pd.CategoricalDtype)
        return np.asarray(cells.cat.codes if labelled else pd.factorize(cells)[0], dtype=np.int64)


def row_of(choices: Choices, index: int | np.integer) -> str:
    return f"{choices.place(index)} ({quoted(choices.table['individual'].iloc[index])})"


def first_in_file(choices: Choices, rows: Ints) -> int:
    return int(rows[np.argmin(choices.source_row[rows])])
