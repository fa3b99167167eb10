"""What a player is shown in a round. Nothing else about the game reaches a browser."""

import random

PRIVATE = "slots"  # which of the schedule's boxes stands in each place: it would identify people


def draw(schedule, trial, seat, last_choices, last_reward):
    """The screen for `trial` (from 1). `last_choices` has None for those who made no choice."""
    now = trial - 1
    experience = schedule["experience"][now]
    neighbours = schedule["neighbours"][now][seat]
    slots = _shuffled(slot for slot, other in enumerate(neighbours) if other >= 0)
    boxes = {}
    notices = []
    if trial > 1:
        boxes["own_choice"] = last_choices[seat]
        boxes["own_payoff"] = last_reward
        boxes["own_experience"] = experience[seat]
        for place, slot in enumerate(slots, start=1):
            shown = schedule["choice_shown"][now][seat][slot]
            boxes[f"choice{place}"] = last_choices[neighbours[slot]] if shown else None
            boxes[f"experience{place}"] = experience[neighbours[slot]]
        if schedule["phase"][now] != schedule["phase"][now - 1]:
            notices.append("phase")
        if experience[seat] == 1:
            notices.append("migration")
    return {
        "region": schedule["region"][now][seat],
        "options": _shuffled(range(len(schedule["options"]))),
        "boxes": boxes,
        "notices": notices,
        PRIVATE: slots,
    }


def public(screen):
    return {key: value for key, value in screen.items() if key != PRIVATE}


def _shuffled(items):
    items = list(items)
    random.shuffle(items)
    return items
