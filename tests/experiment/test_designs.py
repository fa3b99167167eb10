"""On every kind of design: the export holds what the screens showed, and the instructions are true.

Each sentence is checked against the schedule and the screens, not against the code that chose it.
"""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from experiment.rooms import Study, facts, words

from sociallearn import designs, read
from sociallearn.designs import Design, Schedule

PLAIN = Design(options=["a", "b", "c"], group_size=3, rounds=6, best_mean=12, gap=3, sd=2)
TWO = [{"rounds": 3}, {"rounds": 3}]
DESIGNS = {name: designs.load(name) for name in designs.NAMES} | {
    "reversal": designs.reversal(acquisition=6, reversal=6),
    "last phase alone": designs.reversal(acquisition=4, reversal=4, reversal_group_size=1),
    "ring": PLAIN.replace(group_size=6, network="ring"),
    "star": PLAIN.replace(group_size=4, network="star", shows=["who", "payoff"]),
    "chain": PLAIN.replace(network=[[], [1], [1, 2]]),
    "few migrate": designs.farming(rounds=5, migrate_every=2),
    "equal options": PLAIN.replace(reliability=(0.5, 0.5), phase_rounds=3, best=[[1]]),
    "plain normal": PLAIN.replace(best_mean=0.2, gap=0.1, sd=0.1, whole_points=False),
    "offers": PLAIN.replace(offered=2, feedback="full", fresh=True, phase_rounds=3),
    "test phase": PLAIN.replace(phases=[TWO[0], TWO[1] | {"feedback": "none"}], shows="payoff"),
    "no feedback": PLAIN.replace(feedback="none"),
    "some full": PLAIN.replace(phases=[TWO[0] | {"feedback": "full"}, TWO[1]]),
    "ties": PLAIN.replace(network=[[2, 3], [1], [1]], ties=[[0.5, 0.5], [0.5], [0.5]], rounds=40),
    "attributes": PLAIN.replace(covariates={"rank": [1, 2, 3]}, shows="rank"),
    "live": PLAIN.replace(timing="live", shows=["who", "payoff"]),
    "live, moving": designs.farming(rounds=6, migrate_every=1, timing="live"),
    "scripted": PLAIN.replace(demonstrators=[{"skill": 0.8}], shows="payoff"),
    "conditions": PLAIN.replace(conditions={"pay": {"hidden": {}, "seen": {"shows": ["payoff"]}}}),
    "criterion": PLAIN.replace(
        phases=[{"rounds": 30, "criterion": 0.4, "window": 2, "group_size": 1}, TWO[1]],
        criterion_by="individual",
    ),
}


@cache
def played(name):
    """A game of each of the first two conditions, by the shared link."""
    design = DESIGNS[name]
    study = Study(design, 2 * len(design.variants), deadline_seconds=90)
    persons = study.arrive(sum(each.members for each in design.variants[:2]))
    return study, persons, study.play_out(persons)


