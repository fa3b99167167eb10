"""Files that keep the types of their columns: Parquet, Feather, SPSS and Stata."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet

from sociallearn.data import limits
from sociallearn.data.formats.table import Table
from sociallearn.support.errors import InputError

CODES = "{}_code"  # the column that keeps the numbers behind a column's value labels


def read_parquet(path: Path, *_: object) -> Table:
    limits.refuse_above(limits.ROWS, pyarrow.parquet.read_metadata(path).num_rows, "rows")
    return Table.numbered(pd.read_parquet(path))


def read_feather(path: Path, *_: object) -> Table:
    return Table.numbered(pd.read_feather(path))


def read_spss(path: Path, *_: object) -> Table:
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f'Reading {path}, an SPSS file, needs an extra: pip install "sociallearn[spss]"'
        ) from None
    frame, about = pyreadstat.read_sav(str(path), dates_as_pandas_datetime=True)
    return Table.numbered(with_value_labels(frame, about.variable_value_labels))


def read_stata(path: Path, *_: object) -> Table:
    frame, named = (pd.read_stata(path, convert_categoricals=each) for each in (False, True))
    labels = {}
    for name in named.select_dtypes("category"):
        first = frame[name].dropna().drop_duplicates()
        pairs = zip(first, named[name][first.index], strict=True)
        labels[name] = {code: label for code, label in pairs if isinstance(label, str)}
    return Table.numbered(with_value_labels(frame, labels))


def with_value_labels(frame: pd.DataFrame, labels: Mapping[str, Mapping[Any, str]]) -> pd.DataFrame:
    """Labels replace numbers only where all have one: an age stays a number if 999 is "refused"."""
    for name, label_of in labels.items():
        codes = sorted(frame[name].dropna().unique())
        levels = [label_of.get(code) for code in codes]
        if codes and None not in levels and len(set(levels)) == len(levels):
            if CODES.format(name) not in frame:
                frame = frame.assign(**{CODES.format(name): frame[name]})
            frame = frame.assign(**{name: pd.Categorical(frame[name].map(label_of), levels)})
    return frame
