"""The cells of one column as text, labels or numbers."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sociallearn.support.arrays import Floats

TEXT = pd.StringDtype("pyarrow")
_BLANKS = ["", "NA", "NaN", "nan", "N/A", "n/a", "#N/A"]
_GUARDED = r"^'([=+\-@])"  # how our own files keep spreadsheets from running text
_WHOLE = r"^(-?\d+)\.0$"
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_SPACES = " \u00a0\u202f'’"


class BadCell(NamedTuple):
    """A cell that cannot be read. The sheet adds its row and column."""

    row: int
    problem: str


def label_of(value: object) -> str:
    """The label that a setting names; 1, 1.0 and "1" are the same."""
    return re.sub(_WHOLE, r"\1", unicodedata.normalize("NFC", str(value).strip()))


def as_text(cells: Any) -> pd.Series:
    return pd.Series(pd.arrays.ArrowStringArray(pc.cast(cells, pa.large_string())))


def normalised(text: Any, form: Literal["NFC", "NFKC"]) -> Any:
    """Arrow's own utf8_normalize, before version 26, splits ü in two when asked to compose it."""
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    composed = [each and unicodedata.normalize(form, each) for each in text.to_pylist()]
    return pa.array(composed, text.type)


def tidy(cells: pd.Series) -> pd.Series:
    """Numbers, times and categories as they are; anything else as trimmed text, or missing."""
    if isinstance(cells.dtype, pd.CategoricalDtype) or cells.dtype.kind == "M":
        return cells
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds()
    if cells.dtype.kind in "biuf":
        if isinstance(cells.dtype, np.dtype):
            return cells
        if not cells.hasnans:
            return cells.astype(cells.dtype.numpy_dtype)
        if cells.dtype.kind == "f" or not (cells.abs() > 2**53).any():
            return cells.astype("float64")
    if cells.dtype == object and pd.api.types.infer_dtype(cells) not in ("string", "empty"):
        cells = cells.map(_joined, na_action="ignore")
    return as_text(_trimmed(pa.array(cells.astype(TEXT))))


def tidy_names(names: Sequence[object]) -> list[str]:
    composed = (unicodedata.normalize("NFC", str(name).strip()) for name in names)
    return [re.sub(_GUARDED, r"\1", name) for name in composed]


def _joined(cell: Any) -> str:
    return ";".join(map(str, cell)) if pd.api.types.is_list_like(cell) else str(cell)


def _trimmed(text: Any) -> Any:
    text = pc.utf8_trim_whitespace(text)
    if pc.any(pc.starts_with(text, "'")).as_py():
        text = pc.replace_substring_regex(text, _GUARDED, r"\1")
    return pc.if_else(pc.is_in(text, pa.array(_BLANKS, text.type)), None, text)


def to_labels(cells: pd.Series, keep_order: bool = False) -> pd.Categorical:
    """Labels in numeric order if all are numbers, else in the order of their characters."""
    declared = keep_order and isinstance(cells.dtype, pd.CategoricalDtype)
    codes, values = pd.factorize(cells, sort=declared)
    text = _trimmed(pa.array(pd.Series(np.asarray(values)).astype(TEXT)))
    text = normalised(pc.replace_substring_regex(text, _WHOLE, r"\1"), "NFC")
    levels = pc.unique(text).drop_null()
    if not declared:
        levels = levels.sort()
        if pc.all(pc.match_substring_regex(levels, _PLAIN)).as_py():
            levels = levels.take(pc.sort_indices(pc.cast(levels, pa.float64())))
    recoded = np.append(pc.index_in(text, levels).fill_null(-1).to_numpy(), -1)
    return from_codes(recoded[codes], levels.to_pandas())


def from_codes(codes: Any, levels: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=str), validate=False)


def to_numbers(
    cells: pd.Series, decimal: str | None, semicolons: bool
) -> tuple[Floats, BadCell | None]:
    """The cells as numbers, NaN where blank or unreadable, and the first that is unreadable."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(dtype=np.float64), None
    text = pa.array((cells if cells.dtype == TEXT else pd.Series(to_labels(cells))).astype(TEXT))
    # With semicolons between cells, 1.234 may well be a thousand and more.
    if decimal != "," and not (semicolons and pc.any(pc.match_substring(text, ".")).as_py()):
        try:
            pc.cast(text[:100], pa.float64())  # fails fast on a column of words
            return _floats(text), None
        except pa.ArrowInvalid:
            pass
    codes, values = pd.factorize(as_text(text))
    readings = [np.append(_written(pa.array(values), mark), np.nan) for mark in decimal or ".,"]
    best = min(readings, key=lambda reading: int(np.isnan(reading).sum()))
    failed = np.isnan(best[:-1])
    problem = "is not a number."
    if not failed.any():
        failed = (readings[0] != readings[-1])[:-1] & ~np.isnan(readings)[:, :-1].any()
        problem = 'could hold decimals or thousands. Set decimal = "." or "," in [data].'
    if not failed.any():
        return best[codes], None
    best[:-1][failed] = np.nan
    first = int(np.argmax(failed))
    return best[codes], BadCell(int(np.argmax(codes == first)), f"{values[first]!r:.60} {problem}")


def _written(text: Any, mark: str) -> Floats:
    """Numbers as people write them, with `mark` before the decimals."""
    between = f"[{_SPACES}{',' if mark == '.' else '.'}]"
    text = pc.replace_substring(pc.utf8_lower(text), "−", "-")
    text = pc.replace_substring_regex(text, "^true$", "1")
    text = pc.replace_substring_regex(text, "^false$", "0")
    whole = rf"(\d+|[1-9]\d{{0,2}}({between}\d{{3}})+)"
    valid = pc.match_substring_regex(
        text, rf"^[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?$"
    )
    text = pc.replace_substring_regex(pc.if_else(valid, text, None), between, "")
    return _floats(pc.replace_substring(text, mark, "."))


def _floats(text: Any) -> Floats:
    return np.asarray(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False))
