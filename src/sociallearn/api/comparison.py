"""Comparing fits individual by individual."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from sociallearn.api.results import Fits, named_fits
from sociallearn.results.comparison import Compared, score_fits

if TYPE_CHECKING:
    from sociallearn.report.style import Figure


class Comparison(Compared):
    """What `sl.compare_individuals` returns. Printing it shows the ranking and the frequencies.

    Attributes
    ----------
    ranking : DataFrame
        As `sl.compare` gives it.
    scores : DataFrame
        Each individual's `elpd` under each model, whether that model `wins` them, and the
        `probability` that they follow it.
    frequencies : DataFrame
        Each model's `wins`, its `frequency` with an interval, and its `protected_exceedance`.
    """

    def plot(self) -> Figure:
        """Draw the models' frequencies beside each individual's scores.

        Returns
        -------
        Figure
            A Matplotlib figure.

        Examples
        --------
        >>> comparison.plot().savefig("models.pdf")  # doctest: +SKIP
        """
        from sociallearn.report.comparison import comparison_figure  # Matplotlib is slow to import

        return comparison_figure(self)


def compare_individuals(
    fits: Fits,
    folds: int = 0,
    *,
    by: str | None = None,
    seed: int = 1,
    progress: bool = True,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> Comparison:
    """Find which model predicts each individual best, and how common each model is.

    Parameters
    ----------
    fits : dict or list
        Two or more fits of the same choices, or their folders, by name or in a list.
    folds : int
        If given, each model is fitted so many more times, to score held-out individuals too.
    by : str, optional
        A column of conditions, each of which gets frequencies of its own.
    seed : int
        For dealing individuals to folds.
    progress : bool
        Whether to show it.
    out : str or Path, optional
        A folder for the tables, the figure and report.html.
    overwrite : bool
        Whether to replace an earlier comparison in `out`.

    Returns
    -------
    Comparison
        With the tables `ranking`, `scores` and `frequencies`, and `plot()`.

    Examples
    --------
    >>> alone = sl.EWA(social=[], default="1").fit(data, draws=100)
    >>> comparison = sl.compare_individuals({"social": fit, "alone": alone})
    """
    if out is not None:
        from sociallearn.report import comparison  # Matplotlib is slow to import
    with nullcontext() if out is None else comparison.reserve_for_comparison(out, overwrite) as to:
        compared = score_fits(named_fits(fits), folds, seed, progress, by)
        if to:
            comparison.write_comparison(compared, to)
    return Comparison(**vars(compared))
