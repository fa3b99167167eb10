"""A study's `Choices` as the inputs that a step reads by name."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from sociallearn.data.choices import MISSED, PAYOFF, WHO, Choices
from sociallearn.models import registry
from sociallearn.models.rules import Rules
from sociallearn.models.schema import SMALL_PAYOFF, Schema
from sociallearn.models.social.demonstrators import Demonstrators
from sociallearn.regression.columns import spread
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, unknown

_REMEDY = 'To read it from the data, list "{}" in attributes or in neighbours.'


def schema_of(data: Choices, rules: Rules) -> Schema:
    attributes = data.demonstrations.attributes if data.demonstrations else {}
    if data.counts is not None:
        _refuse_unknown_names(rules, attributes)
    if PAYOFF in rules.social and np.isnan(attributes.get(PAYOFF, 0)).any():
        raise InputError(
            'social = ["payoff"] needs every demonstrator\'s payoff, but some are blank. Set '
            "unseen_attribute, or use a rule that passes over them."
        )
    needs_who = WHO in attributes and WHO in registry.attributes_needed(rules.social)
    return Schema(
        options=data.options,
        fields=("choice", *attributes) if data.demonstrations else (),
        has_counts=data.counts is not None,
        cues=tuple(data.cues),
        partners=int(demonstration_input(data, WHO).max(initial=0)) + 1 if needs_who else 0,
        payoff_scale=data.payoff_scale,
        has_small_payoffs=bool(np.abs(data.payoff).sum() <= SMALL_PAYOFF * data.paid.sum()),
        limits_offer=data.offered is not None,
        shows_forgone=data.payoffs is not None,
        withholds_payoffs=data.feedback is not None,
        remedy=_REMEDY,
    )


def _refuse_unknown_names(rules: Rules, attributes: Collection[str]) -> None:
    for rule in (rule for rule in rules.social_rules if isinstance(rule, Demonstrators)):
        for name in (name for name in rule.needs if name not in attributes):
            valid = [*registry.social_rules(), *attributes]
            raise InputError(
                f"{unknown('social rule or attribute', name, valid, 'social')} A demonstrator's "
                f"attribute must be listed in `attributes`. {registry.loading_advice()}"
            )


def units(data: Choices, rules: Rules) -> dict[str, float]:
    """The standard scale of payoffs, and of each cue and attribute that the rules use."""
    found = {"payoff": spread(data.payoff[data.paid])}
    for name in (
        name for name in rules.option_cues if name in data.cues and data.counts is not None
    ):
        found[f"cue {name}"] = spread(data.cues[name][np.asarray(data.counts).any(axis=1)])
    attributes = data.demonstrations.attributes if data.demonstrations else {}
    for name in (name for name in registry.attributes_needed(rules.social) if name in attributes):
        found[f"attribute {name}"] = spread(attributes[name][~np.isnan(attributes[name])])
    return found


def row_input(data: Choices, rules: Rules, covariates: pd.DataFrame, name: str) -> np.ndarray:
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
    return np.asarray(getattr(data, name))


def demonstration_input(data: Choices, name: str) -> Floats:
    """In each block, an individual's partners are numbered from 0."""
    assert data.demonstrations is not None
    values = data.demonstrations.attributes[name]
    if name != WHO:
        return values
    series = np.repeat(np.cumsum(data.starts), np.diff(data.demonstrations.start))
    return np.asarray(pd.Series(values).groupby(series).rank(method="dense") - 1)


def _column(data: Choices, rules: Rules, read: pd.Series, name: str) -> Floats:
    """It may be blank where it cannot matter: on a missed trial, or after an initial value."""
    values: Floats = pd.to_numeric(read.astype(object), errors="coerce").to_numpy(float)
    if name in rules.forget_at and not np.isin(values, (0, 1)).all():
        raise InputError(f"forget_at: {name} must be 1 on the trial after a change, else 0.")
    is_declared = any(name in rule.columns for rule in rules.every)
    needed = data.choice != MISSED if is_declared else data.starts
    for row in data.source_row[needed & ~np.isfinite(values)]:
        raise InputError(f"The model reads column {name}, which is not a number in row {row}.")
    return np.nan_to_num(values, posinf=0, neginf=0)
