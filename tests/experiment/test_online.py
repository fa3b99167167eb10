"""A study with strangers, behind nginx with TLS, configured as the manual says."""

import html
import os
import re
import shutil
import signal
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pytest
from experiment.lab import ONE_WORKER, Lab, free_port, listens, running, until
from experiment.visitor import Visitor

from sociallearn import designs, experiment
from sociallearn.experiment.served import Served
from sociallearn.experiment.server import Site

pytestmark = ONE_WORKER
MANUAL = Path(__file__).parents[2] / "docs/experiment-online.md"
TRIO = designs.farming(regions=1, group_size=3, rounds=2, best=None, migrate_every=None)


@contextmanager
def started(command, port, **options):
    with subprocess.Popen(list(map(str, command)), start_new_session=True, **options) as process:
        try:
            until(lambda: listens(port) or process.poll() is not None)
            assert process.poll() is None
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def proxy(tmp_path):
    """Its address, a context that trusts it, and the port to which it passes everything."""
    nginx = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
    if not nginx:
        pytest.skip("nginx is not installed")
    port, behind = free_port(), free_port()
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
    certify += " -keyout privkey.pem -out fullchain.pem -subj /CN=study"
    certify += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    site = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.S)[1]
    site = site.replace("/etc/letsencrypt/live/study.example.org", str(tmp_path))
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8000", f":{behind}")
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    scratch = "".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
    own = f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
    (tmp_path / "nginx.conf").write_text(f"{own} http {{ {scratch} {site} }}")
    with started([nginx, "-e", tmp_path / "errors", "-c", tmp_path / "nginx.conf"], port):
        tls = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
        yield f"https://127.0.0.1:{port}", tls, behind


