"""How long players wait between the last choice of a round and the next round, in an online study.

Simulated people arrive at random over a minute by the study's link, with Prolific's parameters.
Each fetches the pages and their files, passes the quiz, is grouped in the lobby, and plays the
farming game over a websocket, opening every box. Half way through the games the server is killed
with SIGKILL and started again. At the end, every choice that was made must be in the export.

It uses SQLite, or DATABASE_URL. The people run in this process, on the same machine as the server.
"""

import argparse
import asyncio
import html
import os
import random
import re
import tempfile
import time
import tomllib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import psutil
from websockets.exceptions import WebSocketException

from sociallearn import designs, experiment
from sociallearn.experiment.client import Client, seated
from sociallearn.experiment.project import Project
from sociallearn.experiment.records import read_stored, tables
from sociallearn.experiment.served import Served
from sociallearn.experiment.server import DIRECT, serve

MEMBERS = 8
FARMING = {"chance", "changes", "migration", "group", "boxes", "payoffs_hidden"}  # for the quiz


class Person:
    def __init__(self, number, think):
        self.name, self.think, self.rng = f"person{number}", think, random.Random(number)
        self.sent, self.received, self.choices = {}, {}, {}
        self._files = set()

    async def take_part(self, site, link, answers, arrival):
        await asyncio.sleep(arrival * self.rng.random())
        url = await self._open(site, f"{link}?PROLIFIC_PID={self.name}&STUDY_ID=s&SESSION_ID=x")
        for form in {"consent": "True"}, {}, {"quiz_answers": answers}:
            await asyncio.sleep(self.think * self.rng.random())
            url = await self._open(site, url, form)
        assert "/Game/" in url, "the quiz is for 21 rounds or more, in which everyone migrates"
        while True:
            with suppress(OSError, WebSocketException):
                async with seated(Client.address(site, url.split("/")[4])) as client:
                    return await self._play(client)
            await asyncio.sleep(0.7)

    async def _open(self, site, url, form=None):
        def fetch():
            data = None if form is None else urlencode(form).encode()
            with DIRECT.open(url, data, timeout=120) as reply:
                files = set(re.findall(r'"(/static/[^"&]+)"', reply.read().decode()))
            for file in files - self._files:
                DIRECT.open(site + html.unescape(file), timeout=120).read()
            self._files |= files
            return reply.url

        return await asyncio.to_thread(fetch)

    async def _play(self, client):
        trial, turn = 0, None
        try:
            while (state := await client.receive())["view"] != "over":
                if state["view"] == "choose" and state["trial"] != trial:
                    trial = state["trial"]
                    self.received.setdefault(trial, time.perf_counter())
                    turn = asyncio.create_task(self._choose(client, state))
            self.received.setdefault(max(self.sent) + 1, time.perf_counter())
        finally:
            if turn:
                turn.cancel()

    async def _choose(self, client, state):
        """As a browser does, it reports its looks while it thinks."""
        trial, boxes = state["trial"], enumerate(state["boxes"])
        visits = [[box, 9 * n, 9 * n + 8, "mouse"] for n, box in boxes]
        with suppress(WebSocketException):
            await client.send("look", trial=trial, visits=[], shown_ms=0)
            await asyncio.sleep(0.5 + (self.think - 0.5) * self.rng.random())
            await client.send("look", trial=trial, visits=visits[:4], shown_ms=500)
            # The server asks again only for a choice that it never acknowledged.
            option = self.choices[trial] = self.rng.choice(state["options"])
            self.sent[trial] = time.perf_counter()
            await client.send("choose", trial=trial, option=option, visits=visits, response_ms=999)


async def study(project, persons, arguments):
    """Returns from when to when the server was down, and its share of a core before that."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(64))
    quiz = tomllib.loads((project.folder / "texts/en.toml").read_text("utf-8"))["quiz"]["questions"]
    answers = ",".join(str(x["right"]) for x in quiz if set(x.get("only", [])) <= FARMING)
    with ExitStack() as stack:
        server = stack.enter_context(serve(project, "127.0.0.1", 0))
        link = server.url + Served(server).open(1, {"online": True}).join_path
        (process := psutil.Process(server.process.pid)).cpu_percent()
        everyone = asyncio.gather(
            *(each.take_part(server.url, link, answers, arguments.arrival) for each in persons)
        )
        while (
            not everyone.done()
            and min(len(each.received) for each in persons) < arguments.rounds / 2
        ):
            await asyncio.sleep(0.1)
        load, killed = process.cpu_percent(), time.perf_counter()
        server.process.kill()
        await asyncio.to_thread(stack.close)
        await asyncio.to_thread(stack.enter_context, serve(project, "127.0.0.1", server.port))
        restarted = time.perf_counter()
        await everyone
    return killed, restarted, load


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=200, help="a multiple of 8")
    parser.add_argument("--arrival", type=float, default=60, help="seconds over which they come")
    parser.add_argument("--think", type=float, default=2, help="most seconds for a choice")
    parser.add_argument("--rounds", type=int, default=22)
    parser.add_argument("--environment", type=Path, help="a project's .venv, to save installing")
    arguments = parser.parse_args()
    persons = [Person(number, arguments.think) for number in range(arguments.people)]
    design = designs.farming(rounds=arguments.rounds, phase_rounds=arguments.rounds // 2)
    with tempfile.TemporaryDirectory() as scratch:
        project = Project.open(experiment.new(scratch, design, schedules=len(persons) // MEMBERS))
        if arguments.environment:
            (project.folder / ".venv").symlink_to(arguments.environment.resolve())
        killed, restarted, load = asyncio.run(study(project, persons, arguments))
        start = time.perf_counter()
        choices, people, _ = tables(read_stored(project), project)
        print(f"Reading {len(choices):,} choices for export: {time.perf_counter() - start:.1f} s")

    games, people, lost = defaultdict(list), people.set_index("label"), 0
    for person in persons:
        games[people.loc[person.name, "session"]].append(person)
        stored = choices[choices["individual"] == people.loc[person.name, "individual"]]
        stored = dict(zip(stored["trial"], stored["choice"].cat.codes, strict=True))
        lost += sum(stored.get(t) != person.choices.get(t) for t in range(1, arguments.rounds + 1))
    spans = np.array(
        [
            (max(x.sent[trial] for x in game), max(x.received[trial + 1] for x in game))
            for game in games.values()
            for trial in range(1, arguments.rounds + 1)
        ]
    )
    ms = 1000 * np.diff(spans[(spans[:, 1] < killed) | (spans[:, 0] > restarted)])
    print(f"{len(persons)} people in {len(games)} games; load average {os.getloadavg()[0]:.1f}")
    print(f"Until it was killed, the server used {load:.0f}% of a core")
    print(f"Down for {restarted - killed:.1f} s; choices lost or changed: {lost}")
    print(
        f"Last choice to next round, in {len(ms)} of {len(spans)} rounds: "
        f"median {np.median(ms):.0f} ms, most {ms.max():.0f} ms, "
        f"95th percentile {np.percentile(ms, 95):.0f} ms (goal: under 300)"
    )
    raise SystemExit(bool(lost))


if __name__ == "__main__":
    main()
