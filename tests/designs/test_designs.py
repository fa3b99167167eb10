import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sociallearn as sl
from sociallearn.api.schedule import plot_schedule
from sociallearn.designs.consistency import already_played
from sociallearn.designs.criterion import criterion_met
from sociallearn.designs.payoffs import draw_payoffs


def draw(design, sessions=1):
    return design.variants[0].schedule(sessions, np.random.default_rng(1))


def real_sessions(shared, name):
    table = pd.read_csv(shared / "data/deffner2020" / name, usecols=lambda c: c != "MouseTracking")
    return [session.sort_values(["id", "Round"]) for _, session in table.groupby("Session_ID")]


def test_farming_has_the_schedule_of_every_real_session(shared):
    schedule = draw(sl.designs.farming())
    trial = np.arange(100)[:, None, None]
    in_boxes = np.sort(schedule.experience[trial, schedule.neighbours])[1:]
    withheld = (~schedule.choice_shown).sum(axis=2)[1:]
    ours = zip(
        schedule.region.T + 1,
        schedule.experience.T,
        withheld.T,
        in_boxes.swapaxes(0, 1),
        strict=True,
    )
    ours = sorted([part.tolist() for part in member] for member in ours)
    sessions = real_sessions(shared, "data.csv.gz")
    assert len(sessions) == 25
    for session in sessions:
        theirs = [
            [
                rows["group_id"].tolist(),
                rows["ExperienceSelf"].tolist(),
                (rows.filter(regex=r"^Choice\d") == 0).sum(axis=1).tolist()[1:],
                np.sort(rows.filter(regex=r"^Experience\d"))[1:].tolist(),
            ]
            for _, rows in session.groupby("id")
        ]
        assert sorted(theirs) == ours


def test_farming_solo_has_the_real_experience(shared):
    schedule = draw(sl.designs.farming_solo())
    assert schedule.neighbours.shape == (100, 1, 0)
    for session in real_sessions(shared, "data_Ind.csv.gz"):
        assert (
            session["ExperienceSelf"].to_numpy().reshape(-1, 100) == schedule.experience.T
        ).all()


def test_look_chances_are_those_of_the_real_data(shared):
    seen = pd.read_csv(shared / "reference/deffner2020_seen.csv.gz")
    choice, experience = (seen.filter(regex=rf"^{n}\d").to_numpy() > 0 for n in ("choice", "exp.*"))
    design = sl.designs.farming()
    shown = 25 * draw(design).choice_shown.sum()
    assert design.look_at_choice == round(choice.sum() / shown, 2)
    assert design.look_at_experience == round(experience[choice].mean(), 2)


def test_farming_deals_crops_means_and_difficulty_at_random():
    schedule = draw(sl.designs.farming(), 4800)
    assert (schedule.best[:, :, 1] == schedule.best[:, [2, 3, 0, 1], 0]).all()
    top = schedule.mean.max(axis=3)
    assert (np.sort(top[:, :, 0]) == [13, 15, 17, 19]).all()
    assert (schedule.mean.argmax(axis=3) == schedule.best).all()
    assert (np.sort(schedule.mean)[..., :3] == top[..., None] - 3).all()
    assert (schedule.sd == np.where(schedule.hard, 3, 1.5)[..., None]).all()
    for dealt, kinds in ((schedule.best[:, :, 0], 24), (top[:, :, 0], 24), (schedule.hard, 6)):
        counts = np.unique(dealt, axis=0, return_counts=True)[1]
        assert len(counts) == kinds
        assert stats.chisquare(counts).pvalue > 1e-4


@pytest.mark.parametrize("seed", range(20))
def test_members_see_exactly_the_others_in_their_group(seed):
    rng = np.random.default_rng(seed)
    regions, parts, part, every = rng.integers([2, 1, 1, 1], [5, 4, 4, 8])
    phases = [{"rounds": 13}, {"rounds": 17, "group_size": part}]
    schedule = draw(
        sl.designs.farming(
            regions=regions, group_size=parts * part, migrate_every=every, phases=phases, best=None
        )
    )
    for trial, member in np.ndindex(schedule.group.shape):
        group, region = schedule.group[trial], schedule.region[trial]
        fellows = set(np.flatnonzero(group == group[member])) - {member}
        assert len(fellows) == (part if trial >= 13 else parts * part) - 1
        assert set(schedule.neighbours[trial, member]) - {-1} == fellows
        assert all(region[fellow] == region[member] for fellow in fellows)
    moved = (np.diff(schedule.region, axis=0) != 0).sum(axis=1)
    assert (moved == regions * (np.arange(1, 30) % every == 0)).all()


@pytest.mark.parametrize(
    ("network", "seen"),
    [
        ("ring", [[1, 3], [0, 2], [1, 3], [0, 2]]),
        ("star", [[1, 2, 3], [0, -1, -1], [0, -1, -1], [0, -1, -1]]),
        ([[], [1], [2], [3]], [[-1], [0], [1], [2]]),
    ],
)
def test_networks(network, seen):
    assert draw(sl.designs.reversal(group_size=4, network=network)).neighbours[0].tolist() == seen


