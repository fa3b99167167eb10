"""From what a user asks for to the studies that will be simulated."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from sociallearn.designs import Design
from sociallearn.designs.replay.study import Replay
from sociallearn.models.specification import Specification
from sociallearn.models.study_file import stated_model
from sociallearn.simulation.agents import Agents
from sociallearn.studies.sweep import label
from sociallearn.support.errors import InputError, unknown, wrong_kind
from sociallearn.support.settings import Settings, read_toml

Vary = Mapping[str, Iterable[Any]]

MOST_DESIGNS = 1000
_SESSIONS = 5  # unless more are needed for every condition to have one
_OF_DESIGN = "design."
_TAKEN = ("sd",)  # keys of a design that are also columns of the estimates


class _Size(Settings):
    sessions: int = Field(ge=1)


class Cell(NamedTuple):
    """One combination of the values that are varied."""

    label: dict[str, Any]
    design: Design | Replay
    sessions: int
    values: dict[str, float]  # of the agents


def grid(
    design: Design | Replay, sessions: int | None, vary: Vary, of_agents: Collection[str]
) -> Iterator[Cell]:
    """`of_agents` are the names of what can be varied in the agents."""
    if not isinstance(vary, Mapping):
        raise wrong_kind("vary", "a dict of settings and their values", vary)
    if sessions is None:
        sessions = (
            design.sessions if isinstance(design, Replay) else max(_SESSIONS, len(design.variants))
        )
    axes: dict[str, list[tuple[Any, Any]]] = {"sessions": [(sessions, sessions)]}
    for name, values in vary.items():
        is_number = name == "sessions" or name in of_agents
        axes[name if is_number else _design_key(name, of_agents)] = _levels(name, values, is_number)
    if math.prod(map(len, axes.values())) > MOST_DESIGNS:
        raise InputError(f"vary: a grid can have at most {MOST_DESIGNS:,} designs.")
    for levels in itertools.product(*axes.values()):
        labels, settings = (
            dict(zip(axes, each, strict=True)) for each in zip(*levels, strict=True)
        )
        count = _Size.parse({"sessions": settings.pop("sessions")}).sessions
        values = {name: settings.pop(name) for name in axes if name in of_agents}
        changes = {name.removeprefix(_OF_DESIGN): each for name, each in settings.items()}
        yield Cell(labels | {"sessions": count}, _changed(design, changes), count, values)


def _changed(design: Design | Replay, changes: Mapping[str, Any]) -> Design | Replay:
    if isinstance(design, Design):
        return design.replace(**changes)
    for key in changes:
        raise InputError(
            f"vary: a replay keeps the real study's {key}. Only sessions and the agents' values "
            "can be varied. To change the task, give a design, with the fit as its agents."
        )
    return design


def _design_key(name: str, of_agents: Collection[str]) -> str:
    """As the tables of results will call it."""
    key = str(name).removeprefix(_OF_DESIGN)
    first, _, inner = key.partition(".")
    # sd.conformity is a slip among the agents' names, but sd.2 is an entry of the design's list.
    if first not in Design.model_fields or (first == "sd" and inner and not inner.isdigit()):
        raise unknown("setting", name, ["sessions", *of_agents, *Design.model_fields], "vary")
    return _OF_DESIGN * (key in _TAKEN) + key


def _levels(name: str, values: Any, is_number: bool) -> list[tuple[Any, Any]]:
    """Each value once, after its label. Numbers are sorted, and others stay as they were given."""
    is_one = isinstance(values, str | Mapping) or not isinstance(values, Iterable)
    listed = [values] if is_one else list(values)
    if listed and all(isinstance(x, Real) and not isinstance(x, bool) for x in listed):
        if not np.isfinite(listed).all():
            raise InputError(f"vary: {name} needs finite numbers.")
        return [(each, each) for each in np.unique(listed).tolist()]
    if is_number or not listed:
        raise InputError(f"vary: {name} needs a list of {'numbers' if is_number else 'values'}.")
    return list({str(label(each)): each for each in listed}.items())


def model_for(
    agents: Agents, model: Specification | str | None, study: str | Path | None
) -> Specification:
    """The model that was asked for, or else the agents' own."""
    if isinstance(model, Specification):
        return model
    if model or (study and read_toml(study).keys() - {"data"}):
        return stated_model(study, model)
    own: list[Specification] = [each.specification for each in agents.types]
    if not own or any(each != own[0] for each in own):
        raise InputError("These agents follow no single model. Give a model or a study to fit.")
    return _freed(own[0])


def _freed(model: Specification) -> Specification:
    """Agents that are given by numbers alone are fitted with one value for everyone."""
    if any(isinstance(model.text(each), str) for each in model.model.parameters):
        return model
    kept = {name: each for name, each in model.formulas.items() if name in model.model.defaults}
    return Specification.parse(model.tables() | {"formulas": kept | {"default": "1"}})