class Seat:
    """What one person met."""

    def __init__(self, study, person, screens):
        content = study.store.contents[person.game]
        self.s, self.number, self.config = (
            Schedule.from_json(content),
            person.seat,
            study.room.config,
        )
        self.pool = [content, *study.store.unused[person.condition]]
        self.payoffs = np.array(content["payoffs"])
        own = {
            key[2]: each for key, each in screens.items() if key[:2] == (person.game, person.seat)
        }
        self.screens = list(own.values())
        self.later = [each for each in self.screens if "own_choice" in each["boxes"]]
        self.mean = self.s.mean[0][self.s.period, self.s.region[:, self.number]]
        self.watched = self.s.neighbours[:, self.number]
        self.counts = (self.watched >= 0).sum(axis=1)[int(not self.s.live) :]
        met = [x for each in self.screens for x in each.get("arrivals", each.get("farmers", []))]
        self.farmers = [each for each in met if each.get("who", 1) > 0]
        self.computers = [each for each in met if each.get("who", 1) < 0]

    def share(self, name):
        return np.mean([name in each or name in each["boxes"] for each in self.later])

    def sees(self, span):
        low, *high = map(int, span.split(" to "))
        return all(low <= n <= max([low, *high]) for n in self.counts[self.counts > 0])

    def is_random(self):
        exact = self.s.mean[0][self.s.period[:, None], self.s.region]
        return not np.array_equal(self.payoffs, exact)

    def best_changes(self):
        return bool(np.diff(self.s.mean[0].argmax(axis=2), axis=0).any())

    def drifts(self):
        mean = self.s.mean[0][self.s.period]
        return bool(np.diff(mean, axis=0)[np.diff(self.s.phase) == 0].any())

    def share_paid(self, farmers):
        return np.mean(["payoff" in each for each in farmers or [{}]])

    def is_told_of_each_phase(self):
        told = [x["trial"] - 1 for x in self.screens if {"phase", "fresh"} & set(x["notices"])]
        return told == (np.flatnonzero(np.diff(self.s.phase)) + 1).tolist()

    def shares_regions(self):
        theirs = np.take_along_axis(self.s.region, self.watched, axis=1)
        return ((theirs == self.s.region[:, [self.number]]) | (self.watched < 0)).all()

    def counts_experience(self):
        region, since = self.s.region[:, self.number], []
        for now in range(len(region)):
            since.append(since[-1] + 1 if now and region[now] == region[now - 1] else 1)
        return all(x["boxes"]["own_experience"] == since[x["trial"] - 1] for x in self.later)


def never_false(_):
    """Of the interface, or of the server's settings: other tests see to these."""
    return True


