"""From what a user asks for to the studies that will be simulated."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from sociallearn.designs import Design
from sociallearn.models.specification import Specification
from sociallearn.models.study_file import stated_model
from sociallearn.simulation.teams import Agents
from sociallearn.support.errors import InputError, unknown, wrong_kind
from sociallearn.support.settings import Settings, read_toml

Vary = Mapping[str, Iterable[float]]

MOST_DESIGNS = 1000
VARIABLE = (
    *("sessions", "group_size", "rounds", "regions", "phase_rounds", "migrate_every", "gap"),
    *("look_at_choice", "look_at_experience"),
)


class _Size(Settings):
    sessions: int = Field(ge=1)


def grid(design: Design, sessions: int, vary: Vary) -> Iterator[tuple[dict[str, Any], Design, int]]:
    """Every combination of the values in `vary`: its label, its design and its sessions."""
    if not isinstance(vary, Mapping):
        raise wrong_kind("vary", "a dict of settings and their values", vary)
    axes = {"sessions": [sessions]}
    for name, values in vary.items():
        if name not in VARIABLE:
            raise unknown("setting", name, VARIABLE, "vary")
        listed = np.ravel(list(values) if isinstance(values, Iterable) else values)
        if not len(listed) or listed.dtype.kind not in "iuf":
            raise InputError(f"vary: {name} needs a list of numbers.")
        axes[name] = np.unique(listed).tolist()
    if np.prod([float(len(each)) for each in axes.values()]) > MOST_DESIGNS:
        raise InputError(f"vary: a grid can have at most {MOST_DESIGNS:,} designs.")
    for values in itertools.product(*axes.values()):
        changes = dict(zip(axes, values, strict=True))
        count = _Size.parse({"sessions": changes.pop("sessions")}).sessions
        yield {"sessions": count} | changes, design.replace(**changes), count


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
        raise InputError("These agents follow no single EWA model. Give a model or a study to fit.")
    return own[0]
