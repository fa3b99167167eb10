"""One self-contained HTML page, built block by block. All text is escaped."""

import base64
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader

from sociallearn.report.style import Figure
from sociallearn.support.files import write_text
from sociallearn.support.version import __version__

CITATIONS = {
    "deffner2020": "Deffner, Kleinow & McElreath (2020). Dynamic social learning in temporally and "
    "spatially variable environments. R. Soc. Open Sci. 7:200734. doi:10.1098/rsos.200734",
    "gildea2025": "Gildea, Santos, Sanabria & Sasaki (2025). An associative account of collective "
    "learning. R. Soc. Open Sci. 12:241907. doi:10.1098/rsos.241907",
    "hmc": "Duane, Kennedy, Pendleton & Roweth (1987). Hybrid Monte Carlo. Phys. Lett. B 195(2). "
    "Between its steps, each individual's effects also make Metropolis-Hastings jumps.",
    "r_hat": "Vehtari et al. (2021). Rank-normalization, folding, and localization: an improved "
    "R-hat for assessing convergence of MCMC. Bayesian Anal. 16(2). doi:10.1214/20-BA1221",
    "loo": "Vehtari et al. (2017). Practical Bayesian model evaluation using leave-one-out "
    "cross-validation and WAIC. Stat. Comput. 27(5). doi:10.1007/s11222-016-9696-4",
}
FITTING = ("deffner2020", "hmc", "r_hat")


class Page:
    """One self-contained HTML page, built block by block. All text is escaped.

    Parameters
    ----------
    title : str
        Of the page.
    cite : list of str
        The works to cite at its end: `FITTING` for a fit, and any of "loo" and "gildea2025".

    Examples
    --------
    >>> page = sl.report.Page("Our study", cite=sl.report.FITTING)
    """

    def __init__(self, title: str, cite: Iterable[str]) -> None:
        self._title = title
        self._citations = [CITATIONS[key] for key in cite]
        self._blocks: list[dict[str, Any]] = []

    def heading(self, text: str) -> None:
        """Add a heading.

        Parameters
        ----------
        text : str
            Its words.

        Examples
        --------
        >>> page.heading("Estimates")
        """
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        """Add a paragraph.

        Parameters
        ----------
        text : str
            Its words.

        Examples
        --------
        >>> page.text("Everyone finished the task.")
        """
        self._blocks.append({"kind": "text", "text": text})

    def code(self, text: str) -> None:
        """Add text whose lines and spaces are kept.

        Parameters
        ----------
        text : str
            Such as a printed model.

        Examples
        --------
        >>> page.code(str(fit.model))
        """
        self._blocks.append({"kind": "code", "text": text})

    def verdict(self, lines: Iterable[str], good: bool) -> None:
        """Add a box that says whether the results can be trusted.

        Parameters
        ----------
        lines : list of str
            What it says.
        good : bool
            Whether it reassures or warns.

        Examples
        --------
        >>> page.verdict(fit.verdict.lines, fit.converged)
        """
        self._blocks.append({"kind": "verdict", "lines": list(lines), "good": good})

    def table(self, table: pd.DataFrame, caption: str = "") -> None:
        """Add a table.

        Parameters
        ----------
        table : DataFrame
            Its index is left out, and its numbers are rounded.
        caption : str
            What it shows.

        Examples
        --------
        >>> page.table(fit.summary(), "Every estimate.")
        """
        rows = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
        self._blocks.append({"kind": "table", "head": list(table), "rows": rows, "text": caption})

    def figure(self, figure: Figure, caption: str) -> None:
        """Add a figure.

        Parameters
        ----------
        figure : Figure
            It is embedded as an image.
        caption : str
            What it shows.

        Examples
        --------
        >>> page.figure(fit.plot(), "Typical values.")
        """
        encoded = base64.b64encode(figure.png()).decode()
        self._blocks.append({"kind": "figure", "png": encoded, "text": caption})

    def html(self) -> str:
        """Render the page.

        Returns
        -------
        str

        Examples
        --------
        >>> text = page.html()
        """
        templates = Environment(loader=PackageLoader("sociallearn.report"), autoescape=True)
        return templates.get_template("page.html").render(
            title=self._title,
            blocks=self._blocks,
            citations=self._citations,
            version=__version__,
        )

    def write(self, path: Path) -> None:
        """Write the page, whole or not at all.

        Parameters
        ----------
        path : Path
            Any file there is replaced.

        Examples
        --------
        >>> page.write(Path("study.html"))
        """
        write_text(self.html(), path)


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)
