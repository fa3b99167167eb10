"""Finding the header among the first rows of a text file or a worksheet."""

from collections.abc import Sequence

from sociallearn.data.sheet import folded

TOP_ROWS = 60
SURE = 3  # expected names in one row, which make it the header


def hits(row: Sequence[str], expected: set[str]) -> int:
    return len(expected.intersection(map(folded, row)))


def header_row(rows: list[list[str]], expected: set[str]) -> int:
    """The first row that is nearly as full as any, unless a row holds several expected names."""
    for index, row in enumerate(rows):
        if hits(row, expected) >= SURE:
            return index
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    enough = min(0.7 * max(filled), max(max(filled) - 1, 2))  # row names have no heading
    return next(index for index, count in enumerate(filled) if count >= enough)