N, SPAN = r"(\d+)", r"(\d+(?: to \d+)?)"
CLAIMS = {
    f"In each of {N} rounds you plant one of {N} crops": lambda x, rounds, crops: (
        (len(x.screens), len(x.s.options)) == (int(rounds), int(crops))
    ),
    f"In each of up to {N} rounds you plant one of {N} crops": lambda x, rounds, crops: (
        len(x.screens) < int(rounds) == len(x.s.phase) and len(x.s.options) == int(crops)
    ),
    "Not every crop is on offer": lambda x: any(
        len(y["options"]) < len(x.s.options) for y in x.screens
    ),
    "At any time, one crop yields more": lambda x: (np.diff(np.sort(x.mean))[:, -1] > 0).all(),
    "The crops may or may not differ": lambda x: (np.diff(np.sort(x.mean))[:, -1] == 0).any(),
    "Harvests can vary by chance": Seat.is_random,
    "Chance plays no part": lambda x: not x.is_random(),
    "What a crop yields on average can change": Seat.drifts,
    "The more points you collect": lambda x: x.config["real_world_currency_per_point"] > 0,
    "A harvest can also cost you points": lambda x: min(np.min(y["payoffs"]) for y in x.pool) < 0,
    "The crops are shuffled": never_false,
    "After a round you can look at what you harvested": lambda x: x.share("own_payoff") == 1,
    "In some seasons you can look at what you harvested": lambda x: 0 < x.share("own_payoff") < 1,
    "In others you cannot": lambda x: all(each["total"] is None for each in x.screens),
    "You do not see your harvests": lambda x: x.share("own_payoff") == 0,
    "You also see what each crop on offer": lambda x: x.share("harvests") == 1,
    "In some seasons you also see what each crop": lambda x: 0 < x.share("harvests") < 1,
    f"The game has {N} seasons": lambda x, n: (
        x.s.phase[-1] + 1 == int(n) and x.is_told_of_each_phase()
    ),
    "Another crop may then become the best": Seat.best_changes,
    "A season may bring new varieties": lambda x: x.screens[-1]["varieties"] > 1,
    "What you learnt about the old ones": lambda x: x.s.fresh[1:].any(),
    "A season may end early": lambda x: np.isfinite(x.s.criterion).any(),
    "For each round that is left out": never_false,
    "You may then have to wait": lambda x: x.s.criterion_by_individual,
    "During the game you move": lambda x: len({each["region"] for each in x.screens}) > 1,
    "A farmer's experience is": Seat.counts_experience,
    "Whether you can see other farmers depends": lambda x: (
        (x.s.neighbours < 0).all(axis=(0, 2)).any()
    ),
    f"You can look at what {SPAN} of the other farmers planted": lambda x, span: (
        x.sees(span) and x.share("choice1") > 0
    ),
    f"For {SPAN} of the other farmers, you see how many": lambda x, span: (
        all(sum(each["counts"]) == int(span) for each in x.later) and not x.farmers
    ),
    f"While you decide, you see what {SPAN} of": lambda x, span: (
        x.sees(span) and x.share("arrivals") == 1
    ),
    "Whenever that changes": never_false,
    "We tell you before the first round": lambda x: x.screens[0]["briefing"],
    "You cannot see any of them": lambda x: not x.counts.any() and not x.farmers,
    "In some rounds you see none of them": lambda x: 0 in x.counts and x.counts.any(),
    "Chance decides which of them": lambda x: len({len(each["farmers"]) for each in x.later}) > 1,
    "You can also see their experience": lambda x: (
        x.share("experience1") or all("experience" in each for each in x.farmers)
    ),
    "With their crop you see what they harvested": lambda x: x.share_paid(x.farmers) == 1,
    "In some seasons you see with their crop": lambda x: 0 < x.share_paid(x.farmers) < 1,
    "You never see their harvests": lambda x: x.share_paid(x.farmers) == 0,
    "With their crop you see further numbers": lambda x: all(y["attributes"] for y in x.farmers),
    "Each farmer keeps the same number": lambda x: (
        {y["who"] - 1 for y in x.farmers} <= {*x.watched.flat}
    ),
    "The farmers are shuffled": lambda x: not any("who" in each for each in x.farmers),
    "You cannot see the last crop of someone who has just arrived": lambda x: any(
        None in each["boxes"].values() for each in x.later
    ),
    "The farmers you see are in your region": Seat.shares_regions,
    "Their choices do not affect your harvest": never_false,
    "In some rounds you can see what a computer farmer": lambda x: x.computers,
    "It grows the same crops as you": lambda x: x.s.scripted_choice is not None,
    "You also see what it harvested": lambda x: x.share_paid(x.computers) == 1,
    "You never see what it harvested": lambda x: x.share_paid(x.computers) == 0,
    "Information such as your last crop": lambda x: x.later,
    "To open one|You may open as many|If you do not choose in time": never_false,
    f"You have {N} seconds": lambda x, n: int(n) == x.config["deadline_seconds"],
    "After a few questions you wait .* at most 10 minutes": lambda x: x.s.shape[2] > 1,
    "If too few come, the game may start with fewer": lambda x: (
        x.config["when_too_few"] == "smaller"
    ),
    "If we cannot offer you a game, you receive €2.00": lambda x: x.config["waiting_fee"] == 2,
}
# What must be said, if it is so.
OWED = {
    "other farmers planted|you see how many|While you decide": lambda x: x.counts.any(),
    "see none of them": lambda x: x.counts.any() and not x.counts.all(),
    "experience is": lambda x: x.share("own_experience"),
    "you move": lambda x: len({each["region"] for each in x.screens}) > 1,
    "computer farmer": lambda x: x.computers,
    "what they harvested": lambda x: x.share_paid(x.farmers),
    "can change from round": Seat.drifts,
    "seasons, and": lambda x: x.s.phase[-1],
    "cost you points": lambda x: (x.payoffs < 0).any(),
}
RIGHT_ANSWERS = {
    "What does your pay": lambda x: "The points",
    "Does chance play": lambda x: "Yes" if x.is_random() else "No",
    "Can a crop's average": lambda x: "Yes" if x.drifts() else "No",
    "What can happen when": lambda x: "Another crop" if x.best_changes() else "Nothing",
    "New varieties": lambda x: "I have to find",
    "You have just moved": lambda x: "Possibly",
    "What can you find out": lambda x: (
        "What they have"
        if x.share("arrivals")
        else "How many"
        if x.share("counts")
        else "What each planted"
    ),
    "Can you ever see what": lambda x: "Yes" if x.share_paid(x.farmers) else "No",
    "What were you told about a computer": lambda x: "It may",
}


