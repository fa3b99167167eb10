"""A table or a paragraph as a LaTeX or Word file."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from sociallearn.results.rounding import as_text, rounded
from sociallearn.support.errors import InputError
from sociallearn.support.files import atomic, write_text

ENDINGS = (".tex", ".docx")
_MOST_ROWS, _ROWS_ON_A_PAGE = 2000, 40
_LETTERS_ON_A_LINE = 72  # in the small type of a table


def _name_of(greek: str) -> str:
    return unicodedata.name(greek).split()[-1].lower().replace("lamda", "lambda")


_LATEX = str.maketrans(
    {each: rf"\{each}" for each in "&%$#_{}"}
    | {each: f"{{{each}}}" for each in "[*"}  # after \\ they would be read as its options
    | {"\\": r"\textbackslash{}", "~": r"$\sim$", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "−": "$-$", "±": r"$\pm$", "·": r"$\cdot$"}
    | {"≤": r"$\le$", "≥": r"$\ge$", "–": "--", '"': "''"}
    | {"←": r"$\leftarrow$", "∝": r"$\propto$", "√": r"$\surd$", "Σ": r"$\Sigma$"}
    | {each: rf"$\{_name_of(each)}$" for each in "αβγδεζηθικλμνξπρστυφχψω"}
)
_MINUS = re.compile(r"(?<![\w-])-(?=\d)")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]")  # neither format can hold these


def write_document_table(table: pd.DataFrame, caption: str, path: Path) -> None:
    if len(table) > _MOST_ROWS:
        raise InputError(
            f"This table has {len(table):,} rows, and one for a manuscript may have "
            f"{_MOST_ROWS:,}. Write it as .csv instead."
        )
    if not isinstance(table.index, pd.RangeIndex) and any(table.index.names):
        table = table.reset_index()
    if {"low", "high"} <= set(table.select_dtypes("number")):
        table = rounded(table)
    cells = [list(table), *table.itertuples(index=False)]
    rows = [[_MINUS.sub("−", _CONTROL.sub(" ", as_text(x))) for x in row] for row in cells]
    if path.suffix.lower() == ".tex":
        write_text(_latex_table(rows, caption), path)
    else:
        _write_word([caption], rows, path)


def write_document_text(paragraphs: Sequence[str], path: Path) -> None:
    if path.suffix.lower() == ".docx":
        _write_word(paragraphs, [], path)
    else:
        latex = path.suffix.lower() == ".tex"
        write_text(
            "\n\n".join(x.translate(_LATEX) if latex else x for x in paragraphs) + "\n", path
        )


def _latex_table(rows: Sequence[Sequence[str]], caption: str) -> str:
    """A wide table is shrunk to the line, and a long one goes on over several pages."""
    head, *body = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in rows)
    wide = sum(2 + max(map(len, column)) for column in zip(*rows, strict=True)) > _LETTERS_ON_A_LINE
    lines = [rf"% Needs \usepackage{{booktabs{',graphicx' * wide}}}"]
    for first in range(0, max(len(body), 1), _ROWS_ON_A_PAGE):
        tabular = [rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}", r"\toprule", head, r"\midrule"]
        tabular += [*body[first : first + _ROWS_ON_A_PAGE], r"\bottomrule", r"\end{tabular}"]
        lines += [r"\begin{table}" + "[p]" * (len(body) > _ROWS_ON_A_PAGE), r"\centering\small"]
        lines += [rf"\caption{{{caption.translate(_LATEX)}}}"] * bool(caption and not first)
        lines += [r"\resizebox{\linewidth}{!}{%", *tabular, "}"] if wide else tabular
        lines.append(r"\end{table}")
    return "\n".join([*lines, ""])


def _write_word(paragraphs: Sequence[str], rows: Sequence[Sequence[str]], path: Path) -> None:
    import docx  # slow to import

    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    for text in filter(None, paragraphs):
        document.add_paragraph(_CONTROL.sub(" ", text))
    if rows:
        table = document.add_table(0, len(rows[0]), style="Light Shading")
        for row in rows:
            for cell, text in zip(table.add_row().cells, row, strict=True):
                cell.text = text
    with atomic(path) as draft:
        document.save(str(draft))
