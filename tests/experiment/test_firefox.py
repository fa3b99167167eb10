"""The game in Firefox, driven by WebDriver BiDi, partly from a tab that is really hidden."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from experiment.lab import CROPS, ONE_WORKER, PATIENCE, free_port, listens, until
from websockets.sync.client import connect

pytestmark = ONE_WORKER
# Timers in a hidden tab then stop for longer than the test lasts, as they do in a sleeping one.
PREFERENCES = """
user_pref("dom.min_background_timeout_value", 600000);
user_pref("dom.min_background_timeout_value_without_budget_throttling", 600000);
user_pref("fission.autostart", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
"""


class Firefox:
    def __init__(self, socket):
        self._socket = socket
        self.call("session.new", capabilities={})
        self.tab = self.call("browsingContext.getTree")["contexts"][0]["context"]

    def call(self, method, **parameters):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        reply = json.loads(self._socket.recv(PATIENCE))
        return reply.get("result", {})  # there is none while a page is being replaced

    def value(self, expression):
        target = {"context": self.tab}
        reply = self.call(
            "script.evaluate", expression=expression, target=target, awaitPromise=False
        )
        return reply.get("result", {}).get("value")

    def point_at(self, selector, *then):
        found = f"document.querySelector({json.dumps(selector)})"
        is_ready = "document.readyState == 'complete' && !document.querySelector('.settling')"
        until(lambda: self.value(f"{is_ready} && {found}?.checkVisibility()"))
        self.value(f"{found}.scrollIntoView({{block: 'nearest', behavior: 'instant'}})")
        box = json.loads(self.value(f"JSON.stringify({found}.getBoundingClientRect())"))
        x, y = round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)
        steps = [{"type": "pointerMove", "x": x, "y": y}, {"type": "pause", "duration": 20}]
        steps += [{"type": kind, "button": 0} for kind in then]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        self.call("input.performActions", context=self.tab, actions=[mouse])

    def click(self, selector):
        self.point_at(selector, "pointerDown", "pointerUp")

    def next_page(self, name, selector="button.action"):
        self.click(selector)
        until(
            lambda: self.value(
                f"location.href.includes('/{name}/') && document.readyState == 'complete'"
            )
        )


@pytest.fixture
def firefox(tmp_path):
    program, port = shutil.which("firefox-esr") or shutil.which("firefox"), free_port()
    if not program:
        pytest.skip("Firefox is not installed")
    (tmp_path / "user.js").write_text(PREFERENCES)
    command = [program, "--headless", "--profile", tmp_path, f"--remote-debugging-port={port}"]
    quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    home = os.environ | {"HOME": str(tmp_path)}
    with subprocess.Popen(
        [*command, "about:blank"], env=home, start_new_session=True, **quietly
    ) as process:
        try:
            until(lambda: listens(port))
            with connect(
                f"ws://127.0.0.1:{port}/session", proxy=None, open_timeout=PATIENCE
            ) as socket:
                yield Firefox(socket)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def test_the_game_is_played_to_its_end_and_a_hidden_tab_keeps_its_seat(lab, firefox):
    session, people = lab.open(absent_seconds=5)
    for refuser in people[2:]:
        refuser.consent(False)
    firefox.call(
        "browsingContext.navigate", context=firefox.tab, url=people[0].link, wait="complete"
    )
    firefox.next_page("Instructions")
    firefox.next_page("Quiz")
    for index, answer in enumerate(lab.right_answers(firefox.value("document.body.innerHTML"))):
        firefox.click(f"[name=question{index}][value='{answer}']")
    firefox.next_page("Game")
    until(lambda: firefox.value("state.ready"))

    firefox.call("browsingContext.create", type="tab")
    until(lambda: firefox.value("document.hidden"))
    partner = people[1].arrive()
    partner.choose(1, 0)
    until(lambda: firefox.value("document.title") == "Your turn!")
    time.sleep(7)  # longer than the group would wait for a silent browser
    assert partner.state["trial"] == 1
    firefox.call("browsingContext.activate", context=firefox.tab)

    for trial in range(1, 6):
        until(lambda t=trial: firefox.value(f"drawn.endsWith(' {t}') && showing() != 'hidden'"))
        if firefox.value("showing()") == "notice":
            firefox.click("#read")
        if trial == 2:
            firefox.point_at("#choice1")
        firefox.click(f"#option{trial % 4}")
        if trial > 1:
            partner.choose(trial, 0)
    firefox.next_page("Survey", "#finish")
    firefox.next_page("Pay")
    choices, persons, boxes = lab.records(session)
    own = choices[::2]
    assert own["choice"].tolist() == [CROPS[trial % 4] for trial in range(1, 6)]
    assert own["seen_choice1"].notna().tolist() == [False, True, False, False, False]
    assert set(boxes["box"]) == {"choice1"} and persons["outcome"].iloc[0] == "finished"
