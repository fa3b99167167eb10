"""Writing results: whole or not at all, and never over earlier ones unasked."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from sociallearn.support.errors import InputError

_FORMULA = re.compile(r"^(?=[=+\-@\t\r])(?![+-]?[\d.]+(?:[eE][+-]?\d+)?$)")
_TABLE_ENDINGS = (".csv", ".csv.gz", ".parquet")


def claim(path: str | Path, overwrite: bool) -> Path:
    """Check, before any long work, that a result may be written at `path`."""
    path = Path(path)
    if not overwrite and (any(path.iterdir()) if path.is_dir() else path.exists()):
        raise InputError(f"{path} already exists. Choose another name, or pass --overwrite.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path if path.is_dir() else path.parent, os.W_OK):
        raise InputError(f"You have no permission to write {path}.")
    return path


def claim_folder(path: str | Path, overwrite: bool) -> Path:
    if Path(path).is_file():
        raise InputError(f"{path} is a file, but the result is a folder. Choose another name.")
    return claim(path, overwrite)


def claim_table(path: str | Path, overwrite: bool) -> Path:
    if Path(path).is_dir() or not str(path).lower().endswith(_TABLE_ENDINGS):
        raise InputError(f"{path} must be a file name ending in {', '.join(_TABLE_ENDINGS)}.")
    return claim(path, overwrite)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it becomes `path` only if the block finishes."""
    scratch = path.parent / f".writing-{uuid.uuid4().hex}"
    scratch.mkdir(parents=True)
    try:
        yield scratch / path.name
        (scratch / path.name).replace(path)
    finally:
        shutil.rmtree(scratch)


def write_text(text: str, path: Path) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write CSV or Parquet. In CSV, text that a spreadsheet would run gains a leading `'`."""
    with atomic(path) as draft:
        if path.suffix.lower() == ".parquet":
            table.to_parquet(draft, index=False)
        else:
            _inert(table).to_csv(draft, index=False)


def _inert(table: pd.DataFrame) -> pd.DataFrame:
    def quote(cell: object) -> object:
        return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell

    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        table[name] = table[name].astype("category").map(quote, na_action="ignore")
    return table.rename(columns=quote)
