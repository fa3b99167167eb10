"""A small study from end to end."""

from functools import partial
from pathlib import Path

import pandas as pd

from sociallearn.api.fit import Fit
from sociallearn.api.model import public_fit
from sociallearn.report.fit_folder import write_results
from sociallearn.results.folder import FILES
from sociallearn.results.saving import write_draws
from sociallearn.studies.demo import TABLES, is_of_the_demo, run_demo
from sociallearn.support.files import write_table
from sociallearn.support.folders import check_replaceable, reserved


def demo(
    out: str | Path | None = None, *, seed: int = 1, overwrite: bool = False
) -> tuple[Fit, pd.DataFrame]:
    """Simulate five sessions of the farming game, fit them, and set the truth beside the estimates.

    Parameters
    ----------
    out : str or Path, optional
        A folder for the data, the fit and its report.
    seed : int
        For the simulation and the fit.
    overwrite : bool
        Whether to replace an earlier demo in `out`.

    Returns
    -------
    fit : Fit
    recovery : DataFrame
        The true value, the estimate and the interval of each typical value and SD.

    Examples
    --------
    >>> fit, recovery = sl.demo()  # doctest: +SKIP
    """
    if out is None:
        fit, *tables = run_demo(seed)
    else:
        with reserved(out) as folder:
            check_replaceable(folder, [*FILES, *TABLES], partial(is_of_the_demo, folder), overwrite)
            fit, *tables = run_demo(seed)
            write_draws(fit, folder)
            for table, name in zip(tables, TABLES, strict=True):
                write_table(table, folder / name)
            write_results(fit, folder)
    return public_fit(fit), tables[0]
