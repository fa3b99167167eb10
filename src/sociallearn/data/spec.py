"""The [data] table of a study file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from sociallearn.data.cells import label_of
from sociallearn.data.expressions import names_in
from sociallearn.support.errors import InputError, unknown
from sociallearn.support.settings import Settings, read_toml

_TABLES = ("data", "model", "ccm", "formulas", "links", "priors", "contrasts")
MISSING_LEVEL = "(missing)"
UNDECIDED = "?"  # what `init` writes where it cannot tell
FIRST_ROW, LAST_ROW = "first row", "last row"  # in `present`, in place of a column

Label = Annotated[str, BeforeValidator(label_of)]
_ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str | Real) else value)
Names = Annotated[tuple[str, ...], _ONE_OR_MORE]
Labels = Annotated[tuple[Label, ...], _ONE_OR_MORE]
_LIST_OR_TABLE = Discriminator(lambda value: "table" if isinstance(value, Mapping) else "list")
Codes = Annotated[
    Annotated[Labels, Tag("list")] | Annotated[dict[str, Labels], Tag("table")], _LIST_OR_TABLE
]
Offered = Annotated[
    Annotated[Names, Tag("list")] | Annotated[dict[Label, str], Tag("table")], _LIST_OR_TABLE
]
Layout = Literal["none", "group", "counts", "neighbours", "log", "observed"]


class CueSpec(Settings):
    column: str | None = Field(None, alias="from")
    pairs: Annotated[str, BeforeValidator(str)] | None = None
    same: str | None = None
    columns: dict[Label, str] | None = None
    summary: Literal["mean", "sum"] = "mean"
    unlisted: float | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(bool(each) for each in (self.column, self.pairs, self.same, self.columns)) != 1:
            raise ValueError("a cue needs exactly one of from, pairs, same and columns.")
        if self.unlisted is not None and not self.pairs:
            raise ValueError("unlisted applies only to a cue of pairs.")
        return self


class PresentSpec(Settings):
    """The columns that say when a row's individual arrived and when it left."""

    since: str | None = Field(None, alias="from")
    until: str | None = None

    @model_validator(mode="after")
    def _one_end(self) -> Self:
        if not (self.since or self.until):
            raise ValueError("it needs from, until or both.")
        return self


class FileSpec(Settings):
    """The keys that are needed before any column is known."""

    sheet: str | None = None
    app: str | None = None
    encoding: str = "utf-8"
    decimal: Literal[".", ","] | None = None


