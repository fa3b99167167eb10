"""A doubt about how data were read, and what the checks of a model's data look at."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from sociallearn.data.choices import Choices
from sociallearn.data.expressions import names_in
from sociallearn.data.spec import texts_in
from sociallearn.data.wording import toml

# What `accept` may hold. Study files and stored fits name these, so they never change.
NAMES = (
    *("missing-code", "missed-label", "rare-option", "repeated-groups", "repeated-names"),
    *("own-choice-seen", "same-trial-seen", "payoff-rule", "payoff-total", "mixed-offsets"),
    *("clocks-disagree", "no-date", "repeated-rows", "late-arrival", "dropped-demonstrators"),
    *("never-chosen", "constant-payoff", "unknown-payoff", "row-order", "tied-times"),
    *("unknown-watchers", "own-audience", "group-changes", "not-present", "little-seen"),
    *("constant-cue", "unreadable-cell", "label-case", "numeric-codes", "empty-file"),
    *("not-all-offered", "selected-by-outcome"),
)
_NOT_EWA = {"learning": "other", "social": ["other"]}  # so that no rule is taken for granted


@dataclass(frozen=True)
class Doubt:
    """It is stored with a fit, so it quotes no cell of a column that the study does not use."""

    name: str
    evidence: str
    remedy: str = ""  # what to do if the reading is wrong
    lines: tuple[str, ...] = ()  # of the study file, which `remedy` leads up to
    serious: bool = False  # it would change the estimates

    def __str__(self) -> str:
        return " ".join(filter(None, (self.evidence, self.remedy, " and ".join(self.lines))))


def line(key: str, value: Any) -> str:
    return f"{key} = {toml(value)}"


@dataclass(frozen=True, eq=False)
class Analysis:
    """Data with the model that is to be fitted to them."""

    choices: Choices
    rules: Mapping[str, Any] = field(default_factory=dict)  # the [model] table
    used: tuple[str, ...] = ()  # the columns that the model names
    examined: tuple[str, ...] = ()  # the columns to comment on

    @classmethod
    def of(cls, choices: Choices, tables: Mapping[str, Any], all_columns: bool = False) -> Self:
        """`tables` are those of a study file."""
        rules = tables.get("model", _NOT_EWA if "ccm" in tables else {})
        words = names_in(" ".join(texts_in([tables.get("formulas"), tables.get("ccm")])))
        initial = rules.get("initial_attractions")
        if isinstance(initial, Mapping | list | tuple):
            words.update(map(str, initial.values() if isinstance(initial, Mapping) else initial))
        used = tuple(name for name in choices.table if name in words)
        return cls(choices, rules, used, tuple(choices.table) if all_columns else used)