def test_replace():
    assert np.bincount(draw(sl.designs.farming(rounds=110)).phase).tolist() == [25] * 4 + [10]
    assert np.bincount(draw(sl.designs.reversal(60, 100).replace(rounds=40)).phase).tolist() == [
        15,
        25,
    ]
    assert set(draw(sl.designs.farming(best_mean=19, gap=9), 5).mean.flat) == {10, 19}
    assert set(draw(sl.designs.farming(reliability=[0.8, 0.1])).mean.flat) == {0.8, 0.1}
    assert draw(sl.designs.reversal(5, 5, reversals=3)).best.ravel().tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("name", sl.designs.NAMES)
def test_a_design_survives_json_and_can_be_drawn(name):
    design = sl.designs.load(name)
    assert sl.designs.Design.model_validate_json(design.model_dump_json()) == design
    bands = plot_schedule(name, seed=1).axes[1].images[0].get_array()
    assert (bands == draw(design).group.T).all()


def test_a_file_is_named_in_its_error(tmp_path):
    path = tmp_path / "task.toml"
    path.write_text('options = ["a", "b"]\nreliability = [1, 0]\n')
    with pytest.raises(sl.InputError, match=r"task\.toml: rounds: "):
        sl.designs.load(path)
    with pytest.raises(sl.InputError, match="Did you mean 'farming'"):
        sl.designs.load("farmin")


@pytest.mark.parametrize(
    ("name", "changes", "field"),
    [
        ("farming", {"group_size": 0}, "group_size"),
        ("farming", {"group_size": 501}, "group_size"),
        ("farming", {"rounds": 2.5}, "rounds"),
        ("farming", {"rounds": 10**6, "group_size": 100}, "rounds"),
        ("farming", {"groupsize": 3}, "'group_size'"),
        ("farming", {"options": ["a", "b"]}, "best"),
        ("farming", {"options": ["a", "b", "c", "a"]}, "options"),
        ("farming", {"options": ["a", "b", "c", "NA"]}, "options"),
        ("farming", {"regions": 3}, "best"),
        ("farming", {"gap": 14}, "gap"),
        ("farming", {"sd": -1}, "sd"),
        ("farming", {"sd": None}, "sd"),
        ("farming", {"best_mean": float("nan")}, "best_mean"),
        ("farming", {"look_at_choice": 82}, "look_at_choice"),
        ("farming", {"network": "rign"}, "'ring'"),
        ("farming", {"network": [[2], [2], [1], [1]]}, "network"),
        ("farming", {"network": [1, 2]}, "network"),
        ("farming", {"phases": [{"rounds": 60, "criterion": 0.7}]}, "criterion"),
        ("farming-solo", {"group_size": 4}, "group_size"),
        ("reversal", {"migrate_every": 5}, "migrate_every"),
        ("reversal", {"reliability": [0.2, 0.8]}, "reliability"),
        ("reversal", {"gap": 1}, "gap"),
        ("reversal", {"rounds": 1}, "rounds"),
        ("reversal", {"phases": [{"rounds": 9, "group_size": 3}]}, "group_size"),
        ("reversal", {"phases": [{"rounds": 9, "criterion": 0.7}]}, "window"),
        ("reversal", {"phases": [{"rounds": 99, "criterion": 1}]}, "criterion"),
    ],
)
def test_an_impossible_design_names_the_field(name, changes, field):
    with pytest.raises(sl.InputError, match=re.escape(field)) as error:
        sl.designs.load(name).replace(**changes)
    assert "\n" not in str(error.value)


def test_payoffs_are_rounded_normals_redrawn_if_negative():
    with already_played():  # so near zero that the redrawing shows
        schedule = draw(sl.designs.farming(best_mean=4, gap=3, sd=3), 50)
    payoffs = draw_payoffs(schedule, np.random.default_rng(2))
    mean = schedule.mean[:, schedule.phase[:, None], schedule.region]
    poor = payoffs[mean == 1]
    assert (poor == poor.astype(int)).all()
    chances = np.diff(stats.norm.cdf([*np.arange(-0.5, 10), np.inf], 1, 3))
    counts = np.bincount(np.minimum(poor, 10).astype(int))
    assert stats.chisquare(counts, chances / chances.sum() * len(poor)).pvalue > 1e-4


def test_a_criterion_must_be_exceeded_over_a_full_window_of_its_phase():
    phase = np.repeat([0, 1, 2], 5)
    rule = (2, phase, np.array([0.75, 0.75, np.nan]), np.array([2, 2, 2]))
    correct = np.array([2, 1, 2, 2, 2, 2, 2, 0, 0, 0, 2, 2, 2, 2, 2])
    met = [trial for trial in (0, 2, 3, 5, 6, 12) if criterion_met(trial, correct, *rule)]
    assert met == [3, 6]