class DataSpec(FileSpec):
    individual: Annotated[Names, Field(min_length=1)]
    choice: str
    payoff: str | None = None
    payoffs: dict[Label, str] = Field(default_factory=dict)
    no_feedback: str | None = None
    offered: Offered = ()
    trial: str | None = None
    missed: Labels = ()
    missing: Codes = ()
    accept: Names = ()
    payoff_scale: float = 1.0
    options: Labels = ()
    block: Names = ()
    categorical: Names = ()
    missing_as_level: Names = ()
    letter_case: Literal["ignore", "keep"] | None = None
    keep_rows: str | None = None
    fit_only: str | None = None
    keep_columns: Names = ()
    min_trials: int = Field(1, ge=1)
    group: Names = ()
    simultaneous: bool = False
    within_trial: str | None = None
    counts: dict[Label, str] = Field(default_factory=dict)
    counts_include_self: bool = False
    neighbours: dict[str, Names] = Field(default_factory=dict)
    observed: str | None = None
    unseen_attribute: float | None = None
    audience: Names = ()
    sees_self: bool | None = None
    time: Names = ()
    time_format: str | None = None
    window: str | float | None = None
    order: str | None = None
    present: PresentSpec | None = None
    attributes: Names = ()
    columns: dict[str, str] = Field(default_factory=dict)
    cues: dict[str, CueSpec] = Field(default_factory=dict)

    @property
    def layout(self) -> Layout:
        return next(iter(self._ways()), "none")

    @property
    def label_columns(self) -> tuple[str, ...]:
        """Those that say who, when and which option, and so hold no measurement."""
        span = (self.present.since, self.present.until) if self.present else ()
        names = (
            *(*self.individual, *self.group, *self.block, *self.audience),
            *(self.trial, self.order, self.within_trial, *self.time, *span),
            *(self.choice, *self.neighbours.get("choice", ()), *self.neighbours.get("who", ())),
            *(() if isinstance(self.offered, dict) else self.offered),
        )
        return tuple(name for name in names if name and name not in (FIRST_ROW, LAST_ROW))

    @property
    def listed_options(self) -> tuple[str, ...]:
        """From `options`, or from a key that gives a column for each."""
        offered = self.offered if isinstance(self.offered, dict) else ()
        return tuple(self.options or self.counts or self.payoffs or offered)

    @property
    def measure_columns(self) -> tuple[str, ...]:
        """Those that hold the payoffs, and the numbers in what was seen."""
        boxes = [each for kind, each in self.neighbours.items() if kind not in ("choice", "who")]
        cues = [(cue.column, cue.columns) for cue in self.cues.values()]
        names = texts_in([self.payoff, self.payoffs, self.counts, self.attributes, boxes, cues])
        return tuple(name for name in names if name != "who")

    @property
    def any_case(self) -> bool:
        return self.letter_case != "keep"

    def _ways(self) -> list[Layout]:
        given: dict[Layout, object] = {
            "group": self.simultaneous or self.within_trial,
            "counts": self.counts,
            "neighbours": self.neighbours and not self.within_trial,
            "log": self.audience or self.window is not None,
            "observed": self.observed,
        }
        return [way for way, used in given.items() if used]

    @model_validator(mode="after")
    def _decided(self) -> Self:
        for key in ("individual", "choice", "payoff", "trial", "block", "group", "time"):
            if getattr(self, key) in (UNDECIDED, (UNDECIDED,)):
                raise ValueError(f'{key} is still "{UNDECIDED}". Put the name of a column there.')
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        layout, lengths = self.layout, {len(names) for names in self.neighbours.values()}
        faults = {
            "within_trial needs group and trial.": (
                self.within_trial and not (self.group and self.trial)
            ),
            "with within_trial, neighbours lists only who: their choices are on their own rows.": (
                self.within_trial and self.neighbours.keys() - {"who"}
            ),
            "say what was seen in one way only: simultaneous or within_trial, counts, "
            "neighbours, window or observed.": (len(self._ways()) > 1),
            "group needs simultaneous = true (a trial number is the same moment for all), "
            "or a time and a window (an event log).": self.group and layout == "none",
            "simultaneous needs group and trial.": (
                layout == "group" and not (self.group and self.trial)
            ),
            'an event log needs a window, such as "20min", "10 events" or "all".': (
                layout == "log" and self.window is None
            ),
            "present applies only to an event log.": self.present and layout != "log",
            "give payoff or payoffs, not both.": self.payoff and self.payoffs,
            "with observed, a cue can come only from a column, not from same or pairs.": (
                self.observed and any(cue.same or cue.pairs for cue in self.cues.values())
            ),
            "sees_self needs audience.": self.sees_self is not None and not self.audience,
            "counts_include_self needs counts.": self.counts_include_self and not self.counts,
            "neighbours needs a list of choice columns, and every other list as long.": (
                layout == "neighbours" and (not self.neighbours.get("choice") or len(lengths) > 1)
            ),
            "cues and attributes need one way of saying what was seen.": (
                (self.cues or self.attributes) and layout == "none"
            ),
            "options lists a label twice.": len(set(self.options)) < len(self.options),
            "a label is both an option and missed.": (set(self.missed) & {*self.listed_options}),
            "payoff_scale must not be 0.": self.payoff_scale == 0,
        }
        for message, found in faults.items():
            if found:
                raise ValueError(message)
        return self


@dataclass(frozen=True)
class Study:
    """What a study file says that bears on reading. Its keys are checked once columns are known."""

    keys: Mapping[str, Any]
    where: str = "[data]"
    folder: Path = Path()
    social: tuple[str, ...] = ()  # rules, and attributes of demonstrators
    words: frozenset[str] = field(default_factory=frozenset)  # whatever may name a column

    @property
    def file(self) -> FileSpec:
        keys = {key: self.keys[key] for key in FileSpec.model_fields if key in self.keys}
        return FileSpec.parse(keys, self.where)


def load_study(path: str | Path | None, overrides: Mapping[str, Any]) -> Study:
    tables = read_toml(path) if path is not None else {}
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise InputError(f"{path}: {name} must come under a heading such as [data].")
        if name not in _TABLES:
            raise unknown("table", name, _TABLES, str(path))
    keys = {**tables.get("data", {}), **overrides}
    model = tables.get("model", {})
    social = tuple(texts_in(model.get("social")))
    expressions = [
        keys.get(key) for key in ("keep_rows", "fit_only", "no_feedback", "observed", "columns")
    ]
    formulas = " ".join(texts_in([expressions, tables.get("formulas"), tables.get("ccm")]))
    named = {key: value for key, value in keys.items() if key not in ("accept", "missing")}
    words = {*texts_in([named, model.get("initial_attractions")]), *social}
    if isinstance(keys.get("missing"), Mapping):
        words.update(keys["missing"])
    words.update(names_in(formulas))
    if path is None:
        return Study(keys, words=frozenset(words))
    return Study(keys, f"{path} [data]", Path(path).parent, social, frozenset(words))


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(each)
