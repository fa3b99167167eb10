"""One self-contained HTML page, built block by block. All text is escaped."""

import base64
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader

from sociallearn.report.style import Figure
from sociallearn.support.files import write_text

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
    def __init__(self, title: str, cite: Iterable[str]) -> None:
        self._title = title
        self._citations = [CITATIONS[key] for key in cite]
        self._blocks: list[dict[str, Any]] = []

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def code(self, text: str) -> None:
        self._blocks.append({"kind": "code", "text": text})

    def verdict(self, lines: Iterable[str], good: bool) -> None:
        self._blocks.append({"kind": "verdict", "lines": list(lines), "good": good})

    def table(self, table: pd.DataFrame, caption: str = "") -> None:
        rows = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
        self._blocks.append({"kind": "table", "head": list(table), "rows": rows, "text": caption})

    def figure(self, figure: Figure, caption: str) -> None:
        encoded = base64.b64encode(figure.png()).decode()
        self._blocks.append({"kind": "figure", "png": encoded, "text": caption})

    def html(self) -> str:
        templates = Environment(loader=PackageLoader("sociallearn.report"), autoescape=True)
        return templates.get_template("page.html").render(
            title=self._title,
            blocks=self._blocks,
            citations=self._citations,
            version=version("sociallearn"),
        )

    def write(self, path: Path) -> None:
        write_text(self.html(), path)


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)
