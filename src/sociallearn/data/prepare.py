"""A sheet and its [data] keys to `Choices`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.cells import from_codes, to_labels
from sociallearn.data.choices import Choices
from sociallearn.data.derived import condition, kept_rows, with_columns
from sociallearn.data.doubts import doubts_of_rows
from sociallearn.data.doubts.doubt import NAMES
from sociallearn.data.doubts.reading import Reading
from sociallearn.data.grouping import changes, connected
from sociallearn.data.labels import option_codes
from sociallearn.data.missing import without_codes
from sociallearn.data.outcomes import chosen_payoffs, on_offer, shown_payoffs
from sociallearn.data.seen.build import Seen, what_was_seen
from sociallearn.data.seen.observed import Interleaved
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import MISSING_LEVEL, DataSpec
from sociallearn.data.subset import subset
from sociallearn.data.trials import Trials, order_trials
from sociallearn.support.arrays import Bools, Ints
from sociallearn.support.errors import InputError, unknown


def prepare(
    sheet: Sheet,
    spec: DataSpec,
    folder: Path = Path(),
    option_columns: Sequence[str] = (),
    needs: tuple[str, ...] = (),
) -> Choices:
    """`option_columns` hold options' labels; `folder` holds any tables of pairs; `needs` are
    the reserved attributes of demonstrations that the study's rules read."""
    for name in spec.accept:
        if name not in NAMES:
            raise unknown("doubt", name, NAMES, "accept")
    sheet = without_codes(sheet, spec, option_columns)
    kept = kept_rows(sheet, spec)
    mixed = Interleaved(kept, spec) if spec.observed else None
    extended, definitions = with_columns(mixed.own if mixed else kept, spec, spec.columns)
    for name in spec.keep_columns:
        extended.only(name)  # refuses a misspelt one
    trials = order_trials(extended, spec, mixed.rows.options if mixed else ())
    seen = (mixed.seen_by if mixed else what_was_seen)(trials, folder, needs)
    made = trials.made
    fitted = _fitted(trials)
    scored = np.bincount(trials.individual, fitted & made)
    stays = (scored >= spec.min_trials)[trials.individual]
    if not stays.any():
        raise InputError(f"{sheet.name}: no choice is left to fit. Check fit_only and min_trials.")
    payoff, shown = chosen_payoffs(trials, made & stays), shown_payoffs(trials)
    known = ~np.isnan(payoff)
    if not isinstance(spec.offered, dict):
        option_columns = [*option_columns, *spec.offered]
    community = _communities(trials, seen)
    table, unreadable = _table(trials, community, option_columns)
    description = {
        "source": Path(sheet.name).name,
        "layout": spec.layout,
        "data": spec.model_dump(mode="json", by_alias=True, exclude_defaults=True),
        "definitions": definitions,
        "parts": _anonymous(sheet.parts),
        "rows_read": len(sheet),
        "rows_dropped": len(sheet) - len(kept),
        "left_out": list(trials.individuals.categories[scored < spec.min_trials]),
        "unreadable": unreadable,
        **_findings(trials, seen),
    }
    choices = Choices(
        table=table,
        options=trials.options,
        choice=trials.choice,
        payoff=np.nan_to_num(payoff) * spec.payoff_scale,
        feedback=None if known.all() else known,
        offered=on_offer(trials),
        payoffs=None if shown is None else shown * spec.payoff_scale,
        starts=trials.starts,
        position=trials.position,
        fitted=fitted,
        source_row=trials.sheet.rows,
        counts=seen.counts,
        cues=seen.cues,
        demonstrations=seen.demonstrations,
        tick=seen.tick,
        companions=seen.companions,
        community=community,
        description=description,
    )
    description["doubts"] = doubts_of_rows(Reading(sheet, trials, seen, choices))
    if stays.all():
        return choices
    # A level that only demonstrators have would otherwise be an effect with no data.
    choices = subset(choices, stays)
    for name in choices.table.select_dtypes("category"):
        if name not in (spec.choice, *option_columns):
            choices.table[name] = choices.table[name].cat.remove_unused_categories()
    return choices


