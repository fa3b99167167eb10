"""From what users pass as agents or as a model to what the other rooms work with."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from sociallearn.api.ccm import CCM
from sociallearn.api.ewa import EWA
from sociallearn.models.specification import Specification
from sociallearn.simulation.ccm import CCMAgents
from sociallearn.simulation.engine import Agents
from sociallearn.simulation.sources import Source
from sociallearn.support.errors import wrong_kind

if TYPE_CHECKING:
    from sociallearn.api.fit import Fit

AnyAgents: TypeAlias = "str | Path | Mapping[str, Any] | EWA | Fit | CCM | Agents | None"


def as_agents(agents: AnyAgents) -> Source:
    if isinstance(agents, CCM):
        return CCMAgents(agents.parameters)
    return agents.specification if isinstance(agents, EWA) else agents


def as_model(model: EWA | str, argument: str) -> Specification | str:
    if not isinstance(model, EWA | str):
        raise wrong_kind(argument, "an EWA or the name of one (only an EWA can be fitted)", model)
    return model.specification if isinstance(model, EWA) else model
