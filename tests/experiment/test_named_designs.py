"""Each named design, shortened, from a real server and a browser to a fit with no study file."""

import pytest
from experiment.lab import ONE_WORKER, Lab
from experiment.visitor import Visitor

import sociallearn as sl
from sociallearn import designs
from sociallearn.experiment.server import serve

pytestmark = ONE_WORKER
ROUNDS = 3


def shortened(name):
    if name == "imitation":  # it starts with a skilled demonstrator, who always shows something
        phases = [each.model_dump(exclude_none=True) for each in designs.imitation().phases[1::-1]]
        phases[0]["demonstrators"][0]["per_trial"] = (0, 0.5, 0, 0, 0.5)
        return designs.imitation().replace(
            phases=[phases[0] | {"rounds": 2}, phases[1] | {"rounds": 1}], counterbalance=False
        )
    return designs.load(name).replace(rounds=ROUNDS)


@pytest.mark.parametrize("name", [*designs.NAMES, "live"])
def test_it_is_played_and_its_export_is_fitted(browser, make_project, tmp_path, name):
    live = designs.reversal(group_size=5).replace(rounds=ROUNDS, timing="live", shows="who")
    project = make_project(live if name == "live" else shortened(name), schedules=2)
    people = max(project.layout["members"], 2)
    with serve(project, "127.0.0.1", 0) as server:
        lab = Lab(server)
        _, (own, *others) = lab.open(people, tick_seconds=0.2)
        own.consent().pass_quiz()
        for person in others:
            person.arrive()
        with Visitor(browser, lab, own.link, name=f"{name}-") as visitor:
            for trial in range(1, ROUNDS + 1):
                for person in others:
                    person.choose(trial)
                visitor.begin_round(trial)
                if name == "live":
                    visitor.page.wait_for_function("arrived === 4")
                if visitor.page.locator("#choice1").count():
                    visitor.look("choice1")
                visitor.settle()
                visitor.picture(f"round{trial}")
                if trial == 2:
                    visitor.page.set_viewport_size({"width": 360, "height": 700})
                    visitor.page.wait_for_timeout(100)
                    visitor.picture("round2-phone")
                    visitor.page.set_viewport_size({"width": 1366, "height": 650})
                visitor.press(".option >> nth=0")
            visitor.wait_for("over")
        lab.send_everyone_home()
    sl.experiment.export(project.folder, tmp_path / "choices.csv")
    data = sl.read(tmp_path / "choices.csv")
    assert len(data.choice) == ROUNDS * people and (data.choice >= 0).all()
    assert name == "farming-solo" or data.counts.sum() > 0
    model = sl.CCM() if name == "live" else sl.EWA()
    assert model.fit(data, seed=1, draws=20, chains=1).summary()["mean"].notna().any()
