"""A study with more or fewer of its sessions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sociallearn.data.cells import from_codes
from sociallearn.data.choices import OUTSIDE, Choices
from sociallearn.data.subset import take
from sociallearn.designs.dealing import deal
from sociallearn.designs.replay.sources import codes_of
from sociallearn.support.arrays import Ints


def session_of(data: Choices) -> Ints:
    """Those who never saw each other are in different sessions."""
    return codes_of(data.individual if data.community is None else data.community)


def resampled(data: Choices, count: int, rng: np.random.Generator) -> tuple[Choices, Ints]:
    """Whole sessions, each used once before any comes again, and the rows that they come from."""
    session = session_of(data)
    sizes, by_session = np.bincount(session), np.argsort(session, kind="stable")
    picked, first = deal(len(sizes), 1, count, rng)[0], sizes.cumsum() - sizes
    number = np.repeat(np.arange(count), sizes[picked])
    start = (sizes[picked].cumsum() - sizes[picked])[number]
    rows = by_session[first[picked][number] + np.arange(len(number)) - start]
    place = by_session.argsort() - first[session]  # of each row within its session
    found, changes = take(data, rows), {}
    for name in ("demonstrations", "companions"):
        seen = getattr(data, name)
        if seen and seen.source is not None:
            seen = seen.of_rows(rows)
            source = np.where(seen.source >= 0, start[seen.watcher] + place[seen.source], OUTSIDE)
            changes[name] = replace(seen, source=source)
    table, keys = found.table, data.description["data"]
    for name in {"individual", "session", *_names_within_sessions(data, session, keys)} & set(
        table
    ):
        table[name] = _relabelled(table[name], number // len(sizes))
    community = None if data.community is None else number
    return replace(found, community=community, **changes), rows


def _names_within_sessions(data: Choices, session: Ints, keys: dict[str, object]) -> list[str]:
    """Those that name an individual or a group, unless several sessions share their labels."""
    names = [str(name) for key in ("individual", "group") for name in np.ravel(keys.get(key, []))]  # type: ignore[call-overload]
    return [
        x for x in names if pd.Series(session).groupby(codes_of(data.table[x])).nunique().max() == 1
    ]


def _relabelled(column: pd.Series, copy: Ints) -> pd.Categorical:
    """With its levels in the order of the rows."""
    code = codes_of(column, copy)
    first = np.unique(code, return_index=True)[1]
    pairs = zip(column.iloc[first], copy[first], strict=True)
    return from_codes(code, [f"{label} ({n + 1})" if n else str(label) for label, n in pairs])
