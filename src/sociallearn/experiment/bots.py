"""Simulated learners in live seats. They know only what a browser in that seat would."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sociallearn.designs import Design, Schedule
from sociallearn.experiment.client import Client, State, seated
from sociallearn.live import NO_CHOICE, design_columns, player

_LATEST_TICK = 3  # where choices are live, a learner that does not race takes one up to this


def check_agents(agents: str | Path | None, design: Design) -> None:
    """Refuse agents that cannot play, before a session has used up a schedule."""
    for variant in design.variants:
        player(agents, 0, variant)


@dataclass
class Bot:
    design: Design
    schedule: Schedule
    seat: int
    agents: str | Path | None
    seed: tuple[int, int]

    async def play(self, site: str, code: str, kind: type[Client]) -> None:
        async with seated(await asyncio.to_thread(kind.address, site, code), kind) as client:
            mind = None
            while (state := await client.receive())["view"] != "over":
                if "past" in state:  # the reply to each join
                    mind = Mind(self, state["past"])
                if state["view"] == "away":
                    await client.send("join")
                elif state["view"] == "choose" and mind and (choice := mind.answer(state)):
                    await client.send("choose", **choice)


class Mind:
    """A learner that has met the `past` screens. The same seed makes it the same individual."""

    def __init__(self, bot: Bot, past: list[State]) -> None:
        self._bot = bot
        seed = int(np.random.default_rng(bot.seed).integers(2**31))
        self._learner = player(bot.agents, seed, bot.design, bot.seat)
        self._columns = {
            name: np.broadcast_to(values, bot.schedule.shape)[0, :, bot.seat]
            for name, values in design_columns(bot.schedule).items()
        }
        self._trial = self._tick = self._varieties = 0
        self._option, self._opened, self._has_chosen = NO_CHOICE, list[str](), False
        for screen in past:
            self._begin(screen)
            self._choose(screen)

    def answer(self, state: State) -> dict[str, Any] | None:
        """None while it waits. Asked again about a round, it gives the same choice."""
        if state["trial"] != self._trial:
            self._begin(state)
        if self._option == NO_CHOICE and state.get("tick", self._tick) >= self._tick:
            self._tick = state.get("tick", 0) + 1
            self._choose(state)
        if self._option == NO_CHOICE:
            return None
        visits = [[box, ms, ms + 1, "mouse"] for ms, box in enumerate(self._opened)]
        choice = {"trial": self._trial, "option": self._option, "visits": visits, "response_ms": 0}
        return choice | ({"arrived": len(state["arrivals"])} if "arrivals" in state else {})

    def _begin(self, screen: State) -> None:
        boxes = screen["boxes"]
        if self._has_chosen and boxes.get("own_choice") is not None:
            harvests = dict(screen.get("harvests", []))
            shown = [harvests.get(option) for option in range(len(self._bot.schedule.options))]
            ended = screen.get("ended", [])
            self._learner.learn(boxes["own_choice"], boxes.get("own_payoff"), shown, ended)
        self._trial, self._option, self._has_chosen = screen["trial"], NO_CHOICE, False
        self._rng = np.random.default_rng([*self._bot.seed, self._trial])
        self._tick = 1 if self._learner.races else int(self._rng.integers(_LATEST_TICK)) + 1

    def _choose(self, screen: State) -> None:
        covariates = {name: values[self._trial - 1] for name, values in self._columns.items()}
        options = range(len(self._bot.schedule.options))
        offered = [option in screen.get("options", options) for option in options]
        afresh = self._varieties != screen.get("varieties", 1)
        self._varieties, self._has_chosen = screen.get("varieties", 1), True
        self._option = self._learner.choose(covariates, self._look(screen), offered, afresh)

    def _look(self, screen: State) -> list[dict[str, Any]]:
        schedule, boxes, seen = self._bot.schedule, screen["boxes"], []
        self._opened = []
        for farmer in screen.get("farmers", []):
            choice, experience = (f"{kind}{farmer['place']}" for kind in ("choice", "experience"))
            if choice not in boxes or self._rng.random() >= schedule.look_at_choice:
                continue
            reads = experience in boxes and self._rng.random() < schedule.look_at_experience
            self._opened += [choice, experience] if reads else [choice]
            if boxes[choice] is not None:
                read = {"experience": boxes[experience]} if reads else {}
                seen.append(_sighting(farmer) | {"choice": boxes[choice]} | read)
        counted = enumerate(screen.get("counts", []))
        seen += [{"choice": option} for option, count in counted for _ in range(count)]
        return seen + list(map(_sighting, screen.get("arrivals", [])))


def _sighting(farmer: dict[str, Any]) -> dict[str, Any]:
    return {**farmer, **farmer.get("attributes", {})}
