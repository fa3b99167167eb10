"""R's .rds and .rda files, which hold data frames or lists of vectors."""

import warnings
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.formats.table import Table
from sociallearn.data.spec import FileSpec
from sociallearn.data.wording import listed
from sociallearn.support.errors import InputError, unknown

_SECONDS = {"secs": 1, "mins": 60, "hours": 3_600, "days": 86_400, "weeks": 604_800}
_CLASSES = {
    "Date": lambda days, _: pd.to_datetime(_filled(days), unit="D"),
    "POSIXct": lambda seconds, _: pd.to_datetime(_filled(seconds), unit="s").round("us"),
    "difftime": lambda length, about: _filled(length) * _SECONDS[str(about["units"][0])],
}


def read_r(path: Path, spec: FileSpec, _: set[str]) -> Table:
    import rdata  # it loads xarray, which no other format needs

    classes: Any = {**rdata.conversion.DEFAULT_CLASS_MAP, **_CLASSES}
    with warnings.catch_warnings(action="ignore"):  # of each class it passes over, such as tbl_df
        content = rdata.read_rds(path, constructor_dict=classes, default_encoding=spec.encoding)
    if path.suffix.lower() != ".rds" or _holds_frames(content):
        content = _chosen(path, content, spec.sheet)
    if _holds_frames(content):
        content = _chosen(path, content, None)
    if isinstance(content, pd.DataFrame):
        frame = content.rename(columns=str)
        if frame.index.dtype.kind not in "iu" and not frame.index.astype(str).str.isdigit().all():
            frame.insert(0, "", frame.index)  # the row names, as in a CSV file from R
        return Table.numbered(frame.reset_index(drop=True))
    if isinstance(content, Mapping) and (columns := _columns(content)):
        return Table.numbered(pd.DataFrame(columns))
    if getattr(content, "ndim", 0) == 2 and hasattr(content, "to_pandas"):  # a matrix with names
        return Table.numbered(content.to_pandas().rename(columns=str).reset_index(drop=True))
    raise InputError(f"{path} holds neither a data frame nor a list of equally long vectors.")


def _filled(values: Any) -> Any:
    return np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan)


def _holds_frames(content: Any) -> bool:
    return isinstance(content, Mapping) and any(
        isinstance(each, pd.DataFrame) for each in content.values()
    )


def _chosen(path: Path, objects: Any, name: str | None) -> Any:
    if not isinstance(objects, Mapping):  # saved by saveRDS, under another ending
        return objects
    if name is not None and name not in objects:
        raise unknown("object", name, objects, str(path))
    if name is None and len(objects) != 1:
        raise InputError(
            f"{path} holds {len(objects)} objects: {listed(list(map(str, objects)), 20)}. "
            "Name one with sheet in [data]."
        )
    return objects[name] if name is not None else next(iter(objects.values()))


def _columns(content: Mapping[str, Any]) -> dict[str, Any]:
    """A list as it is given to Stan: vectors with a value for each row, or for each individual."""
    vectors: dict[str, pd.Series] = {}
    for name, values in content.items():
        if getattr(values, "ndim", 0) == 1:
            vectors[str(name)] = pd.Series(values)
        elif getattr(values, "ndim", 0) == 2:
            for number, column in enumerate(np.ma.asarray(values).T, 1):
                vectors.setdefault(f"{name}{number}", pd.Series(column))
    rows = max(map(len, vectors.values()), default=0)
    columns = {name: cells for name, cells in vectors.items() if len(cells) == rows > 1}
    indices = {
        name: int(cells.max())
        for name, cells in columns.items()
        if cells.dtype.kind in "iuf"
        and 1 < cells.max() < rows
        and np.array_equal(np.unique(cells), np.arange(1, cells.max() + 1))
    }
    sizes = Counter(indices.values())
    by_size = {size: name for name, size in indices.items() if sizes[size] == 1}
    for name, cells in vectors.items():
        if len(cells) in by_size:
            index = columns[by_size[len(cells)]].to_numpy(np.int64) - 1
            columns[name] = cells.iloc[index].reset_index(drop=True)
    return columns
