"""Agents for each of the designs that a study compares."""

from pathlib import Path
from typing import Any

from sociallearn.designs import Design
from sociallearn.results.fit import FittedModel
from sociallearn.results.saving import load_fit
from sociallearn.simulation.fitted import data_keys_of
from sociallearn.simulation.preview import DesignPreview
from sociallearn.simulation.sources import Source, agents_for, is_saved_fit
from sociallearn.simulation.teams import Agents
from sociallearn.simulation.units import refuse_other_units
from sociallearn.support.settings import read_toml

# The other keys of [data] say how a file is laid out, which a simulated table says itself.
_ANALYSIS_KEYS = (
    *("payoff_scale", "columns", "cues", "categorical", "missing_as_level"),
    *("block", "keep_rows", "fit_only", "min_trials"),
)


class AgentSource:
    """Agents that can be put in any design."""

    def __init__(self, source: Source, seed: int) -> None:
        self.source = load_fit(str(source)) if is_saved_fit(source) else source
        self._seed = seed
        self._fitted: Agents | None = None

    def on(self, design: Design) -> Agents:
        if isinstance(self.source, FittedModel):
            refuse_other_units(self.source.data, DesignPreview(design).payoffs)
        if self._fitted:
            return self._fitted
        agents = agents_for(design, self.source, self._seed)
        self._fitted = agents if isinstance(self.source, FittedModel) else None
        return agents

    @property
    def have_fitted_covariates(self) -> bool:
        """Then format 1 fingerprinted them, and their data keys, by other columns than we do."""
        return isinstance(self.source, FittedModel) and bool(self.source.bound.columns)

    def data_keys(self, study: str | Path | None) -> dict[str, Any]:
        """How their simulated table is to be read."""
        keys = data_keys_of(self.source) if isinstance(self.source, FittedModel) else {}
        stated = read_toml(study).get("data", {}) if study else {}
        return keys | {key: stated[key] for key in _ANALYSIS_KEYS if key in stated}
