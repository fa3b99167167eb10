"""One self-contained HTML page, built block by block. All text is escaped."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader

from sociallearn.regression.parameters import Parameter
from sociallearn.report.meanings import COLUMNS, TERMS
from sociallearn.report.reflow import reflow
from sociallearn.report.style import Figure
from sociallearn.results.rounding import as_text
from sociallearn.support import citations
from sociallearn.support.files import write_text
from sociallearn.support.version import __version__

_WORKS = {
    "deffner2020": citations.DEFFNER_2020,
    "gildea2025": citations.GILDEA_2025,
    "loo": citations.LOO,
}
FITTING = (citations.HMC, citations.R_HAT)

_LONGEST_WORD, _PROSE = 24, 16  # in letters: a longer word may break, and prose gets this width
_LETTER, _CELL_PADDING = 0.56, 1.0  # in rem
_NUMBER = re.compile(r"[-−+]?\d")
_TERM_COLUMNS = ("parameter", "term", "term2", "quantity", "test")


class Page:
    """One self-contained HTML page, built block by block. All text is escaped.

    Parameters
    ----------
    title : str
        Of the page.
    cite : list of str
        The references to list at its end. `FITTING` holds those for the sampler, and "loo",
        "deffner2020" and "gildea2025" stand for their full references.

    Examples
    --------
    >>> page = sl.report.Page("Our study", cite=sl.report.FITTING)
    """

    def __init__(self, title: str, cite: Iterable[str]) -> None:
        self._title = title
        self._citations: dict[str, None] = {}
        self.cite(cite)
        self._parameters: dict[str, str] = {}
        self._explained: set[tuple[str, str]] = set()
        self._blocks: list[dict[str, Any]] = []

    def explain(self, parameters: Iterable[Parameter]) -> None:
        """Have parameters explained under the first table that names each of them.

        Parameters
        ----------
        parameters : list of Parameter
            Those with a `meaning`, as a rule lists them.

        Examples
        --------
        >>> page.explain([sl.rules.SOCIAL_WEIGHT])
        """
        self._parameters |= {each.name: each.meaning for each in parameters if each.meaning}

    def cite(self, references: Iterable[str]) -> None:
        """Add to the references at the end of the page.

        Parameters
        ----------
        references : list of str
            As for the page's `cite`.

        Examples
        --------
        >>> page.cite(sl.methods(fit).references)
        """
        self._citations |= dict.fromkeys(_WORKS.get(each, each) for each in references)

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

    def table(
        self, table: pd.DataFrame, caption: str = "", meanings: Mapping[str, str] | None = None
    ) -> None:
        """Add a table. On a screen too narrow for it, each row becomes a card.

        Parameters
        ----------
        table : DataFrame
            Its index is left out, and its numbers are rounded.
        caption : str
            What it shows.
        meanings : dict, optional
            A few words for each column, shown where it first appears. The columns of a
            fit's tables have them already.

        Examples
        --------
        >>> page.table(fit.summary(), "Every estimate.")
        """
        rows = [[as_text(value) for value in row] for row in table.itertuples(index=False)]
        head = [str(name) for name in table]
        columns = [[name, *(row[n] for row in rows)] for n, name in enumerate(head)]
        widths = [_letters_needed(each) for each in columns]
        self._blocks.append(
            {
                "kind": "table",
                "head": head,
                "rows": rows,
                "text": caption,
                "widths": widths,
                "numeric": [all(map(_NUMBER.match, filter(None, each[1:]))) for each in columns],
                "rem": math.ceil(sum(_LETTER * each + _CELL_PADDING for each in widths)),
                "meanings": self._new_meanings(columns, {**COLUMNS, **(meanings or {})}),
            }
        )

    def figure(self, figure: Figure, caption: str) -> None:
        """Add a figure.

        Parameters
        ----------
        figure : Figure
            Its panels stand side by side on a wide screen, and under each other on a phone.
        caption : str
            What it shows.

        Examples
        --------
        >>> page.figure(fit.plot(), "Typical values.")
        """
        parts = reflow(figure, f"block {len(self._blocks)}")
        self._blocks.append({"kind": "figure", "parts": parts, "text": caption})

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

    def _new_meanings(
        self, columns: Sequence[Sequence[str]], of_columns: Mapping[str, str]
    ) -> list[tuple[str, str]]:
        """For the heads, parameters and stock terms that no earlier table had."""
        found = [(head, of_columns.get(head, "")) for head, *_ in columns]
        every = "\n".join(cell for column in columns for cell in dict.fromkeys(column))
        terms = "\n".join(cell for each in columns if each[0] in _TERM_COLUMNS for cell in each)
        for text, words in ((every, self._parameters), (terms, TERMS)):
            found += [
                each for each in words.items() if re.search(rf"\b{re.escape(each[0])}(?!\w)", text)
            ]
        new = [each for each in dict.fromkeys(found) if each[1] and each not in self._explained]
        self._explained.update(new)
        return new


def _letters_needed(column: Sequence[str]) -> int:
    """The narrowest that a column, with its head first, can be and still be read."""
    words = max((len(word) for cell in column for word in cell.split()), default=1)
    cells = max(map(len, column[1:]), default=1)
    return max(min(words, _LONGEST_WORD), cells if cells <= _LONGEST_WORD else _PROSE)
