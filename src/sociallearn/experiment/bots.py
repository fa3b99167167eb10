"""Simulated learners in live seats. They know only what a browser in that seat would."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from websockets.exceptions import ConnectionClosed

from sociallearn.designs import Design, Schedule
from sociallearn.experiment.client import Client, State, seated
from sociallearn.live import NO_CHOICE, design_columns, player

_MOST_CONNECTIONS = 20


def check_agents(agents: str | Path | None, design: Design) -> None:
    """Refuse agents that cannot play, before a session has used up a schedule."""
    player(agents, 0, design)


@dataclass
class Bot:
    link: str
    design: Design
    schedule: Schedule
    seat: int
    agents: str | Path | None
    seed: tuple[int, int]

    async def play(self) -> None:
        for remaining in reversed(range(_MOST_CONNECTIONS)):
            try:
                async with seated(self.link) as client:
                    return await self._play(client)
            except (ConnectionClosed, OSError):
                if not remaining:
                    raise
                await asyncio.sleep(1)

    async def _play(self, client: Client) -> None:
        mind = None
        while (state := await client.receive())["view"] != "over":
            if "history" in state:  # the reply to each join
                mind = _Mind(self, state["history"])
            if state["view"] == "away":
                await client.send("join")
            elif state["view"] == "choose" and mind and state["trial"] > mind.trial:
                await client.send("choose", **mind.decide(state))


class _Mind:
    """A learner that has lived through `history`. The same seed makes it the same individual."""

    def __init__(self, bot: Bot, history: list[Any]) -> None:
        self._schedule = schedule = bot.schedule
        seed = int(np.random.default_rng(bot.seed).integers(2**31))
        self._learner = player(bot.agents, seed, bot.design)
        self._rng = np.random.default_rng([*bot.seed, len(history)])
        self._columns = {
            name: np.broadcast_to(values, schedule.shape)[0, :, bot.seat]
            for name, values in design_columns(schedule).items()
        }
        for trial, choice, payoff in history:
            if choice != NO_CHOICE:
                self._learner.choose(self._covariates(trial), [])
                self._learner.learn(choice, payoff)
        self.trial = self._learned = len(history)

    def decide(self, state: State) -> dict[str, Any]:
        boxes, self.trial = state["boxes"], state["trial"]
        if self.trial - 1 > self._learned and boxes["own_choice"] is not None:
            self._learner.learn(boxes["own_choice"], boxes["own_payoff"])
        opened, seen = self._look(boxes)
        option = self._learner.choose(self._covariates(self.trial), seen)
        visits = [[box, ms, ms + 1, "mouse"] for ms, box in enumerate(opened)]
        return {"trial": self.trial, "option": int(option), "visits": visits, "response_ms": 0}

    def _look(self, boxes: dict[str, Any]) -> tuple[list[str], list[dict[str, Any]]]:
        opened, seen = [], []
        for name in [name for name in boxes if name.startswith("choice")]:
            if self._rng.random() >= self._schedule.look_at_choice:
                continue
            experience = name.replace("choice", "experience")
            reads = self._rng.random() < self._schedule.look_at_experience
            opened += [name, experience] if reads else [name]
            if boxes[name] is not None:
                seen.append({"choice": boxes[name], "experience": boxes[experience] * reads})
        return opened, seen

    def _covariates(self, trial: int) -> dict[str, float]:
        return {name: float(values[trial - 1]) for name, values in self._columns.items()}
