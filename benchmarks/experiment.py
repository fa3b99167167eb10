"""How long players wait between the last choice of a round and the next round.

Websocket clients play the whole farming game on a real server, several sessions at once, on SQLite
or on DATABASE_URL. They open every box. By default they choose at once, which keeps the server
saturated; --think gives each choice a random delay of up to that many seconds.
"""

import argparse
import asyncio
import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from sociallearn import experiment
from sociallearn.experiment.client import seated
from sociallearn.experiment.project import Project
from sociallearn.experiment.records import read_records
from sociallearn.experiment.server import serve
from sociallearn.experiment.session import open_session

MEMBERS = 8


async def play(link, think, sent, received):
    rng, trial = random.Random(link), 0
    async with seated(link) as client:
        while (state := await client.receive())["view"] != "over":
            if state["view"] != "choose" or state["trial"] == trial:
                continue
            trial = state["trial"]
            received[trial].append(time.perf_counter())
            await asyncio.sleep(think * rng.random())
            visits = [[box, 9 * n, 9 * n + 8, "mouse"] for n, box in enumerate(state["boxes"])]
            sent[trial].append(time.perf_counter())
            option = rng.choice(state["options"])
            await client.send("choose", trial=trial, option=option, visits=visits, response_ms=99)
    received[trial + 1].append(time.perf_counter())


async def waits(server, session, think):
    """For each round, ms from the last choice being sent to the last player having the next."""
    sent, received = defaultdict(list), defaultdict(list)
    links = [server.url + seat.path for seat in session.seats]
    await asyncio.gather(*(play(link, think, sent, received) for link in links))
    return [1000 * (max(received[trial + 1]) - max(sent[trial])) for trial in sent]


async def side_by_side(server, sessions, think):
    return np.concatenate(await asyncio.gather(*(waits(server, s, think) for s in sessions)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=5)
    parser.add_argument("--think", type=float, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = Project.open(experiment.new(Path(scratch), schedules=arguments.sessions))
        start = time.perf_counter()
        project.python()
        print(f"Installing oTree: {time.perf_counter() - start:.1f} s")
        with serve(project, "127.0.0.1", 0) as server:
            sessions = [
                open_session(server, MEMBERS, {"bots": MEMBERS}) for _ in range(arguments.sessions)
            ]
            start = time.perf_counter()
            ms = asyncio.run(side_by_side(server, sessions, arguments.think))
            seconds = time.perf_counter() - start
        start = time.perf_counter()
        choices = read_records(project).choices["choice"].count()
        print(f"Reading {choices:,} choices for export: {time.perf_counter() - start:.1f} s")
    print(f"{len(sessions)} sessions at once, {len(ms)} rounds in {seconds:.1f} s")
    print(
        f"Last choice to next round: median {np.median(ms):.0f} ms, "
        f"95th percentile {np.percentile(ms, 95):.0f} ms (goal: under 250), most {ms.max():.0f} ms"
    )


if __name__ == "__main__":
    main()
