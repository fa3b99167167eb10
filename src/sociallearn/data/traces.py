"""The mouse traces of Deffner et al. (2020), as the time that each box was open."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sociallearn.data.cells import TEXT
from sociallearn.data.sheet import Sheet
from sociallearn.support.arrays import Bools, Floats

COLUMN = "MouseTracking"
_BOXES = ["CropSelf", "PayoffSelf", "ExpSelf", "Crop1", "Crop2", "Crop3", "Exp1", "Exp2", "Exp3"]
_HEADER = '"event","name","value"'
# Every line of a trace is one of these, then a comma and a time.
_EVENTS = [
    *(f'"mouseover","{box}","info"' for box in _BOXES),
    *(f'"mouseout","{box}",""' for box in _BOXES),
    '"onload","body","body"',
    _HEADER,
]


def dwell_times(sheet: Sheet) -> dict[str, Floats]:
    """Milliseconds for each box and row; NaN where a row has no trace."""
    lines = pc.split_pattern(pa.array(sheet[COLUMN].astype(TEXT)), "  ")
    row = pc.list_parent_indices(lines).to_numpy()
    lines = pc.list_flatten(lines)

    def refuse(wrong: Bools, problem: str) -> None:
        if wrong.any():
            line = int(np.argmax(wrong))
            problem = f"the trace is broken: {lines[line].as_py()!r:.60} {problem}."
            raise sheet.error(row[line], COLUMN, problem)

    parts = pc.split_pattern(lines, ",", max_splits=1, reverse=True)
    refuse(np.asarray(pc.list_value_length(parts)) != 2, "is not an event")
    event = np.asarray(pc.index_in(pc.list_element(parts, 0), pa.array(_EVENTS)).fill_null(-1))
    refuse(event < 0, "is not an event")
    quoted = pc.list_element(parts, 1)
    digits = pc.ascii_trim(quoted, '"')
    timed = pc.and_(pc.ascii_is_decimal(digits), pc.ends_with(quoted, '"'))
    refuse(~np.asarray(timed) & (event != _EVENTS.index(_HEADER)), "has no time")
    time = np.asarray(pc.cast(pc.if_else(timed, digits, "0"), pa.float64()))

    n = len(_BOXES)
    opens, closes = event < n, (event >= n) & (event < 2 * n)
    paired = np.append(opens[:-1] & (event[1:] == event[:-1] + n) & (row[1:] == row[:-1]), False)
    paired = paired[: len(event)]
    refuse(opens & ~paired, "is never closed")
    refuse(closes & ~np.roll(paired, 1), "was never opened")
    open_for = np.roll(time, -1) - time
    refuse(paired & (open_for < 0), "closes before it opens")

    total = np.bincount(row[paired] * n + event[paired], open_for[paired], len(sheet) * n)
    total = np.where(sheet[COLUMN].isna().to_numpy()[:, None], np.nan, total.reshape(-1, n))
    return dict(zip(_BOXES, total.T, strict=True))
