"""Who watched each event of a log, from several columns or from lists in one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sociallearn.data.cells import tidy, to_labels
from sociallearn.data.grouping import changes
from sociallearn.data.labels import find
from sociallearn.data.trials import Trials
from sociallearn.support.arrays import Ints
from sociallearn.support.errors import InputError

# Above this share of rows, actors in their own audience may mean "everyone present".
_RARE = 0.01


@dataclass(frozen=True, eq=False)
class Audience:
    """Individual `watcher[i]` watched row `event[i]`."""

    event: Ints
    watcher: Ints
    strangers: list[str]  # watchers who never act
    respelled: dict[str, str]  # watchers taken for an actor whose name differs only in case


def read_audience(trials: Trials) -> Audience:
    sheet, spec, actors = trials.sheet, trials.spec, trials.individuals.categories
    pairs, strangers = [], set()
    respelled: dict[str, str] = {}
    for column in spec.audience:
        cells = sheet.labels(column, needed=False)
        cell, names = watchers_in(cells, actors)
        found = find(names.categories, actors, any_case=spec.any_case)
        loose = (found >= 0) & (actors.get_indexer(names.categories) < 0)
        respelled.update(zip(names.categories[loose], actors[found[loose]], strict=True))
        strangers.update(names.categories[found < 0])
        members = pd.DataFrame({"cell": cell, "who": np.append(found, -1)[names.codes]})
        rows = pd.DataFrame({"cell": cells.codes.astype(np.int64), "row": np.arange(len(cells))})
        joined = rows.merge(members[members["who"] >= 0], on="cell")
        pairs.append(joined["who"].to_numpy() * len(trials) + joined["row"].to_numpy())
    listed = np.sort(np.concatenate(pairs))
    watcher, event = np.divmod(listed[changes(listed)], len(trials))
    if strangers and not len(event):
        raise InputError(
            f"{sheet.name}: no watcher, such as {min(strangers)!r}, is among the individuals, "
            f"such as {actors[0]!r}. The audience must use the same names."
        )
    own = watcher == trials.individual[event]
    if spec.sees_self is None and own.sum() > _RARE * len(trials):
        first = event[own][np.argmin(sheet.rows[event[own]])]
        raise InputError(
            f"{sheet.name}, {sheet.place(first)}: the actor is in its own audience, "
            f"as in {own.sum():,} rows in all. Set sees_self = false in [data] to leave actors "
            "out, or true to count their own choices as seen."
        )
    if spec.sees_self is False:
        event, watcher = event[~own], watcher[~own]
    return Audience(event, watcher, sorted(strangers), respelled)


def watchers_in(cells: pd.Categorical, actors: pd.Index) -> tuple[Ints, pd.Categorical]:
    """Each name that the cells list, and the code of the cell that lists it."""
    parts = _split(cells.categories.to_series(index=range(len(cells.categories))), actors)
    return parts.index.to_numpy(np.int64), to_labels(tidy(parts.reset_index(drop=True)))


def _split(lists: pd.Series, actors: pd.Index) -> pd.Series:
    """Each name in each list, under the list's index. Spaces separate unless names hold them."""
    marks = ",;|" if actors.str.contains(r"\s").any() else r",;|\s"
    several = lists.str.contains(rf"[{marks}\[]") & ~lists.isin(actors)
    names = lists[several].str.strip("[]").str.split(f"[{marks}]+", regex=True).explode()
    return pd.concat([lists[~several], names.astype(lists.dtype).str.strip(" '\"")])
