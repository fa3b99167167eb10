"""The game in Chromium, beside people who play over websockets."""

from contextlib import ExitStack

import pandas as pd
import pytest
from experiment.lab import CROPS, ONE_WORKER, Lab, play, until
from experiment.visitor import Visitor

from sociallearn import designs
from sociallearn.experiment.server import serve

pytestmark = ONE_WORKER
OTHERS = [f"{kind}{place}" for place in (1, 2, 3) for kind in ("choice", "experience")]
BOXES = [*OTHERS, "own_choice", "own_payoff", "own_experience"]
DEVICES = ["mouse", "touch", "keyboard"]
SCRIPT = "<script>window.hacked = 1</script></textarea><img src=x onerror='window.hacked = 1'>"


@pytest.fixture(scope="module")
def played(browser, shared_lab):
    """Three people play with known looks. Returns what they saw, and what was exported."""
    lab, read, notices, pay = shared_lab, {}, {}, []
    session, people = lab.open()
    with ExitStack() as stack:
        visitors = [
            stack.enter_context(Visitor(browser, lab, person.link, device))
            for person, device in zip(people, DEVICES, strict=False)
        ]
        for seat, visitor in enumerate(visitors):
            visitor.enter(with_mistake=seat == 0)
            visitor.page.wait_for_selector("text=/You will wait at most (10:00|9:\\d\\d) min/")
            visitor.picture("lobby")
        others = [person.arrive() for person in people[3:]]
        for trial in range(1, 6):
            for seat, visitor in enumerate(visitors):
                notices[seat, trial] = visitor.begin_round(trial)
                if visitor.device == "keyboard":
                    for _ in BOXES:  # passing over a box is not looking at it
                        visitor.page.keyboard.press("Tab")
                for box in boxes_for(seat, trial):
                    read[seat, trial, box] = visitor.look(box)
                visitor.picture(f"round{trial}")
                if (seat, trial) == (0, 2):
                    visitor.page.mouse.move(0, 0)
                    visitor.page.reload()
                    visitor.wait_for("choose", trial)
                visitor.press(f"#option{(seat + trial) % 4}")
            play(others, [trial])
        for visitor in visitors:
            visitor.wait_for("over")
            visitor.next_page("over")
            visitor.page.fill("[name=strategy]", SCRIPT)
            visitor.page.fill("[name=comments]", "=1+1")
            visitor.next_page("survey")
            visitor.picture("pay")
            pay.append(visitor.page.inner_text(".pay tr:last-child td"))
        visitors[0].log_in()
        (page := visitors[0].page).goto(f"{lab.url}/SessionPayments/{session.code}")
        visitors[0].picture("payments")
        page.goto(f"{lab.url}/SessionData/{session.code}")
        page.wait_for_selector("td:has-text('<script>')", state="attached")
        hacked = page.evaluate("window.hacked")
    lab.send_everyone_home()
    return {
        "read": read,
        "notices": notices,
        "pay": pay,
        "hacked": hacked,
        "records": lab.records(session),
    }


def boxes_for(seat, trial):
    if (seat, trial) == (1, 3):  # boxes are shuffled, and one of these hides the newcomer's choice
        return ["choice1", "choice2", "choice3"]
    return [] if trial == 1 else [BOXES[(seat + 2 * trial + step) % 9] for step in (0, 1, 4)]


def rows(played):
    table = played["records"].choices
    own = table.assign(seat=(table["individual"] - 1) % 8).query("seat < 3")
    return {(row["seat"], row["trial"]): row for row in own.to_dict("records")}


def test_the_export_shows_exactly_the_boxes_that_were_opened(played):
    table = rows(played)
    assert len(table) == 15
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
    events = played["records"].boxes
    assert len(events) == 3 * 4 * 3 * 2
    for (individual, trial), own in events.groupby(["individual", "trial"]):
        seat = (individual - 1) % 8
        expected = [(box, e) for box in boxes_for(seat, trial) for e in ("open", "close")]
        assert list(zip(own["box"], own["event"], strict=True)) == expected
        assert own["ms"].is_monotonic_increasing
        assert set(own["device"]) == {DEVICES[seat]}


