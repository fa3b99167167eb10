"""From what a user asks for to the studies that will be simulated."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from sociallearn.api.agents import Source, agents_for, data_keys_of, is_saved_fit
from sociallearn.api.ccm import CCM
from sociallearn.api.ewa import EWA
from sociallearn.api.fit import Fit
from sociallearn.api.folder import load
from sociallearn.designs import Design
from sociallearn.simulation.engine import Agents
from sociallearn.simulation.units import refuse_other_units
from sociallearn.support.errors import InputError, unknown, wrong_kind
from sociallearn.support.settings import Settings, read_toml

Vary = Mapping[str, Iterable[float]]

MOST_DESIGNS = 1000
VARIABLE = (
    *("sessions", "group_size", "rounds", "regions", "phase_rounds", "migrate_every", "gap"),
    *("look_at_choice", "look_at_experience"),
)
# The other keys of [data] say how a file is laid out, which a simulated table says itself.
_ANALYSIS_KEYS = (
    *("payoff_scale", "columns", "cues", "categorical", "missing_as_level"),
    *("block", "keep_rows", "fit_only", "min_trials"),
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


class Players:
    """Agents that can be put in any design."""

    def __init__(self, source: Source, seed: int, same_individuals: bool = False) -> None:
        self.source = load(str(source)) if is_saved_fit(source) else source
        self._seed, self._same_individuals = seed, same_individuals
        self._fitted: Agents | None = None

    def on(self, design: Design) -> Agents:
        if isinstance(self.source, Fit):
            refuse_other_units(self.source.data, design.schedule(1, np.random.default_rng(0)))
        if self._fitted:
            return self._fitted
        agents = agents_for(design, self.source, self._seed, self._same_individuals)
        self._fitted = agents if isinstance(self.source, Fit) else None
        return agents

    @property
    def have_fitted_covariates(self) -> bool:
        """Then format 1 fingerprinted them, and their data keys, by other columns than we do."""
        return isinstance(self.source, Fit) and bool(self.source.bound.columns)

    def data_keys(self, study: str | Path | None) -> dict[str, Any]:
        """How their simulated table is to be read."""
        keys = data_keys_of(self.source) if isinstance(self.source, Fit) else {}
        stated = read_toml(study).get("data", {}) if study else {}
        return keys | {key: stated[key] for key in _ANALYSIS_KEYS if key in stated}


def check_fittable(model: object, argument: str) -> None:
    if isinstance(model, CCM):
        raise InputError(f"{argument}: a CCM can play, as `agents`, but only an EWA can be fitted.")
    if not isinstance(model, EWA | str):
        raise wrong_kind(argument, "an EWA or the name of one", model)


def model_for(agents: Agents, model: EWA | str | None, study: str | Path | None) -> EWA:
    """The model that was asked for, or else the agents' own."""
    if model is not None:
        check_fittable(model, "model")
    if isinstance(model, EWA):
        return EWA.from_tables(model.tables())
    if model or (study and read_toml(study).keys() - {"data"}):
        return EWA.from_study(study, model)
    own = [each.specification for each in agents.types]
    if not own or any(each != own[0] for each in own):
        raise InputError("These agents follow no single EWA model. Give a model or a study to fit.")
    return EWA.from_tables(own[0].model_dump(mode="json", exclude_unset=True))