@pytest.mark.parametrize("name", DESIGNS)
def test_each_sentence_and_each_right_answer_is_true_of_the_seat(name):
    study, persons, screens = played(name)
    for person in persons:
        seat = Seat(study, person, screens)
        chosen = words.written(facts.expected(study.room, person), study.room.config)
        paragraphs = words.paragraphs(chosen) + seat.screens[0].get("briefing", [])
        text = " ".join(each["text"] for each in paragraphs)
        for sentence in re.split(r"(?<=\.) ", text):
            [(found, holds)] = [(m, f) for x, f in CLAIMS.items() if (m := re.match(x, sentence))]
            assert holds(seat, *found.groups()), (person.seat, sentence)
        for said, is_so in OWED.items():
            assert re.search(said, text) or not is_so(seat), (person.seat, said)
        for question in chosen["quiz"]["questions"]:
            [right] = [f for x, f in RIGHT_ANSWERS.items() if question["text"].startswith(x)]
            assert question["answers"][question["right"] - 1].startswith(right(seat)), question


def test_english_and_german_have_the_same_entries_conditions_and_placeholders():
    def skeleton(value):
        if isinstance(value, dict):
            return {key: each if key == "only" else skeleton(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(skeleton, value))
        return set(re.findall(r"\{\w+\}", value)) if isinstance(value, str) else value

    assert skeleton(words.read("de")) == skeleton(words.read("en"))


def sightings(screen):
    """The option, and the payoff or NaN, of each choice of another that is on a screen."""
    if "counts" in screen:
        return [(k, np.nan) for k, count in enumerate(screen["counts"]) for _ in range(count)]
    farmers = screen.get("arrivals", screen.get("farmers", []))
    choices = [x.get("choice", screen["boxes"].get(f"choice{x['place']}")) for x in farmers]
    return [
        (k, x.get("payoff", np.nan)) for k, x in zip(choices, farmers, strict=True) if k is not None
    ]


@pytest.mark.parametrize("name", DESIGNS)
def test_the_export_is_read_as_what_was_on_the_screens(name, tmp_path):
    study, _, screens = played(name)
    study.table().to_csv(tmp_path / "choices.csv", index=False)
    data = read(tmp_path / "choices.csv")
    assert len(data.choice) == len(screens)
    rows = pd.DataFrame(data.table).reset_index(drop=True)
    for individual, own in rows.groupby("individual", observed=True):
        game, seat = divmod(int(individual) - 1, 100)
        met = [screens[key] for key in sorted(screens) if key[:2] == (game + 1, seat)]
        for (index, row), screen, following in zip(
            own.iterrows(), met, [*met[1:], None], strict=True
        ):
            seen = sightings(screen)
            counts = np.bincount([k for k, _ in seen], minlength=len(data.options))
            assert (
                counts.tolist()
                == (0 * counts if data.counts is None else data.counts[index]).tolist()
            )
            paid = row.filter(regex=r"seen_payoff\d").dropna()
            assert sorted(paid) == sorted(x for _, x in seen if not np.isnan(x))
            offered = [k for k, x in enumerate(data.options) if row.get(f"offered_{x}", 1)]
            assert offered == sorted(screen["options"])
            if following and "own_choice" in following["boxes"]:
                told = None if row.get("no_feedback") else row["payoff"]
                assert following["boxes"].get("own_payoff") == told
                for option, payoff in following.get("harvests", []):
                    assert row[f"shown_payoff_{data.options[option]}"] == payoff
