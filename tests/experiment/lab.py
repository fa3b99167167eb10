"""Participants without a browser, and the experimenter, on a real server."""

import html
import json
import re
import socket
import subprocess
import sys
import threading
import time
import tomllib
from contextlib import ExitStack, contextmanager, suppress
from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, HTTPSHandler, ProxyHandler, build_opener

import pytest
from experiment.rooms import choice
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from sociallearn import designs
from sociallearn.experiment.client import Client
from sociallearn.experiment.records import read_stored, tables
from sociallearn.experiment.served import Served

ONE_WORKER = pytest.mark.xdist_group("experiment")
PATIENCE = 90  # seconds; only a failure waits this long
# Seats 1 and 5 swap after round 2, and 2 and 6 after round 4; the phase changes after round 3.
SHORT = designs.farming(rounds=5, phase_rounds=3, migrate_every=2)
CROPS = SHORT.options


def until(condition):
    give_up = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def csrf_token(page):
    return re.search(r'name="csrftoken" value="(\d+)"', page)[1]


class Web:
    def __init__(self, tls=None):
        self.cookies, self.tls = CookieJar(), tls
        handlers = ProxyHandler({}), HTTPCookieProcessor(self.cookies), HTTPSHandler(context=tls)
        self._opener = build_opener(*handlers)

    def open(self, url, form=None):
        data = None if form is None else urlencode(form).encode()
        try:
            reply = self._opener.open(url, data, timeout=PATIENCE)
        except HTTPError as refusal:
            reply = refusal
        with reply:
            self.url, self.status, self.text = reply.url, reply.status, reply.read().decode()
        return self.text

    def submit(self, **form):
        return self.open(self.url, form)

    @property
    def page(self):
        return self.url.split("/")[-2]


class Person(Web):
    def __init__(self, lab, link):
        super().__init__(lab.tls)
        self.lab, self.link, self.state = lab, link, {"view": None}
        self._connections = ExitStack()

    @property
    def code(self):
        return urlsplit(self.url).path.split("/")[2]

    def consent(self, agrees=True):
        self.open(self.link)
        self.submit(consent=str(agrees))
        return self

    def pass_quiz(self):
        self.submit()
        self.submit(quiz_answers=",".join(map(str, self.lab.right_answers(self.text))))
        assert self.page == "Game"
        return self

    def arrive(self):
        return self.consent().pass_quiz().join()

    def join(self):
        self.leave()
        address = Client.address(self.lab.url, self.code)
        opened = connect(address, proxy=None, ssl=self.tls, open_timeout=PATIENCE)
        self.socket = self._connections.enter_context(opened)
        self.send({"type": "join"})
        self.state = json.loads(self.socket.recv(PATIENCE))
        threading.Thread(target=self._listen, args=[self.socket], daemon=True).start()
        return self

    def _listen(self, connection):
        with suppress(ConnectionClosed):
            for message in connection:
                self.state = json.loads(message)
                connection.send('{"type": "ping"}')

    def leave(self):
        self._connections.close()

    def send(self, message):
        self.socket.send(json.dumps(message))

    def expect(self, view, trial=None):
        def reached():
            state = self.state
            return state["view"] == view and trial in (None, state.get("trial")) and state

        return until(reached)

    def choose(self, trial, option=None, visits=()):
        """By default, the first option on the screen."""

        def is_taken():
            state = self.state
            if state["view"] != "choose" or state["trial"] != trial:
                return True
            if (arrived := len(state.get("arrivals", []))) not in sent:
                sent.append(arrived)
                self.send(choice(trial, option, visits) | {"arrived": arrived})

        first, sent = self.expect("choose", trial)["options"][0], []
        option = first if option is None else option
        until(is_taken)

    def finish(self, **answers):
        self.expect("over")
        self.leave()
        self.submit()
        self.submit(**answers)
        assert self.page == "Pay"
        return self

    @property
    def pay(self):
        return float(re.search(r"Your pay</th><td>€([\d.]+)", self.text)[1])


def play(people, trials):
    for trial in trials:
        for number, person in enumerate(people):
            person.choose(trial, (number + trial) % 4)


class Lab:
    def __init__(self, site, url=None, tls=None):
        """People use `url`, which may be that of a proxy."""
        self.site, self.project, self.url, self.tls = site, site.project, url or site.url, tls
        self.people = []

    def open(self, participants=8, **settings):
        session = Served(self.site).open(participants, settings)
        return session, [self.person(link.path) for link in session.links]

    def person(self, path):
        self.people.append(Person(self, self.url + path))
        return self.people[-1]

    def send_everyone_home(self):
        while self.people:
            self.people.pop().leave()

    def right_answers(self, page, language="en"):
        texts = tomllib.loads((self.project.folder / f"texts/{language}.toml").read_text("utf-8"))
        asked = map(html.unescape, re.findall(r"<legend>(.*?)</legend>", page))
        page, right = html.unescape(page), []
        for text in asked:  # where a question has several forms, the instructions tell which holds
            forms = [each for each in texts["quiz"]["questions"] if each["text"] == text]
            sections = texts["instructions"]["sections"]
            told = [x for x in sections if x["text"].split("{")[-1].split("}")[-1] in page]
            known = {name for each in told for name in each.get("only", [])}
            right.append(
                next(x["right"] for x in forms if len(forms) == 1 or set(x["only"]) <= known)
            )
        return right

    def records(self, session):
        records = tables(read_stored(self.project), self.project)
        people = records.people[records.people["otree_session"] == session.code]
        ours = (each[each["session"].isin(people["session"])] for each in records[::2])
        return type(records)(next(ours), people, next(ours))

    def admin(self, password=None):
        web = Web(self.tls)
        token = csrf_token(web.open(self.url + "/login"))
        password = (
            self.project.variables()["OTREE_ADMIN_PASSWORD"] if password is None else password
        )
        web.submit(username="admin", password=password, csrftoken=token)
        return web

    def monitor(self, session):
        return self.admin().open(f"{self.url}/AdminReport/{session.code}")

    def control(self, session, action, person=""):
        admin = self.admin()
        token = csrf_token(admin.open(f"{self.url}/AdminReport/{session.code}"))
        assert admin.submit(csrftoken=token, action=action, person=person) == "Done."

    def payments(self, session, query=""):
        return self.admin().open(f"{self.url}/SessionPayments/{session.code}{query}")


@contextmanager
def running(project, log, *options):
    """The real command. Yields its process, and the links that it has printed."""
    command = [sys.executable, "-m", "sociallearn", "experiment", "run", project.folder, *options]
    with log.open("w") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file)
    try:
        until(lambda: re.search(r"Ctrl-C.*\n.*http", log.read_text()) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield process, re.findall(r"http\S+", log.read_text().partition("Ctrl-C")[2])
    finally:
        process.kill()
        process.wait()
