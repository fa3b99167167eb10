"""A study with more or fewer of its sessions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sociallearn.data.cells import from_codes
from sociallearn.data.choices import Choices, named_by
from sociallearn.data.grouping import codes_of, connected
from sociallearn.data.subset import take
from sociallearn.designs.dealing import deal
from sociallearn.support.arrays import Ints


def session_of(data: Choices) -> Ints:
    """Those who never saw each other are in different sessions."""
    seen, individual = data.demonstrations, data.individual
    if data.community is not None:
        return codes_of(data.community)
    if seen is None or seen.source is None:
        return codes_of(individual)
    inside = seen.source >= 0
    watcher, watched = individual[seen.watcher[inside]], individual[seen.source[inside]]
    return codes_of(connected(watcher, watched, len(data.individuals))[individual])


def resampled(data: Choices, count: int, rng: np.random.Generator) -> tuple[Choices, Ints]:
    """Whole sessions, each used once before any comes again, and the rows that they come from."""
    session = session_of(data)
    members = pd.Series(session).groupby(session).indices
    picked = [members[each] for each in deal(len(members), 1, count, rng)[0]]
    rows, number = np.concatenate(picked), np.repeat(np.arange(count), list(map(len, picked)))
    found = take(data, rows, copy := number // len(members))
    # Labels that several sessions share, such as the numbers of seats, stay as they are.
    own = (x for x in named_by(data, "individual", "group") if _within_sessions(data, x, session))
    for name in {"individual", "session", *own} & set(data.table):
        found.table[name] = _relabelled(found.table[name], copy)
    return replace(found, community=None if data.community is None else number), rows


def _within_sessions(data: Choices, column: str, session: Ints) -> bool:
    return bool(codes_of(data.table[column], session).max() == codes_of(data.table[column]).max())


def _relabelled(column: pd.Series, copy: Ints) -> pd.Categorical:
    """With its levels in the order of the rows."""
    code = codes_of(column, copy)
    first = np.unique(code, return_index=True)[1]
    pairs = zip(column.iloc[first], copy[first], strict=True)
    return from_codes(code, [f"{label} ({n + 1})" if n else str(label) for label, n in pairs])
