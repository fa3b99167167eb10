"""Simulated learners in live seats, on screens of every kind."""

import numpy as np
import pytest
from experiment.rooms import Study

import sociallearn as sl
from sociallearn import designs
from sociallearn.designs import Schedule
from sociallearn.experiment.bots import Bot, Mind

COPIER = {"formulas": {"social_weight": 1, "learning_rate": 1, "sensitivity": 50, "conformity": 99}}
FOUR = designs.farming(regions=1, group_size=2, rounds=6, best=None, migrate_every=None)
LIVE = designs.reversal(group_size=2, acquisition=30, reversal=1).replace(
    timing="live", shows="who"
)


def beside_a_person(design, agents, pick):
    """The person chooses first. The bot is started afresh in every round, as after a crash."""
    study = Study(design, 1, numbered=1, bots=1)
    person, seat = study.holders
    seat.bot = True
    study.join(person), study.join(seat)
    bot = Bot(design, Schedule.from_json(study.store.contents[1]), 1, agents, (1, 2))
    while (state := study.view(person))["view"] == "choose":
        study.choose(person, pick(state))
        mind = Mind(bot, study.room.past(seat))
        while not (answer := mind.answer(study.view(seat))):
            study.wait(2)
        study.send(seat, {"type": "choose", **answer})
    return study.table()


@pytest.mark.parametrize("visible", ["choices", "counts"])
def test_a_copier_copies_what_its_screen_shows(visible):
    design = FOUR.replace(visible=visible, look_at_choice=1)
    table = beside_a_person(design, COPIER, lambda state: state["trial"] % 4)
    person, bot = table["choice"].cat.codes.to_numpy().reshape(-1, 2).T
    assert bot[1:].tolist() == person[:-1].tolist()


def test_a_ccm_bot_learns_as_rescorla_and_wagner_say_and_races_by_its_strengths():
    ccm = sl.CCM(nonsocial_rate=0.2, social_rate=0.4, exploration=0.1, scale=0.5, response="linear")
    bot = sl.live.player(ccm, 1, LIVE, seat=1)
    bot.choose({"trial": 1}, [])
    bot.learn(0, 1.0, companions=[{"who": 1, "choice": 0}])
    # V(A) = 0.2 and W = 0.4, so with the other at B, A fires with chance 0.2 and B with 0.3.
    ticks = [bot.choose({"trial": 2 + n % 2}, [{"who": 1, "choice": 1}]) for n in range(10_000)]
    shares = np.bincount(np.add(ticks, 1)) / len(ticks)
    assert shares == pytest.approx([0.62, 0.2 * 0.7, 0.3 * 0.8], abs=0.02)  # four standard errors

    table = beside_a_person(LIVE, ccm, lambda state: 0).query("bot == 1")
    assert table["interval"].max() > 1 and (table["choice"][15:30] == "A").mean() > 0.6
    with pytest.raises(sl.InputError, match='timing = "live"'):
        sl.live.player(ccm, 1, designs.reversal())
