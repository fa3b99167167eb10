"""A table or a paragraph as a LaTeX or Word file."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from sociallearn.results.rounding import as_text, rounded
from sociallearn.support.errors import InputError
from sociallearn.support.files import atomic, write_text

ENDINGS = (".tex", ".docx")
_MOST_ROWS, _ROWS_ON_A_PAGE = 2000, 40
_LETTERS_ON_A_LINE = 72  # in the small type of a table
_LATEX = str.maketrans(
    {each: rf"\{each}" for each in "&%$#_{}"}
    | {each: f"{{{each}}}" for each in "[*"}  # after \\ they would be read as its options
    | {"\\": r"\textbackslash{}", "~": r"$\sim$", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "−": "$-$", "±": r"$\pm$", "·": r"$\cdot$"}
    | {"≤": r"$\le$", "≥": r"$\ge$", "–": "--", '"': "''"}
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
    head, *body = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in rows)
    columns = "l" * len(rows[0])
    title = [rf"\caption{{{caption.translate(_LATEX)}}}"] * bool(caption)
    top, end = [r"\toprule", head, r"\midrule"], [*body, r"\bottomrule"]
    if len(body) > _ROWS_ON_A_PAGE:
        lines = [r"% Needs \usepackage{booktabs,longtable}", r"{\footnotesize"]
        lines += [rf"\begin{{longtable}}{{{columns}}}", *(each + r" \\" for each in title)]
        lines += [*top, r"\endfirsthead", *top, r"\endhead", *end, r"\end{longtable}}"]
        return "\n".join([*lines, ""])
    tabular = [rf"\begin{{tabular}}{{{columns}}}", *top, *end, r"\end{tabular}"]
    packages = "booktabs"
    if sum(2 + max(map(len, column)) for column in zip(*rows, strict=True)) > _LETTERS_ON_A_LINE:
        tabular, packages = [r"\resizebox{\linewidth}{!}{%", *tabular, "}"], "booktabs,graphicx"
    lines = [rf"% Needs \usepackage{{{packages}}}", r"\begin{table}", r"\centering\small", *title]
    return "\n".join([*lines, *tabular, r"\end{table}", ""])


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
