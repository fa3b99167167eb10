"""Participants without a browser, and the experimenter, for tests."""

import json
import re
import time
import tomllib
from contextlib import ExitStack
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from websockets.sync.client import connect

from sociallearn import designs
from sociallearn.experiment.client import live_url
from sociallearn.experiment.records import read_records
from sociallearn.experiment.session import open_session
from sociallearn.support.files import write_text

ONE_WORKER = pytest.mark.xdist_group("experiment")
PATIENCE = 90  # seconds; only a failure waits this long
# Seats 1 and 5 swap after round 2, and 2 and 6 after round 4; the phase changes after round 3.
SHORT = designs.farming(rounds=5, phase_rounds=3, migrate_every=2)
CROPS = SHORT.options


def until(condition):
    give_up = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.05)
    return result


def stop_the_clock(project):
    """Make the game read the time from a file, so that a slow machine makes nobody late."""
    (project.folder / "clock").write_text("1000")
    with (project.folder / "farming/game.py").open("a") as game:
        game.write("class time:\n    def time():\n        return float(open('clock').read())\n")
    return project


def csrf_token(page):
    return re.search(r'name="csrftoken" value="(\d+)"', page)[1]


class Web:
    def __init__(self):
        self.cookies = CookieJar()
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies))

    def open(self, url, form=None):
        data = None if form is None else urlencode(form).encode()
        with self._opener.open(url, data, timeout=PATIENCE) as reply:
            self.url, self.text = reply.url, reply.read().decode()
        return self.text

    def submit(self, **form):
        return self.open(self.url, form)

    @property
    def page(self):
        return self.url.split("/")[-2]


class Person(Web):
    def __init__(self, lab, seat):
        super().__init__()
        self.lab, self.seat, self.received = lab, seat, []
        self._connections = ExitStack()

    @property
    def link(self):
        return self.lab.server.url + self.seat.path

    def arrive(self):
        self.open(self.link)
        self.submit(consent="True")
        self.submit()
        self.submit(quiz_answers=",".join(map(str, self.lab.right_answers(self.text))))
        assert self.page == "Game"
        return self.join()

    def decline(self):
        self.open(self.link)
        self.submit(consent="False")
        assert self.page == "Declined"

    def join(self):
        self.leave()
        self._live_url = live_url(self.link)
        opened = connect(self._live_url, proxy=None, open_timeout=PATIENCE, max_queue=None)
        self.socket = self._connections.enter_context(opened)
        self.send({"type": "join"})
        self.receive()
        return self

    def leave(self):
        self._connections.close()

    def send(self, message):
        self.socket.send(json.dumps(message))

    def receive(self, timeout=PATIENCE):
        reply = json.loads(self.socket.recv(timeout))
        assert reply["otree_success"]
        self.state = reply["live_method_payload"]
        self.received.append(self.state)
        return self.state

    def ping(self):
        """The present state. A new connection has no older replies queued before this one."""
        with connect(self._live_url, proxy=None, open_timeout=PATIENCE) as socket:
            socket.send(json.dumps({"type": "ping"}))
            return json.loads(socket.recv(PATIENCE))["live_method_payload"]

    def expect(self, view, trial=None):
        """Read on to this state, pinging whenever the server has nothing to say."""

        def reached():
            while self.state["view"] != view or trial not in (None, self.state.get("trial")):
                try:
                    self.receive(timeout=0.1)
                except TimeoutError:
                    return self.send({"type": "ping"})
            return self.state

        return until(reached)

    def choose(self, trial, option, visits=()):
        self.expect("choose", trial)
        self.send(choice(trial, option, visits))
        while self.state["view"] == "choose" and self.state["trial"] == trial:
            self.receive()


def choice(trial, option, visits=()):
    message = {"type": "choose", "trial": trial, "option": option}
    return message | {"visits": list(visits), "response_ms": 1000 + trial}


class Lab:
    def __init__(self, server):
        self.server, self.project = server, server.project

    def open(self, participants=8, **settings):
        session = open_session(self.server, participants, settings)
        return session, [Person(self, seat) for seat in session.seats]

    def wait(self, seconds, *present):
        """Let time pass on a stopped clock, with these people's browsers still pinging."""
        clock = self.project.folder / "clock"
        for step in [10] * (seconds // 10) + [seconds % 10]:
            write_text(str(float(clock.read_text()) + step), clock)
            for person in present:
                person.ping()

    def texts(self, language="en"):
        return tomllib.loads((self.project.folder / f"texts/{language}.toml").read_text("utf-8"))

    def right_answers(self, page, language="en"):
        questions = self.texts(language)["quiz"]["questions"]
        return [question["right"] for question in questions if question["text"] in page]

    def schedule(self, seat):
        return json.loads((self.project.pool / f"{seat.schedule}.json").read_bytes())

    def records(self, session):
        records = read_records(self.project)
        ours = records.people.loc[records.people["otree_session"] == session.code, "session"]
        return type(records)(*(table[table["session"].isin(ours)] for table in records))

    def admin(self, password=None):
        web = Web()
        token = csrf_token(web.open(self.server.url + "/login"))
        password = (
            self.project.variables()["OTREE_ADMIN_PASSWORD"] if password is None else password
        )
        web.submit(username="admin", password=password, csrftoken=token)
        return web

    def monitor(self, session):
        return self.admin().open(f"{self.server.url}/AdminReport/{session.code}")
