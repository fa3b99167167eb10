"""What every format's reader takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sociallearn.data.cells import TEXT
from sociallearn.data.spec import FileSpec
from sociallearn.support.arrays import Ints


@dataclass(frozen=True, eq=False)
class Table:
    cells: Any  # a DataFrame, or an Arrow table of text, which is far quicker to stack
    rows: Ints  # the number by which messages call each row
    mark: str = ""  # between the cells of a text file
    parts: tuple[tuple[int, str], ...] = ()  # as in `Sheet`
    added: str = ""  # a column that is not from the file, and so fills no empty row

    @classmethod
    def numbered(cls, frame: pd.DataFrame, first: int = 1) -> "Table":
        return cls(frame, np.arange(len(frame)) + first)

    @property
    def names(self) -> list[Any]:
        arrow = isinstance(self.cells, pa.Table)
        return list(self.cells.column_names if arrow else self.cells.columns)

    def frame(self) -> pd.DataFrame:
        if not isinstance(self.cells, pa.Table):
            return self.cells
        numbered = self.cells.rename_columns([str(n) for n in range(self.cells.num_columns)])
        return numbered.to_pandas(types_mapper=lambda _: TEXT).set_axis(self.names, axis=1)


# Its last argument holds likely column names, folded, which tell a header from a title.
Format = Callable[[Path, FileSpec, set[str]], Table]
