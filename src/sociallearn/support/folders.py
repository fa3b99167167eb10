"""A folder of results: one run writes to it at a time, and replaces only what a run wrote."""

import mmap
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sociallearn.support.errors import InputError
from sociallearn.support.files import DRAFT, already_exists, as_path, check_writable
from sociallearn.support.progress import say

_WORKING = ".sociallearn-"  # begins the names of files that a run keeps while it works
_LOCK = f"{_WORKING}lock"


class FolderInUse(InputError):
    """Another run holds the folder."""


@contextmanager
def reserved(path: str | Path) -> Iterator[Path]:
    """Hold a folder against other runs. The system lets go of it even if the process is killed.

    Parameters
    ----------
    path : str or Path
        It is made if need be. If another run holds it, InputError is raised.

    Returns
    -------
    context manager
        It gives the folder's Path.

    Examples
    --------
    >>> with sl.output.reserved("results") as folder:
    ...     sl.output.write_table(fit.summary(), folder / "summary.csv")
    """
    folder = as_path(path, "The folder")
    if folder.is_file():
        raise InputError(f"{folder} is a file, but the result is a folder. Choose another name.")
    new = not folder.exists()
    check_writable(folder)
    folder.mkdir(exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise FolderInUse(
            f"Another run is writing to {folder}. Wait for it, or choose another name."
        ) from None
    except NotImplementedError:  # some clusters' file systems have no locks
        say(f"{folder} cannot be locked. Make sure that no other run writes to it.")
    try:
        for draft in folder.glob(f"{DRAFT}{'[0-9a-f]' * 32}"):  # left by a run that was killed
            shutil.rmtree(draft, ignore_errors=True)
        yield folder
    finally:
        with suppress(OSError):  # Windows cannot remove an open file, and does so on release
            (folder / _LOCK).unlink()
        lock.release()
        if new:
            with suppress(OSError):
                folder.rmdir()  # only if nothing was written


def check_replaceable(
    folder: Path, patterns: Iterable[str], ours: Callable[[str], bool], overwrite: bool
) -> None:
    """Refuse to write to a folder if that would replace a user's files, or a result unasked.

    Parameters
    ----------
    folder : Path
        One that is reserved.
    patterns : list of str
        The names that will be written, with any wildcards.
    ours : function
        From a file's name to whether an earlier run of this kind wrote it.
    overwrite : bool
        Whether the folder may hold anything already.

    Examples
    --------
    >>> with sl.output.reserved("figures") as folder:
    ...     sl.output.check_replaceable(folder, ["*.png"], lambda name: False, overwrite=True)
    """
    found = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    at_stake = (path for path in found if path.is_dir() or path.stat().st_size)
    refuse_foreign([path for path in at_stake if not ours(path.name)])
    if not overwrite and any(not path.name.startswith(_WORKING) for path in folder.iterdir()):
        raise already_exists(folder)


def refuse_foreign(paths: Collection[Path]) -> None:
    """Raise InputError if any files are in the way that no earlier run wrote.

    Parameters
    ----------
    paths : list of Path
        Those files.

    Examples
    --------
    >>> sl.output.refuse_foreign(list(Path().glob("*-people.csv")))
    """
    for path in paths:
        raise InputError(
            f"{path} already exists and is not from an earlier run of this kind, so it will not "
            "be replaced. Move it, or choose another name for the result."
        )


def holds(path: Path, mark: str) -> bool:
    """Tell a file that a run wrote by some words in it.

    Parameters
    ----------
    path : Path
        It need not exist.
    mark : str
        The words.

    Returns
    -------
    bool

    Examples
    --------
    >>> earlier = sl.output.holds(Path("report.html"), "<title>Our study</title>")
    """
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(mark.encode()) >= 0
