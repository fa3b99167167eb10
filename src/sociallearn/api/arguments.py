"""From what users pass as agents or as a model to what the other rooms work with."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from sociallearn.api.model import Model
from sociallearn.designs import Design
from sociallearn.designs.replay.study import Replay
from sociallearn.models.specification import Specification
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.sources import Source
from sociallearn.support.errors import wrong_kind

if TYPE_CHECKING:
    from sociallearn.api.fit import Fit

AnyAgents: TypeAlias = "str | Path | Mapping[str, Any] | Model | Fit | Agents | None"
AnyDesign: TypeAlias = "str | Path | Design | Fit | Replay"


def as_agents(agents: AnyAgents) -> Source:
    return agents.agents if isinstance(agents, Model) else agents


def as_model(model: Model | str, argument: str) -> Specification | str:
    if not isinstance(model, Model | str):
        raise wrong_kind(argument, "an EWA, a CCM or the name of a model", model)
    return model.specification if isinstance(model, Model) else model
