"""`Choices` as named arrays that netCDF can hold.

Users' names and labels may be anything, so they travel as JSON and the variables are numbered.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sociallearn.data.cells import from_codes
from sociallearn.data.choices import ROW_ARRAYS, Choices, Demonstrations
from sociallearn.data.expressions import evaluate_frozen, freeze
from sociallearn.data.expressions.evaluation import statistic_of
from sociallearn.support.arrays import Floats

FORMAT = 1

Arrays = dict[str, tuple[tuple[str, ...], NDArray[Any]]]  # each with the names of its axes


class _Names(NamedTuple):
    """What the variables of some `Demonstrations` are called."""

    stem: str
    attribute: str
    axis: str


_SEEN = _Names("seen", "attribute", "sighting")
_COMPANIONS = _Names("companion", "companion_attribute", "companion")


def to_arrays(choices: Choices) -> Arrays:
    variables: Arrays = {}

    def add(name: str, values: Any, *dims: str) -> None:
        values = np.asarray(values)
        variables[name] = ((dims or ("row", "option"))[: values.ndim], values)

    for name in ROW_ARRAYS:
        if getattr(choices, name) is not None:
            add(name, getattr(choices, name))
    for index, values in enumerate(choices.cues.values()):
        add(f"cue_{index}", values)
    levels: dict[str, list[str] | None] = {}
    for index, (name, cells) in enumerate(choices.table.items()):
        labelled = isinstance(cells.dtype, pd.CategoricalDtype)
        levels[name] = cells.cat.categories.tolist() if labelled else None
        add(f"column_{index}", cells.cat.codes if labelled else cells)
    seen, companions = choices.demonstrations, choices.companions
    for each, names_of in ((seen, _SEEN), (companions, _COMPANIONS)):
        if each:
            add(f"{names_of.stem}_start", each.start, "row_edge")
            add(f"{names_of.stem}_choice", each.choice, names_of.axis)
            for index, values in enumerate(each.attributes.values()):
                add(f"{names_of.attribute}_{index}", values, names_of.axis)
            for index, values in enumerate(each.cues.values()):
                add(f"{names_of.stem}_cue_{index}", values, names_of.axis)
            if each.source is not None:
                add(f"{names_of.stem}_source", each.source, names_of.axis)
    names = {
        "options": choices.options,
        "columns": levels,
        "cues": list(choices.cues),
        "attributes": list(seen.attributes) if seen else None,
        "description": choices.description,
    }
    if companions:
        names["companion_attributes"] = list(companions.attributes)
    for each, names_of in ((seen, _SEEN), (companions, _COMPANIONS)):
        names |= {f"{names_of.stem}_cues": list(each.cues)} if each and each.cues else {}
    add("names_json", np.frombuffer(json.dumps(names).encode(), dtype=np.uint8), "json_byte")
    return variables


def from_arrays(arrays: Mapping[str, Any]) -> Choices:
    names = json.loads(arrays["names_json"].tobytes())

    def numbered(kind: str) -> dict[str, Any]:
        return {
            name: arrays[f"{kind}_{index}"] for index, name in enumerate(names.get(f"{kind}s", ()))
        }

    columns = numbered("column")
    for name, levels in names["columns"].items():
        if levels is not None:
            columns[name] = from_codes(columns[name], levels)

    def demonstrations(of: _Names) -> Demonstrations | None:
        if names.get(f"{of.attribute}s") is None:
            return None
        start, choice = arrays[f"{of.stem}_start"], arrays[f"{of.stem}_choice"]
        source, cues = arrays.get(f"{of.stem}_source"), numbered(f"{of.stem}_cue")
        return Demonstrations(start, choice, numbered(of.attribute), source, cues)

    table, description = pd.DataFrame(columns), names["description"]
    if "definitions" not in description:
        description["definitions"] = _recovered_definitions(table, description["data"])
    return Choices(
        table=table,
        options=tuple(names["options"]),
        cues=numbered("cue"),
        demonstrations=demonstrations(_SEEN),
        companions=demonstrations(_COMPANIONS),
        description=description,
        **{name: arrays[name] for name in ROW_ARRAYS if name in arrays},
    )


def _recovered_definitions(table: pd.DataFrame, keys: dict[str, Any]) -> dict[str, str]:
    """Version 0.1.0 stored a derived column's values, but not the means and SDs that went into
    it."""
    return {
        name: _recovered(text, table, table[name]) for name, text in keys.get("columns", {}).items()
    }


def _recovered(text: str, table: pd.DataFrame, values: pd.Series) -> str:
    """Those who only demonstrated counted towards a mean but were not stored, so it is solved
    for."""
    from scipy.optimize import least_squares  # slow to import, and seldom needed

    guesses: list[float] = []

    def noting(name: str, numbers: Floats) -> float:
        guesses.append(statistic_of(name, numbers))
        return guesses[-1]

    def written(numbers: Floats) -> str:
        left = iter(numbers.tolist())
        return freeze(text, table, statistic=lambda *_: next(left), check_labels=False)

    def gaps(numbers: Floats) -> Floats:
        return np.asarray((evaluate_frozen(written(numbers), table) - values).fillna(0), float)

    frozen = freeze(text, table, statistic=noting, check_labels=False)
    if not guesses or values.dtype.kind != "f" or np.allclose(gaps(np.array(guesses)), 0):
        return frozen
    return written(least_squares(gaps, guesses, xtol=1e-14, ftol=1e-14, gtol=1e-14).x)
