"""A fit as users hold it, which can also draw and save itself."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from sociallearn.report.fit_folder import save
from sociallearn.results.fit import FittedModel

if TYPE_CHECKING:
    from sociallearn.report.style import Figure


class Fit(FittedModel):
    def plot(self, x: str | None = None) -> Figure:
        from sociallearn.report.fit_figure import fit_figure  # Matplotlib is slow to import

        return fit_figure(self, x)

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        save(self, folder, overwrite)
