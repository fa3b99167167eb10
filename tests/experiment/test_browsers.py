"""Real browsers. Set SCREENSHOTS to a folder to keep a picture of every page."""

import os
from pathlib import Path

import pandas as pd
import pytest
from experiment.lab import CROPS, ONE_WORKER, PATIENCE, SHORT, Lab

import sociallearn as sl
from sociallearn import designs, experiment
from sociallearn.experiment.server import serve

pytestmark = ONE_WORKER
OTHERS = [f"{kind}{place}" for place in (1, 2, 3) for kind in ("choice", "experience")]
BOXES = [*OTHERS, "own_choice", "own_payoff", "own_experience"]
LAPTOP = {"viewport": {"width": 1366, "height": 720}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
SCRIPT = "<script>window.hacked = 1</script></textarea><img src=x onerror='window.hacked = 1'>"


class Visitor:
    def __init__(self, browser, lab, person, device, language="en"):
        screen = PHONE if device == "touch" else LAPTOP
        context = browser.new_context(**screen, reduced_motion="reduce")
        context.set_default_timeout(PATIENCE * 1000)
        self.page, self.device, self.lab, self.language = context.new_page(), device, lab, language
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(person.link)

    def picture(self, name):
        width = self.page.viewport_size["width"]
        assert self.page.evaluate("document.documentElement.scrollWidth") <= width, name
        if folder := os.environ.get("SCREENSHOTS"):
            path = Path(folder) / f"{self.language}-{self.device}-{name}.png"
            self.page.screenshot(path=path, full_page="round" not in name)

    def press(self, selector):
        if self.device == "touch":
            self.page.tap(selector)
        elif self.device == "keyboard":
            self.page.press(selector, "Enter")
        else:
            self.page.click(selector)  # the pointer stays, and must open no box of the next screen

    def next_page(self, name):
        self.picture(name)
        with self.page.expect_navigation():
            self.press("button.action:not(.quiet):visible")

    def enter(self, with_mistake=False):
        self.next_page("consent")
        self.next_page("instructions")
        right = self.lab.right_answers(self.page.content(), self.language)
        for answers in [[1, *right[1:]], right] if with_mistake else [right]:
            for index, answer in enumerate(answers):
                self.page.check(f"[name=question{index}][value='{answer}']")
            self.next_page("quiz")

    def wait_for(self, view, trial=""):
        self.page.wait_for_selector(f"#game[data-showing={view}][data-trial='{trial}']")

    def begin_round(self, trial):
        """The headings of the notices before it."""
        self.page.wait_for_selector(
            f"#game[data-trial='{trial}']:is([data-showing=choose], [data-showing=notice])"
        )
        if not self.page.is_visible("#read"):
            return []
        self.picture("notice")
        headings = self.page.locator("#notices h3").all_inner_texts()
        self.press("#read")
        self.wait_for("choose", trial)
        return headings

    def look(self, box):
        assert self.page.inner_text(f"#{box}") == ""
        if self.device == "mouse":
            self.page.hover(f"#{box}")
        else:
            self.press(f"#{box}")
        self.page.wait_for_selector(f"#{box}[aria-expanded=true]")
        self.page.evaluate("new Promise((done) => setTimeout(done, 5))")  # a dwell above 0 ms
        return self.page.inner_text(f"#{box}")


@pytest.fixture(scope="module")
def played(browser, make_project, tmp_path_factory):
    """Eight people play with known looks. Returns what they saw, and the exported files."""
    project = make_project(SHORT)
    read, notices, pay = {}, {}, []
    with serve(project, "127.0.0.1", 0) as server:
        lab = Lab(server)
        session, people = lab.open()
        devices = ["mouse", "touch", "keyboard", *["mouse"] * 5]
        visitors = [Visitor(browser, lab, *each) for each in zip(people, devices, strict=True)]
        for seat, visitor in enumerate(visitors):
            visitor.enter(with_mistake=seat < 2)
            if seat < 2:
                visitor.wait_for("lobby")
                visitor.picture("lobby")
        for trial in range(1, 6):
            for seat, visitor in enumerate(visitors):
                notices[seat, trial] = visitor.begin_round(trial)
                if visitor.device == "keyboard":
                    for _ in BOXES:  # passing over a box is not looking at it
                        visitor.page.keyboard.press("Tab")
                for box in boxes_for(seat, trial):
                    read[seat, trial, box] = visitor.look(box)
                if seat < 2:
                    visitor.picture(f"round{trial}")
                if (seat, trial) == (3, 2):
                    visitor.page.mouse.move(0, 0)
                    visitor.page.reload()
                    visitor.wait_for("choose", trial)
                visitor.press(f"#option{(seat + trial) % 4}")
                if seat < 2:
                    visitor.picture("wait")
        for visitor in visitors:
            visitor.wait_for("over")
            visitor.next_page("over")
            visitor.page.fill("[name=age]", "30")
            visitor.page.fill("[name=strategy]", SCRIPT)
            visitor.page.fill("[name=comments]", "=1+1")
            visitor.next_page("survey")
            visitor.picture("pay")
            pay.append(visitor.page.inner_text(".pay tr:last-child td"))
            assert not visitor.errors
        hacked = admin_pages_run_scripts(visitors[0], server, session)
        for visitor in visitors:
            visitor.page.context.close()
    out = tmp_path_factory.mktemp("export") / "choices.csv"
    experiment.export(project.folder, out)
    return {"read": read, "notices": notices, "pay": pay, "out": out, "hacked": hacked}


def boxes_for(seat, trial):
    return [] if trial == 1 else [BOXES[(seat + 2 * trial + step) % 9] for step in (0, 1, 4)]


def admin_pages_run_scripts(visitor, server, session):
    page = visitor.page
    page.goto(f"{server.url}/login")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", server.project.variables()["OTREE_ADMIN_PASSWORD"])
    with page.expect_navigation():
        page.press("[name=password]", "Enter")
    page.goto(f"{server.url}/AdminReport/{session.code}")
    visitor.picture("monitor")
    page.goto(f"{server.url}/SessionData/{session.code}")
    page.wait_for_selector("td:has-text('<script>')", state="attached")
    return page.evaluate("window.hacked")


def rows(played):
    table = pd.read_csv(played["out"])
    return {(row["individual"] - 1, row["trial"]): row for row in table.to_dict("records")}


def test_the_export_shows_exactly_the_boxes_that_were_opened(played):
    table = rows(played)
    assert len(table) == 40
    for (seat, trial), row in table.items():
        opened = set(boxes_for(seat, trial))
        assert row["choice"] == CROPS[(seat + trial) % 4]
        assert {box for box in BOXES if row[f"dwell_{box}"] > 0} == opened
        known = {box for box in opened if played["read"][seat, trial, box] != "Not known"}
        assert {box for box in OTHERS if pd.notna(row[f"seen_{box}"])} == known & set(OTHERS)
        assert row["response_ms"] >= sum(row[f"dwell_{box}"] for box in BOXES)


def test_the_export_holds_what_each_box_said(played):
    table = rows(played)
    assert "Not known" in played["read"].values()
    for (seat, trial, box), text in played["read"].items():
        row, last = table[seat, trial], table[seat, trial - 1]
        own = {"choice": last["choice"], "payoff": last["payoff"], "experience": row["experience"]}
        value = own[box[4:]] if box.startswith("own") else row[f"shown_{box}"]
        if pd.isna(value):
            assert text == "Not known"
        else:
            assert text.split()[0] == (value.title() if "choice" in box else f"{value:.0f}")


def test_each_opening_and_closing_is_exported_in_order(played):
    events = pd.read_csv(played["out"].with_name("choices-boxes.csv"))
    assert len(events) == 8 * 4 * 3 * 2
    for (individual, trial), own in events.groupby(["individual", "trial"]):
        expected = [(box, e) for box in boxes_for(individual - 1, trial) for e in ("open", "close")]
        assert list(zip(own["box"], own["event"], strict=True)) == expected
        assert own["ms"].is_monotonic_increasing
        assert set(own["device"]) == {{2: "touch", 3: "keyboard"}.get(individual, "mouse")}


def test_notices_announce_migration_and_the_new_phase(played):
    expected = {(seat, 4): ["A new season begins"] for seat in range(8)}
    for seat, trial in (0, 3), (1, 5):
        expected[seat, trial] = ["You have moved to Blue Lakes"]
        expected[seat + 4, trial] = ["You have moved to Green Valley"]
    assert {key: each for key, each in played["notices"].items() if each} == expected


def test_pay_and_answers_are_in_their_own_file_and_stay_text(played):
    choices = pd.read_csv(played["out"])
    people = pd.read_csv(played["out"].with_name("choices-people.csv"))
    points = choices.groupby("individual")["payoff"].sum().to_numpy()
    for cents, each in zip((100 * people["pay"]).round(), points, strict=True):
        assert abs(cents - (600 + each / 2)) <= 0.5  # oTree rounds a half cent either way
    assert played["pay"] == [f"€{pay:.2f}" for pay in people["pay"]]
    assert people["quiz_mistakes"].tolist() == [1, 1, 0, 0, 0, 0, 0, 0]
    assert set(people["strategy"]) == {SCRIPT}
    assert set(people["comments"]) == {"'=1+1"}
    assert played["hacked"] is None
    assert not {"age", "pay", "comments", "otree_participant"} & set(choices)


def test_fit_reads_the_export_as_it_is(played):
    choices = sl.read(played["out"])
    texts = [text for (_, _, box), text in played["read"].items() if box.startswith("choice")]
    assert choices.counts.sum() == sum(text != "Not known" for text in texts)
    fit = sl.EWA.named("baseline").fit(choices, seed=1, draws=50, chains=2)
    summary = fit.summary()
    assert {"social_weight", "experience_bias"} <= set(summary["parameter"])
    assert summary["mean"].notna().all()


def test_alone_in_german_with_a_double_click_and_a_restart(browser, make_project):
    options = ["wheat", "potatoes", "<b>beans</b>", "Kürbis", "oats", "rye"]
    project = make_project(designs.farming_solo(options=options, rounds=4, first_migration=3))
    with serve(project, "127.0.0.1", 0) as server:
        lab = Lab(server)
        session, people = lab.open(2, language="de", deadline_seconds=3000)
        refuser = Visitor(browser, lab, people[1], "touch", "de")
        refuser.press("button.quiet")
        refuser.page.wait_for_selector("text=Sie nehmen nicht an dieser Studie teil")
        refuser.picture("declined")
        visitor = Visitor(browser, lab, people[0], "mouse", "de")
        visitor.enter()
        visitor.begin_round(1)
        assert visitor.page.inner_text("#option2") == "<b>beans</b>"
        visitor.page.dblclick("#option0", delay=60)
        visitor.begin_round(2)
        assert visitor.page.locator(".box").count() == 3
        assert visitor.look("own_choice") == "Weizen"
        visitor.picture("round2")
        server.process.kill()
    visitor.page.wait_for_selector("#offline")
    visitor.picture("offline")
    visitor.press("#option3")  # made while the server is down, and sent once it is back
    with serve(project, "127.0.0.1", server.port) as server:
        visitor.begin_round(3)
        table = Lab(server).records(session).choices
    assert table["choice"].tolist() == ["wheat", "Kürbis"]
    assert table["dwell_own_choice"].iloc[1] > 0
    assert not visitor.errors
