"""The files of a fit's folder. Quick to import, so that a command can reserve it at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sociallearn.support.folders import check_replaceable, holds, reserved

# Each with the words by which it is told from a user's own file of that name.
FILES = {
    "fit.nc": "sociallearn_format",
    "summary.csv": "parameter,term,",
    "individuals.csv": "individual,parameter,",
    "report.html": "<title>A social-learning fit</title>",
}


@contextmanager
def reserve_for_fit(path: str | Path, overwrite: bool) -> Iterator[Path]:
    with reserved(path) as folder:
        check_replaceable(folder, FILES, lambda name: holds(folder / name, FILES[name]), overwrite)
        yield folder
