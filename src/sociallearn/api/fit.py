"""A fit as users hold it, which can also draw and save itself."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from sociallearn.report.fit_folder import save
from sociallearn.results.export import arviz_tree
from sociallearn.results.fit import FittedModel
from sociallearn.results.printing import fit_html, fit_text

if TYPE_CHECKING:
    import xarray as xr

    from sociallearn.report.style import Figure


class Fit(FittedModel):
    """A fitted model, as `EWA.fit` and `sl.load` return it. Printing it shows the main estimates.

    Attributes
    ----------
    model : EWA
        The model, with its priors as they were used.
    data : Choices
        What it was fitted to.
    verdict : Verdict
        Whether the chains converged, in plain words. `converged` and `complete` are True or False.
    strangers : Finding or None
        The social estimates against those from strangers' choices. It has `passed`, `lines` and
        a `table`. It is None if the check was left out, or if nothing in the model is social.

    Examples
    --------
    >>> fit = sl.EWA(default="1").fit(data, draws=100)
    >>> table = fit.summary()
    """

    __repr__ = fit_text
    _repr_html_ = fit_html

    def plot(self, x: str | None = None) -> Figure:
        """Draw each parameter's typical value beside its individuals, or its curve over a
        covariate.

        Parameters
        ----------
        x : str, optional
            The covariate.

        Returns
        -------
        Figure
            A Matplotlib figure.

        Examples
        --------
        >>> fit.plot().savefig("estimates.pdf")
        """
        from sociallearn.report.fit_figure import fit_figure  # Matplotlib is slow to import

        return fit_figure(self, x)

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write the draws, the summaries and report.html to a folder.

        Parameters
        ----------
        folder : str or Path
            It is made if need be. `sl.load` opens it again.
        overwrite : bool
            Whether to replace an earlier fit there. Other files are never replaced.

        Examples
        --------
        >>> fit.save("run")
        """
        save(self, folder, overwrite)

    def to_arviz(self, log_likelihood: bool = False) -> xr.DataTree:
        """Give the draws in ArviZ's layout, under the names that `sl.export(fit, "draws")` uses.

        Parameters
        ----------
        log_likelihood : bool
            Whether to add that of each fitted choice. It needs the varying effects, so all groups
            are then thinned to the draws for which those were kept.

        Returns
        -------
        xarray.DataTree
            With the groups "posterior", "sample_stats" and, on request, "log_likelihood". Before
            ArviZ 1.0, pass it through `arviz.from_datatree`.

        Examples
        --------
        >>> tree = fit.to_arviz(log_likelihood=True)
        """
        return arviz_tree(self, log_likelihood)
