"""A study's `Choices` as the inputs that a step reads by name."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from sociallearn.data.choices import WHO, Choices
from sociallearn.models import companions
from sociallearn.models.companions import WAITED
from sociallearn.models.family import Family
from sociallearn.models.schema import SMALL_PAYOFF, Schema
from sociallearn.regression.columns import spread
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError

_REMEDY = 'To read it from the data, list "{}" in attributes or in neighbours.'


def schema_of(data: Choices, rules: Family) -> Schema:
    seen = data.demonstrations
    attributes, partners = seen.attributes if seen else {}, 0
    if seen and WHO in attributes and WHO in rules.needs:
        partners = int(companions.partner_numbers(data, data.companions or seen).max(initial=0)) + 1
    return Schema(
        options=data.options,
        fields=("choice", *attributes, *[WAITED] * bool(data.companions)) if seen else (),
        has_counts=data.counts is not None,
        cues=tuple(data.cues),
        partners=partners,
        payoff_scale=data.payoff_scale,
        has_small_payoffs=bool(np.abs(data.payoff).sum() <= SMALL_PAYOFF * data.paid.sum()),
        limits_offer=data.offered is not None,
        shows_forgone=data.payoffs is not None,
        withholds_payoffs=data.feedback is not None,
        remedy=_REMEDY,
    )


def units(data: Choices, cues: Iterable[str], needs: Iterable[str]) -> dict[str, float]:
    """The standard scale of payoffs, and of each of these cues and attributes."""
    found = {"payoff": spread(data.payoff[data.paid])}
    for name in (name for name in cues if name in data.cues and data.counts is not None):
        found[f"cue {name}"] = spread(data.cues[name][np.asarray(data.counts).any(axis=1)])
    attributes = data.demonstrations.attributes if data.demonstrations else {}
    for name in (name for name in needs if name in attributes):
        found[f"attribute {name}"] = spread(attributes[name][~np.isnan(attributes[name])])
    return found


def row_input(data: Choices, rules: Family, covariates: pd.DataFrame, name: str) -> np.ndarray:
    """A value for each row, or for each row and option."""
    kind, _, which = name.partition(" ")
    match kind:
        case "cue":
            return data.cues[which]
        case "column":
            return _column(data, rules, covariates[which], which)
        case "anyone":
            offered = True if data.offered is None else data.offered
            return np.asarray((np.asarray(data.counts) * offered).any(axis=1))
        case "shown":
            return np.asarray(~np.isnan(np.asarray(data.payoffs)))
        case "payoffs":
            return np.asarray(np.nan_to_num(np.asarray(data.payoffs)))
        case "companions" | "arrived":
            return companions.choices_by_partner(data, only_earlier=kind == "arrived")
    return companions.waits(data)[1] if name == WAITED else np.asarray(getattr(data, name))


def demonstration_input(data: Choices, name: str) -> Floats:
    """In each block, an individual's partners are numbered from 0."""
    assert data.demonstrations is not None
    if name == WHO:
        return companions.partner_numbers(data, data.demonstrations).astype(float)
    return companions.waits(data)[0] if name == WAITED else data.demonstrations.attributes[name]


def _column(data: Choices, rules: Family, read: pd.Series, name: str) -> Floats:
    """It may be blank where it cannot matter: on a missed trial, or after an initial value."""
    values: Floats = pd.to_numeric(read.astype(object), errors="coerce").to_numpy(float)
    needed = rules.rows_reading(name, values, data)
    for row in data.source_row[needed & ~np.isfinite(values)]:
        raise InputError(f"The model reads column {name}, which is not a number in row {row}.")
    return np.nan_to_num(values, posinf=0, neginf=0)