def test_notices_announce_migration_and_the_new_phase(played):
    expected = {(seat, 4): ["A new season begins"] for seat in range(3)}
    for seat, trial in (0, 3), (1, 5):
        expected[seat, trial] = ["You have moved to Blue Lakes"]
    assert {key: each for key, each in played["notices"].items() if each} == expected


def test_pay_and_answers_are_in_their_own_file_and_stay_text(played):
    choices, people = played["records"].choices, played["records"].people[:3]
    assert played["pay"] == [f"€{pay:.2f}" for pay in people["pay"]]
    assert people["quiz_mistakes"].tolist() == [1, 0, 0]
    assert set(people["strategy"]) == {SCRIPT}
    assert set(people["comments"]) == {"'=1+1"}
    assert played["hacked"] is None
    assert not {"age", "pay", "comments", "otree_participant"} & set(choices)


def centre(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_nothing_counts_that_was_not_aimed_at_the_screen_in_view(browser, lab):
    session, people = lab.open(arrival_seconds=0, deadline_seconds=60, notice_seconds=0)
    with Visitor(browser, lab, people[0].consent().pass_quiz().link, name="unmeant-") as visitor:
        page = visitor.page
        visitor.begin_round(1)
        partner = people[1].arrive()
        visitor.press("#option0")
        partner.choose(1, 0)
        visitor.begin_round(2)
        box, crop = centre(page, "#choice1"), centre(page, ".option >> nth=0")
        visitor.press("#option0")

        # A round appears under a mouse that rests, and then trembles.
        page.mouse.move(*box)
        partner.choose(2, 0)
        page.wait_for_selector("#game[data-showing=notice]")
        visitor.settle()
        page.press("#read", "Enter")
        visitor.begin_round(3)
        page.mouse.move(box[0] + 2, box[1] + 1)
        assert page.locator("[aria-expanded=true]").count() == 0

        # The link is opened again, in a tab that knows nothing of the round.
        page.wait_for_timeout(1000)
        page.evaluate("sessionStorage.clear()")
        page.goto(people[0].link)
        visitor.begin_round(3)
        visitor.press("#option1")
        partner.choose(3, 0)

        # A press begins, and the experimenter goes on without this person, who then comes back.
        visitor.begin_round(4)
        page.mouse.move(*crop)
        page.mouse.down()
        lab.control(session, "without", session.links[0].code)
        partner.choose(4, 0)
        visitor.wait_for("away")
        visitor.picture("away")
        page.press("#back", "Enter")
        visitor.begin_round(5)
        page.mouse.up()
        assert page.inner_text("#missed") == "You missed the last round."
        visitor.press("#option2")
        partner.choose(5, 0)
        visitor.wait_for("over")
    records = lab.records(session)
    own = records.choices[::2]
    assert own["choice"].cat.codes.tolist() == [0, 0, 1, -1, 2]
    assert records.boxes.empty and own["response_ms"].iloc[2] > 1000 + 350


def test_a_click_just_after_the_deadline_is_one_missed_round(browser, lab):
    session, people = lab.open(arrival_seconds=0, deadline_seconds=3, notice_seconds=0)
    with Visitor(browser, lab, people[0].consent().pass_quiz().link, name="late-") as visitor:
        visitor.page.wait_for_selector("#game[data-showing=late]")
        visitor.page.wait_for_selector("#game[data-trial='2'][data-showing=notice]")
        visitor.page.evaluate(CLICK_AS_TIME_RUNS_OUT)
        visitor.page.wait_for_selector("#game[data-trial='3'][data-showing=notice]")
        assert visitor.page.evaluate("clicks") >= 3
    assert lab.records(session).people["choices"].sum() == 0


# In the page, since only there can a click be timed to a tenth of a second on a busy machine.
CLICK_AS_TIME_RUNS_OUT = """async () => {
  const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
  await sleep(400);
  document.getElementById("read").click();
  await sleep(deadline - performance.now());
  for (window.clicks = 0; clicks < 10; clicks++) {
    await sleep(100);
    document.querySelector(".option")?.click();
  }
}"""


def test_the_monitor_asks_before_it_drops_the_one_person(browser, lab):
    session, people = lab.open()
    ready = people[0].arrive()
    with Visitor(browser, lab, people[1].consent().pass_quiz().link, name="dropped-") as visitor:
        visitor.wait_for("lobby")
        with Visitor(browser, lab, lab.url) as admin:
            admin.log_in()
            admin.page.goto(f"{lab.url}/AdminReport/{session.code}")
            admin.picture("monitor")
            asked = []
            for answer in "dismiss", "accept":
                assert "dropped" not in lab.monitor(session)
                admin.page.once(
                    "dialog", lambda x, a=answer: (asked.append(x.message), getattr(x, a)())
                )
                admin.page.click("text=Drop P2")
            admin.page.wait_for_selector("#P2:has-text('dropped')")
        visitor.page.wait_for_selector("text=The study has ended for you")
        visitor.picture("ended")
    assert asked[0].startswith(f"Drop P2 ({session.links[1].code}")
    until(lambda: (ready.state["ready"], ready.state["expected"]) == (1, 7))


def test_alone_in_german_on_a_phone_with_long_names_and_a_restart(browser, make_project):
    long = "Süßkartoffelsetzlinge aus dem Hochland"
    options = ["wheat", "potatoes", "<b>beans</b>", long, "oats", "rye"]
    project = make_project(designs.farming_solo(options=options, rounds=3, first_migration=2))
    with ExitStack() as stack:
        with serve(project, "127.0.0.1", 0) as server:
            lab = Lab(server)
            session, people = lab.open(2, language="de", deadline_seconds=3000)
            with Visitor(browser, lab, people[1].link, "mouse", "de") as refuser:
                refuser.press("button.quiet")
                refuser.page.wait_for_selector("text=Sie nehmen nicht an dieser Studie teil")
                refuser.picture("declined")
            visitor = stack.enter_context(Visitor(browser, lab, people[0].link, "touch", "de"))
            visitor.enter()
            visitor.begin_round(1)
            page = visitor.page
            assert page.inner_text("#option2") == "<b>beans</b>"
            page.dblclick("#option3", delay=60)
            visitor.begin_round(2)
            assert visitor.look("own_choice") == long
            visitor.picture("round2")
            server.process.kill()
        page.wait_for_selector("#offline")
        visitor.press("#option0")  # made while the server is down, and sent once it is back
        with serve(project, "127.0.0.1", server.port):
            page.wait_for_selector("#offline", state="hidden", timeout=4000)
            visitor.begin_round(3)
            visitor.press("#option0")
            visitor.wait_for("over")
            visitor.next_page("over")
            page.fill("[name=age]", "999")
            page.check("[value=other]")
            page.fill("[name=strategy]", "geraten")
            page.reload()
            visitor.next_page("survey")
            errors = page.locator(".otree-form-errors, .form-control-errors").all_inner_texts()
            assert [each.split()[:2] for each in errors] == [
                ["Bitte", "prüfen"],
                ["Bitte", "geben"],
            ]
            page.fill("[name=age]", "99")
            visitor.next_page("survey")
            visitor.picture("pay")
            choices, people, _ = lab.records(session)
    assert choices["choice"].tolist() == [long, "wheat", "wheat"]
    assert choices["dwell_own_choice"].iloc[1] > 0
    assert people.iloc[0][["age", "gender", "strategy"]].tolist() == [99, "other", "geraten"]
