"""Opening, comparing and exporting fits."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.api.fit import Fit
from sociallearn.api.model import public_fit
from sociallearn.results.comparison import compare_fits
from sociallearn.results.export import export_table
from sociallearn.results.saving import load_fit
from sociallearn.results.summary import describe
from sociallearn.studies.performance import tails
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, wrong_kind

Fits = Mapping[str, Fit | str | Path] | Sequence[Fit | str | Path]


def load(folder: str | Path) -> Fit:
    """Open a saved fit.

    Parameters
    ----------
    folder : str or Path
        Its folder, or its fit.nc. Any rule of your own must be registered first.

    Returns
    -------
    Fit

    Examples
    --------
    >>> fit.save("saved")
    >>> fit = sl.load("saved")
    """
    return public_fit(load_fit(folder))


def as_fit(fit: Fit | str | Path) -> Fit:
    if not isinstance(fit, Fit | str | Path):
        raise wrong_kind("fit", "a Fit or its folder", fit)
    return fit if isinstance(fit, Fit) else load(fit)


def compare(fits: Fits, folds: int = 0, *, seed: int = 1, progress: bool = True) -> pd.DataFrame:
    """Rank fits of the same choices by how well they predict.

    Parameters
    ----------
    fits : dict or list
        Two or more fits or their folders, by name or in a list.
    folds : int
        If given, each model is fitted so many more times, to score held-out individuals too.
    seed : int
        For dealing individuals to folds.
    progress : bool
        Whether to show it.

    Returns
    -------
    DataFrame
        A row for each score and fit, the best first. The score "loo" asks how well one more choice
        of a known individual is predicted, and "kfold" how well a new individual is. For `wins`,
        `frequency` and `protected_exceedance`, see `sl.compare_individuals`.

    Examples
    --------
    >>> alone = sl.EWA(social=[], default="1").fit(data, draws=100)
    >>> ranking = sl.compare({"social": fit, "alone": alone})
    """
    return compare_fits(named_fits(fits), folds, seed, progress)


def named_fits(fits: Fits) -> dict[str, Fit]:
    if isinstance(fits, Fit | str | Path):
        raise wrong_kind("fits", "a list or a dict of two or more fits", fits)
    if not isinstance(fits, Mapping):
        fits = {
            f"fit {n}" if isinstance(each, Fit) else str(each): each
            for n, each in enumerate(fits, 1)
        }
    if len(fits) < 2:
        raise InputError("Give at least two different fits to compare.")
    return {name: as_fit(each) for name, each in fits.items()}


def export(fit: Fit | str | Path, what: str) -> pd.DataFrame:
    """Give part of a fit as a plain table. Draws are laid out for R's posterior package.

    Parameters
    ----------
    fit : Fit, str or Path
        A fit, or its folder.
    what : str
        "draws" of the population, the thinned draws of varying "effects", a row for each of the
        "trials", or each choice's "loglik" in each thinned draw. For a manuscript there are also
        the main "estimates" as text, the "summary" and the "individuals".

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> sl.export(fit, "draws").to_csv("draws.csv", index=False)
    """
    return export_table(as_fit(fit), what)


def describe_draws(draws: Floats, interval: float = 0.89) -> dict[str, Any]:
    """Summarise the draws of a quantity of your own, as a fit summarises its estimates.

    Parameters
    ----------
    draws : array
        The first axis runs over draws.
    interval : float
        The probability in each interval.

    Returns
    -------
    dict
        "mean", "sd", the highest-density interval ("low", "high"), and the central one ("tail_low",
        "tail_high"), which is the same on any scale and so suits a test.

    Examples
    --------
    >>> draws = fit.predict_draws("social_weight", {"trial": [1, 20]})
    >>> ratio = sl.describe_draws(draws[:, 1] / draws[:, 0])
    """
    draws = np.asarray(draws, float)
    if not 0 < interval < 1:
        raise InputError(f"interval must lie between 0 and 1, as 0.89 does, not {interval!r}.")
    if not draws.ndim or len(draws) < 2:
        raise InputError("draws: give at least two.")
    return describe(draws, interval) | tails(draws, interval)
