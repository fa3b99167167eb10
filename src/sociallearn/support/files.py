"""Writing results: whole or not at all, and never over earlier ones unasked."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from sociallearn.support.errors import InputError, spelt, wrong_kind

DRAFT = ".writing-"
_FORMULA = re.compile(r"^(?=[=+\-@\t\r])(?![+-]?[\d.]+(?:[eE][+-]?\d+)?$)")
_TABLE_ENDINGS = (".csv", ".csv.gz", ".parquet")


def as_path(path: object, argument: str) -> Path:
    """Check that an argument is a path.

    Parameters
    ----------
    path : object
        What the user gave. Anything but text or a path raises InputError.
    argument : str
        What the error calls it.

    Returns
    -------
    Path

    Examples
    --------
    >>> path = sl.output.as_path("choices.csv", "out")
    """
    if not isinstance(path, str | os.PathLike):
        raise wrong_kind(argument, "a path", path)
    return Path(path)


def already_exists(path: Path) -> InputError:
    advice = f"Choose another name, or pass {spelt('overwrite', True)}."
    return InputError(f"{path} already exists. {advice}")


def check_writable(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path if path.is_dir() else path.parent, os.W_OK):
        raise InputError(f"You have no permission to write {path}.")


def claim_table(path: str | Path, overwrite: bool) -> Path:
    """Check, before any long work, that a table may be written.

    Parameters
    ----------
    path : str or Path
        It must end in .csv, .csv.gz or .parquet.
    overwrite : bool
        Whether a file there may be replaced.

    Returns
    -------
    Path

    Examples
    --------
    >>> path = sl.output.claim_table("results.csv", overwrite=False)
    """
    return claim_file(as_path(path, "The table's name"), _TABLE_ENDINGS, overwrite)


def claim_file(path: str | Path, endings: tuple[str, ...], overwrite: bool) -> Path:
    """Check, before any long work, that a file of any kind may be written.

    Parameters
    ----------
    path : str or Path
        Its name.
    endings : tuple of str
        Those that it may have, in lower case.
    overwrite : bool
        Whether a file there may be replaced.

    Returns
    -------
    Path

    Examples
    --------
    >>> path = sl.output.claim_file("figure.pdf", (".pdf", ".png"), overwrite=False)
    """
    path = as_path(path, "The file's name")
    if path.is_dir() or not str(path).lower().endswith(endings):
        raise InputError(f"{path} must be a file name ending in {', '.join(endings)}.")
    if path.exists() and not overwrite:
        raise already_exists(path)
    check_writable(path)
    return path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it becomes `path` only if the block finishes."""
    scratch = path.parent / f"{DRAFT}{uuid.uuid4().hex}"
    scratch.mkdir(parents=True)
    try:
        yield scratch / path.name
        (scratch / path.name).replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(text: str, path: Path) -> None:
    """Write text as UTF-8, whole or not at all.

    Parameters
    ----------
    text : str
        What to write.
    path : Path
        Any file there is replaced.

    Examples
    --------
    >>> sl.output.write_text(str(fit), Path("fit.txt"))
    """
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write CSV or Parquet, whole or not at all.

    Parameters
    ----------
    table : DataFrame
        Its index is left out. In CSV, text that a spreadsheet would run gains a leading `'`.
    path : Path
        Its ending settles the format. Any file there is replaced.

    Examples
    --------
    >>> sl.output.write_table(fit.summary(), Path("summary.csv"))
    """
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
