"""The agents that play each family of models."""

from collections.abc import Sequence
from typing import Any

from sociallearn.models.ccm.rules import CueRules
from sociallearn.models.family import Family
from sociallearn.models.rules import Rules
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.ccm import CCMAgents
from sociallearn.simulation.ewa_agents import EWAAgents
from sociallearn.simulation.population import Population

_AGENTS: dict[type[Family], type[Agents]] = {Rules: EWAAgents, CueRules: CCMAgents}


def agents_of(types: Sequence[Population], **settings: Any) -> Agents:
    """`settings` are the further fields of `Agents`."""
    return _AGENTS[type(types[0].specification.model)](types, **settings)
