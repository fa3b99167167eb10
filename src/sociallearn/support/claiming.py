"""Claiming a file of any kind before the work that fills it."""

from pathlib import Path

from sociallearn.support.errors import InputError
from sociallearn.support.files import already_exists, as_path, check_writable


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
