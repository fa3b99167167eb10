"""Agents for each of the designs that a study compares."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sociallearn.data.spec import DataSpec
from sociallearn.designs import Design
from sociallearn.designs.replay.study import Replay
from sociallearn.models.specification import Specification
from sociallearn.results.fit import FittedModel
from sociallearn.results.saving import load_fit
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.fitted import data_keys_of
from sociallearn.simulation.sources import Source, agents_for, is_saved_fit, source_for
from sociallearn.studies.grid import Cell
from sociallearn.studies.runner import in_words
from sociallearn.studies.scenario import Scenario
from sociallearn.studies.variation import varied
from sociallearn.support.errors import InputError, blaming
from sociallearn.support.settings import read_toml

# The other keys of [data] say how a file is laid out, which a simulated table says itself.
_ANALYSIS_KEYS = (
    *("payoff_scale", "columns", "cues", "categorical", "missing_as_level"),
    *("block", "keep_rows", "fit_only", "min_trials"),
)
_LIVE = (
    'The design was played with timing = "live", so that all agents and models see who chose '
    "earlier in the same trial."
)


class AgentSource:
    """Agents that can be put in any design."""

    def __init__(self, source: Source, seed: int, design: Design | Replay | None = None) -> None:
        source = source_for(design, source)
        self.source = load_fit(str(source)) if is_saved_fit(source) else source
        self._seed = seed

    def on(self, design: Design | Replay) -> Agents:
        return agents_for(design, self.source, self._seed)

    @property
    def have_fitted_covariates(self) -> bool:
        """Then format 1 fingerprinted them, and their data keys, by other columns than we do."""
        return isinstance(self.source, FittedModel) and bool(self.source.bound.columns)

    def scenario(
        self,
        cell: Cell,
        keys: Mapping[str, Any],
        models_for: Callable[[Agents], Mapping[str, Specification]],
    ) -> Scenario:
        with blaming(f"With {in_words(cell.label)}"):
            design, notes = cell.design, []
            agents = varied(self.on(design), cell.values)
            models = models_for(agents)
            saw_order = isinstance(self.source, FittedModel) and self.source.data.tick is not None
            needs_order = saw_order or any(each.model.needs_order for each in models.values())
            if isinstance(design, Replay):
                notes = design.notes
            elif needs_order and design.timing != "live" and "timing" not in cell.label:
                design, notes = design.replace(timing="live"), [_LIVE]
        return Scenario(cell.label, design, cell.sessions, agents, keys, models, cell.values, notes)

    def data_keys(self, study: str | Path | None, design: Design | Replay) -> dict[str, Any]:
        """How their simulated table is to be read. A replay's data have been read already."""
        stated = read_toml(study).get("data", {}) if study else {}
        stated = {key: stated[key] for key in _ANALYSIS_KEYS if key in stated}
        if isinstance(design, Replay):
            _refuse_other_reading(design.data.description["data"], stated)
            return {}
        return (data_keys_of(self.source) if isinstance(self.source, FittedModel) else {}) | stated


def _refuse_other_reading(read: Mapping[str, Any], stated: Mapping[str, Any]) -> None:
    before, after = DataSpec.parse(read), DataSpec.parse({**read, **stated}, "[data]")
    for key in (key for key in stated if getattr(before, key) != getattr(after, key)):
        raise InputError(
            f"study: a replay's data stay as they were read, but this study has another {key}. "
            "Fit the data with it first, or leave it out."
        )