def _anonymous(parts: Sequence[tuple[int, str]]) -> list[list[Any]]:
    """Files by their number, since this is stored and a file's name may be a person's."""
    numbers: dict[str, int] = {}
    found = []
    for before, name in parts:
        file, round_number = re.split(r"(?:^|, )(?=round \d+$)|$", name, maxsplit=1)
        file = file and f"file no. {numbers.setdefault(file, len(numbers) + 1)}"
        found.append([before, ", ".join(filter(None, (file, round_number)))])
    return found


def _fitted(trials: Trials) -> Bools:
    if trials.spec.fit_only is None:
        return np.ones(len(trials), dtype=bool)
    return condition(trials.sheet, trials.spec, trials.spec.fit_only, "fit_only", trials.made)


def _communities(trials: Trials, seen: Seen) -> Ints | None:
    """Individuals are in one community if a chain of shared groups or of watching joins them."""
    individual, n = trials.individual, len(trials.individuals.categories)
    if seen.audience:
        a, b = seen.audience.watcher, individual[seen.audience.event]
    elif trials.spec.group or trials.spec.layout == "log":
        if not (changes(trials.group) & ~changes(individual)).any():
            return trials.group
        a, b = individual, n + trials.group
    else:
        return None
    return connected(a, b, n + trials.group.max() + 1)[individual]


def _table(
    trials: Trials, community: Ints | None, option_columns: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Every column, typed, and for some the reason why a cell could not be read as a number."""
    sheet, spec = trials.sheet, trials.spec
    columns: dict[str, Any] = {spec.choice: from_codes(trials.choice, trials.options)}
    for name in option_columns:
        columns[name] = from_codes(option_codes(sheet, name, trials.options, spec), trials.options)
    if len(spec.time) == 1:
        columns[spec.time[0]] = trials.clocks["time"] / (1e6 if "time" in trials.dated else 1)
    if len(spec.individual) == 1:
        columns[spec.individual[0]] = trials.individuals
    for name in (*spec.individual, *spec.group, *spec.categorical, *spec.missing_as_level):
        labels = columns[name] if name in columns else sheet[name]
        columns[name] = labels = to_labels(pd.Series(labels), keep_order=True)
        if name in spec.missing_as_level and labels.isna().any():
            columns[name] = labels.add_categories(MISSING_LEVEL).fillna(MISSING_LEVEL)
    unreadable = {}
    for name in sheet.columns.keys() - columns.keys():
        columns[name], problem = sheet.typed(name)
        if problem and name in (
            *spec.block,
            *spec.audience,
            *spec.neighbours.get("choice", ()),
            *spec.neighbours.get("who", ()),
        ):
            columns[name] = sheet.labels(name, needed=False)
        elif problem:
            unreadable[name] = problem
    columns = {name: columns[name] for name in sheet.columns}
    if "individual" in columns and spec.individual != ("individual",):
        columns["individual_in_file"] = columns["individual"]
    columns["individual"] = trials.individuals
    numbered = spec.trial and "trial" not in trials.dated
    columns.setdefault("trial", columns[str(spec.trial)] if numbered else trials.position)
    if community is not None and "session" not in columns:
        columns["session"] = to_labels(pd.Series(community + 1))
    return pd.DataFrame(columns), dict(sorted(unreadable.items()))


def _findings(trials: Trials, seen: Seen) -> dict[str, Any]:
    """What `check` points out and only the reading itself can know."""
    spec, clocks, crowd = trials.spec, trials.clocks, seen.audience
    tied = ~trials.starts & ~changes(*clocks.values() or [trials.position])
    ends = [clocks["time"].min(), clocks["time"].max()] if "time" in trials.dated else []
    roles = (
        spec.payoff,
        spec.trial,
        spec.order,
        spec.within_trial,
        *spec.block,
        *spec.counts.values(),
        *spec.payoffs.values(),
    )
    own = crowd.watcher == trials.individual[crowd.event] if crowd else False
    moves = changes(trials.group) & ~trials.starts
    return {
        "watchers_who_never_act": crowd.strangers if crowd else [],
        "watchers_respelled": crowd.respelled if crowd else {},
        "watched_self": int(np.sum(own)),
        "tied_rows": int(tied.sum()),
        "group_changes": int(moves.sum()),
        "dates": [str(pd.Timestamp(int(end), unit="us")) for end in ends],
        "role_columns": [name for name in roles if name],
    }
