"""The files of a fit's folder. Quick to import, so that a command can reserve it at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sociallearn.support.folders import check_replaceable, holds, reserved

# Each with the words by which it is told from a user's own file of that name.
CHECKPOINT = ".sociallearn-checkpoint.npz"
FILES = {
    "fit.nc": "sociallearn_format",
    "summary.csv": "parameter,term,",
    "individuals.csv": "individual,parameter,",
    "report.html": "<li>sociallearn ",
}


def is_of_a_fit(folder: Path, name: str) -> bool:
    """A table counts only beside a fit, since a user may have written one just like it."""
    marked = {each for each, mark in FILES.items() if holds(folder / each, mark)}
    if "report.html" in marked and len(marked) > 1:
        marked.add("fit.nc")  # even if it is damaged past recognition
    return {name, "fit.nc"} <= marked


@contextmanager
def reserve_for_fit(path: str | Path, overwrite: bool) -> Iterator[Path]:
    with reserved(path) as folder:
        check_replaceable(folder, FILES, partial(is_of_a_fit, folder), overwrite)
        yield folder


def may_replace(path: Path, overwrite: bool) -> bool:
    """A run that left a checkpoint may be gone on with unasked."""
    return overwrite or (path / CHECKPOINT).exists()


def claim_fit(folder: str | Path, overwrite: bool = False) -> None:
    """Check, before any long work, that a fit may be saved or gone on with in a folder.

    Parameters
    ----------
    folder : str or Path
        As `out` of `EWA.fit`.
    overwrite : bool
        Whether an earlier fit there may be replaced.

    Examples
    --------
    >>> sl.output.claim_fit("next-run")
    """
    with reserve_for_fit(folder, may_replace(Path(folder), overwrite)):
        pass