@pytest.mark.parametrize("command", ["run", "prodserver"])
def test_staggered_arrivals_with_dropouts_at_every_stage(
    browser, make_project, proxy, tmp_path, command
):
    project, (url, tls, port) = make_project(TRIO), proxy
    settings = project.folder / "settings.py"
    settings.write_text(settings.read_text().replace('"absent_seconds": 90', '"absent_seconds": 4'))
    lab = Lab(Site(project, f"http://127.0.0.1:{port}"), url, tls)
    with ExitStack() as stack:
        if command == "run":
            options = "--port", port, "--online", url, "--wait", 4
            _, [link] = stack.enter_context(running(project, tmp_path / "log", *options))
            [session] = Served(lab.site).sessions()
        else:
            programs = project.python().parent
            variables = project.variables() | {"PATH": f"{programs}:{os.environ['PATH']}"}
            serving = [programs / "otree", "prodserver", f"127.0.0.1:{port}"]
            quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            stack.enter_context(
                started(serving, port, cwd=project.folder, env=variables, **quietly)
            )
            session, _ = lab.open(1, online=True, arrival_seconds=4)
            link = f"{url}{session.join_path}?" + "&".join(
                f"{name}={{{{%{name}%}}}}" for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
            )
        stack.callback(lab.send_everyone_home)

        def from_prolific(name):
            filled = link.replace("{{%PROLIFIC_PID%}}", name).replace("{{%STUDY_ID%}}", "study1")
            return lab.person(filled.replace("{{%SESSION_ID%}}", f"s-{name}").removeprefix(url))

        (at_consent := from_prolific("at-consent")).open(at_consent.link)
        declines = from_prolific("declines").consent(False)
        from_prolific("at-instructions").consent()
        from_prolific("at-quiz").consent().submit()
        names = "in-lobby", "in-game", "at-survey", "slow1", "slow2", "alone"
        in_lobby, in_game, at_survey, *slow, alone = (
            from_prolific(x).consent().pass_quiz() for x in names
        )
        in_lobby.join()
        until(lambda: time.sleep(0.3) or in_lobby.join().state["seconds_left"] < 4)
        in_lobby.leave()
        visitor = stack.enter_context(
            Visitor(browser, lab, from_prolific("browser").link, "touch", name="online-")
        )
        visitor.enter()
        in_game.join(), at_survey.join()
        for person in in_game, at_survey:
            person.choose(1, 0)
        in_game.leave()
        for trial in 1, 2:
            visitor.begin_round(trial)
            visitor.press("#option1")
        at_survey.choose(2, 0)
        for person in slow:  # too few, so they play as a pair
            person.join()
            time.sleep(0.5)
        for trial in 1, 2:
            for person in slow:
                person.choose(trial, 0)
        alone.join()
        visitor.finish()
        back = visitor.page.get_attribute("#return-link", "href")
        alone.expect("ended")
        alone.submit()
        pages = {
            "declines": declines,
            "alone": alone,
            "slow1": slow[0].finish(),
            "slow2": slow[1].finish(),
        }
        payments, bonuses = lab.payments(session), lab.payments(session, "?bonuses=1")
        assert at_survey.expect("over")

    choices, people, _ = experiment.export(project.folder, tmp_path / "choices.csv")
    people = people.set_index("label")
    assert people["outcome"].to_dict() == {
        **dict.fromkeys(["at-consent", "at-instructions", "at-quiz"], "never ready"),
        **dict.fromkeys(["in-game", "at-survey"], "unfinished"),
        **dict.fromkeys(["browser", "slow1", "slow2"], "finished"),
        **{"declines": "declined", "in-lobby": "left the lobby", "alone": "unmatched"},
    }
    assert (people["SESSION_ID"] == "s-" + people.index).all()
    there = choices.groupby(["started_as", "trial"])["people_in_game"].unique().map(list)
    assert there.to_dict() == {
        ("full", 1): [3],
        ("full", 2): [2],
        ("smaller", 1): [2],
        ("smaller", 2): [2],
    }

    points = choices.groupby("individual")["payoff"].sum()
    bonus = people["individual"].map((points + 1) // 2).fillna(0).astype(int)  # in cents
    bonus["alone"], bonus["in-lobby"] = 200, 50 * people.loc["in-lobby", "waited_seconds"]
    cents = bonus + 600 * people["individual"].notna()
    assert bonus["in-lobby"] > 0 and (100 * people["pay"]).round().tolist() == cents.tolist()
    assert f'id="total">{cents.sum() / 100:.2f}<' in payments
    assert bonuses == "".join(f"{name},{each / 100:.2f}\n" for name, each in bonus.items() if each)
    assert bonuses == (tmp_path / "choices-bonuses.csv").read_text()

    prolific, config = "https://app.prolific.com/submissions/complete?cc=", session.config
    assert back == prolific + config["code_finished"]
    for name, person in pages.items():
        code = config[f"code_{people.loc[name, 'outcome']}"]
        assert prolific + code in html.unescape(person.text)
        assert people.loc[name, "completion_code"] == code
        assert name == "declines" or round(100 * person.pay) == cents[name]


def test_another_platforms_parameters_and_bots_that_join_a_running_server(lab, tmp_path):
    other = {
        "id_parameter": "sona",
        "other_parameters": "task",
        "bonus_line": "{task};{id};{amount}",
    }
    other |= {"return_url": "https://sona.example.org/?id={id}", "bonus_header": "task;who;sum"}
    session, _ = lab.open(1, online=True, arrival_seconds=1, when_too_few="bots", **other)
    command = [sys.executable, "-m", "sociallearn", "experiment", "bots", lab.project.folder]
    assert "Nothing is playing the bots" in lab.monitor(session)
    with subprocess.Popen([*command, "--url", lab.url]) as bots:
        try:
            until(lambda: "Nothing is playing the bots" not in lab.monitor(session))
            person = lab.person(f"{session.join_path}?sona=a@b&task=7").arrive()
            for trial in range(1, 6):
                person.choose(trial, 0)
            person.expect("over")
        finally:
            bots.kill()
    assert "https://sona.example.org/?id=a%40b" in person.finish().text
    assert lab.payments(session, "?bonuses=1") == f"task;who;sum\n7;a@b;{person.pay - 6:.2f}\n"
    table = lab.records(session).choices
    assert table["choice"].count() == 40 and table["bot"].sum() == 35 and not table["pilot"].any()
    assert pd.unique(table["started_as"]).tolist() == ["bots"]
    again = lab.person(f"{lab.open(1, online=True, **other)[0].join_path}?sona=a@b")
    assert "already been used" in again.open(again.link)
