"""The part of the data that is stored with a fit. Fits get shared, so it is no more than needed."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from sociallearn.data.choice_table import COLUMNS
from sociallearn.data.choices import Choices
from sociallearn.data.expressions import columns_in
from sociallearn.data.spec import texts_in
from sociallearn.data.store import to_arrays

_OWN_TABLE = re.compile(
    "|".join(COLUMNS) + r"|hard|bot|options|new_phase|new_region|best_mean|played_design|tick|order"
    r"|mean_.+|option_set|criterion|trials_to_criterion|watched\d+"
    r"|(seen|shown|dwell)_(choice|experience|payoff|who)\d+|dwell_own_(choice|payoff|experience)"
)
# The keys of [data] that name columns, and those that hold expressions.
_NAMING = (
    *("individual", "choice", "payoff", "trial", "block", "group", "time", "order", "present"),
    *("counts", "neighbours", "audience", "attributes", "categorical", "missing_as_level"),
    *("offered", "payoffs", "within_trial", "keep_columns"),
)
_EXPRESSIONS = ("keep_rows", "fit_only", "no_feedback", "observed", "columns")
_CUE_NAMING = ("from", "same", "columns")


def kept_data(data: Choices, model_columns: Iterable[str]) -> Choices:
    """With only the columns that the study or the model uses, and those of our own choice table."""
    study = set(_study_columns(data.data_keys))
    used = {*model_columns, *study}
    if "individual" in study:
        used.add("individual_in_file")
    kept = [name for name in data.table if name in used or _OWN_TABLE.fullmatch(name)]
    description = dict(data.description)
    if unreadable := description.get("unreadable"):  # these messages quote cells
        description["unreadable"] = {name: unreadable[name] for name in unreadable if name in kept}
    return replace(data, table=data.table[kept], description=description)


def fingerprint(data: Choices) -> str:
    """Make a checksum of data as they were read, to tell later whether they have changed.

    Parameters
    ----------
    data : Choices
        From `sl.read`.

    Returns
    -------
    str
        A SHA-256 digest, in hexadecimal.

    Examples
    --------
    >>> before = sl.fingerprint(data)
    """
    digest = hashlib.sha256()
    for _, (_, values) in sorted(to_arrays(data).items()):
        digest.update(values.tobytes())
    return digest.hexdigest()


def _study_columns(keys: Mapping[str, Any]) -> Iterator[str]:
    yield from texts_in([keys.get(key) for key in _NAMING])
    yield from texts_in(
        [cue.get(key) for cue in keys.get("cues", {}).values() for key in _CUE_NAMING]
    )
    yield from keys.get("columns", {})
    for expression in texts_in([keys.get(key) for key in _EXPRESSIONS]):
        yield from columns_in(expression)
