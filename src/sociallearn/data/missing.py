"""The key `missing`: codes for "not known" become blanks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sociallearn.data.cells import to_labels, to_numbers
from sociallearn.data.labels import find
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec


def without_codes(sheet: Sheet, spec: DataSpec, option_columns: Sequence[str] = ()) -> Sheet:
    """A plain list of codes spares the columns that say who, when and which option."""
    if isinstance(spec.missing, dict):
        codes = spec.missing
    elif spec.missing:
        spared = {*spec.label_columns, *option_columns}
        codes = {name: spec.missing for name in sheet.columns if name not in spared}
    else:
        return sheet
    return sheet.adding({name: _blanked(sheet, name, each) for name, each in codes.items()})


def _blanked(sheet: Sheet, column: str, codes: Sequence[str]) -> pd.Series:
    cells = sheet[column]
    numbers = pd.to_numeric(pd.Series(codes), errors="coerce").dropna().to_numpy()
    if cells.dtype.kind in "bM":
        return cells
    if cells.dtype.kind in "iuf":
        coded = np.isin(cells, numbers.astype(cells.dtype if cells.dtype.kind == "f" else float))
    else:
        labels = to_labels(cells)
        written = labels.categories.to_series(index=range(len(labels.categories)))
        values, _ = to_numbers(written, sheet.decimal, sheet.semicolons)  # 999,0 is 999 too
        among = (find(labels.categories, sorted(set(codes)), True) >= 0) | np.isin(values, numbers)
        coded = np.append(among, False)[labels.codes]
    return cells.mask(coded) if coded.any() else cells
