"""A replayed study as a table that says how it is to be read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data import replayed
from sociallearn.data.cells import from_codes
from sociallearn.data.choices import WHO, Choices, Demonstrations
from sociallearn.data.expressions import columns_in
from sociallearn.designs.replay.sources import dated_columns, read_again
from sociallearn.support.arrays import Floats

_MOST_COLUMNS, _MOST_CELLS = 2000, 50_000_000  # of single sightings; beyond them, only counts
_SAY_WHAT_WAS_SEEN = (
    *("individual", "group", "simultaneous", "within_trial", "neighbours", "audience", "sees_self"),
    *(
        "time",
        "window",
        "order",
        "present",
        "attributes",
        "cues",
        "unseen_attribute",
        "letter_case",
    ),
)


def table_of(data: Choices, notes: list[str]) -> pd.DataFrame:
    """It has the study's own columns, and what was seen is spelled out if they do not imply it."""
    study, columns = data.data_keys, dict(data.table.items())
    keys = {
        key: study[key]
        for key in ("choice", "payoff", "payoffs", "block", "payoff_scale")
        if key in study
    }
    roles = study["choice"], study.get("payoff"), *study.get("block", ())
    derived = {
        name: text
        for name, text in data.description.get("definitions", {}).items()
        if name not in roles and {name, *columns_in(text)} <= columns.keys()
    }
    labels = [x for x, each in columns.items() if isinstance(each.dtype, pd.CategoricalDtype)]
    keys |= {"individual": "individual", "options": data.options, "categorical": labels}
    columns = {name: each for name, each in columns.items() if name not in derived}
    for part in (_trials, _sightings):
        more_columns, more_keys = part(data)
        columns, keys = columns | more_columns, keys | more_keys
    return replayed.marked(columns, keys | {"columns": derived}, study, notes)


def _by_option(data: Choices, stem: str, values: Any) -> tuple[dict[str, Any], dict[str, str]]:
    names = {option: f"{stem}_{option}" for option in data.options}
    return dict(zip(names.values(), np.asarray(values).T, strict=True)), names


def _trials(data: Choices) -> tuple[dict[str, Any], dict[str, Any]]:
    columns, keys = dict[str, Any](), dict[str, Any]()
    clock = data.table["trial"]
    if clock.dtype.kind in "iuf" and (data.starts | (clock.diff() > 0)).all():
        own = data.data_keys.get("trial", "trial")
        keys["trial"] = own if own in data.table and data.table[own].equals(clock) else "trial"
    else:
        columns["replay_trial"], keys["trial"] = data.position, "replay_trial"
    if not data.fitted.all():
        columns["replay_fitted"], keys["fit_only"] = data.fitted * 1, "replay_fitted == 1"
    if data.feedback is not None:
        columns["no_feedback"], keys["no_feedback"] = ~data.feedback * 1, "no_feedback == 1"
    if data.offered is not None:
        offered, keys["offered"] = _by_option(data, "offered", data.offered * 1)
        columns |= offered
    return columns, keys


def _sightings(data: Choices) -> tuple[dict[str, Any], dict[str, Any]]:
    if data.counts is None:
        return {}, {}
    if data.description["layout"] in ("group", "log") and read_again(data):
        study, dates = data.data_keys, dated_columns(data)
        own = {key: study[key] for key in _SAY_WHAT_WAS_SEEN if key in study}
        clock = {
            "trial": study.get("trial"),
            "time_format": None if dates else study.get("time_format"),
        }
        return dates, own | clock
    columns, keys = dict[str, Any](), dict[str, Any](cues={})
    if data.community is not None:
        columns["replay_session"], keys["group"] = data.community + 1, "replay_session"
    for name, values in data.cues.items():
        cue, names = _by_option(data, f"cue_{name}", values)
        columns, keys["cues"][name] = columns | cue, {"columns": names}
    seen, companions = data.demonstrations, data.companions
    if companions and companions.source is not None and (companions.source >= 0).all():
        who = _boxes(data, companions, {WHO: _who(data, companions)}, "watched")[WHO]
        attributes = [name for name in data.data_keys.get("attributes", ()) if name in data.table]
        keys |= {"within_trial": data.data_keys["within_trial"], "attributes": attributes}
        return columns | who, keys | {"neighbours": {WHO: list(who)}}
    width = max(np.diff(seen.start).max(), 1) * (len(seen.attributes) + 1) if seen else np.inf
    if seen is None or width > _MOST_COLUMNS or width * len(data) > _MOST_CELLS:
        counts, keys["counts"] = _by_option(data, "seen_count", data.counts)
        return columns | counts, keys
    fields: dict[str, Any] = {"choice": from_codes(seen.choice, data.options), **seen.attributes}
    boxes = _boxes(
        data, seen, fields | ({WHO: _who(data, seen)} if WHO in fields else {}), "seen_{}"
    )
    columns |= {name: values for each in boxes.values() for name, values in each.items()}
    return columns, keys | {"neighbours": {kind: list(each) for kind, each in boxes.items()}}


def _who(data: Choices, seen: Demonstrations) -> pd.Categorical:
    """Those who are not among the individuals have a number."""
    number: Floats = seen.attributes[WHO]
    source = np.full(len(number), -1) if seen.source is None else seen.source
    code, others = pd.factorize(np.where(source < 0, number, np.nan))
    names = [*data.individuals, *(f"demonstrator no. {n + 1}" for n in range(len(others)))]
    return from_codes(
        np.where(source < 0, code + len(data.individuals), data.individual[source]), names
    )


def _boxes(
    data: Choices, seen: Demonstrations, fields: Mapping[str, Any], stem: str
) -> dict[str, dict[str, Any]]:
    """For each field, a column for each place in the rows' lists."""
    lengths = np.diff(seen.start)
    entries = [
        np.where(box < lengths, seen.start[:-1] + box, -1) for box in range(max(lengths.max(), 1))
    ]
    return {
        kind: {
            f"{stem.format(kind)}{box}": pd.api.extensions.take(values, each, allow_fill=True)
            for box, each in enumerate(entries, 1)
        }
        for kind, values in fields.items()
    }
