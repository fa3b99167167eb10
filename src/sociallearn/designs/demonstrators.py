"""What scripted demonstrators do. It depends on no one's play, so it is drawn beforehand."""

from typing import Any

import numpy as np

from sociallearn.designs.keys import DesignKeys
from sociallearn.designs.parts import Demonstrator, shares
from sociallearn.designs.payoffs import draw_by_region
from sociallearn.designs.schedule import NO_CHOICE, Schedule
from sociallearn.support.arrays import Ints


def scripts(
    design: DesignKeys, schedule: Schedule, labels: Ints, rng: np.random.Generator
) -> dict[str, Any]:
    """A demonstrator has a box for each demonstration that it may make before one trial."""
    casts = design.by_phase("demonstrators")
    boxes = max(sum(len(each.per_trial) - 1 for each in cast) for cast in casts)
    if not boxes:
        return {}
    (sessions, trials, _), regions = schedule.shape, design.regions
    choice = np.full((sessions, trials, regions, boxes), NO_CHOICE, np.int8)
    names = ["who", *(name for name in design.shows if name not in ("who", "payoff"))]
    attributes = {name: np.zeros((trials, boxes)) for name in names}
    newcomers = len(design.demonstrators)
    for number, (cast, phase) in enumerate(zip(casts, design.all_phases, strict=True)):
        rows, box = np.flatnonzero(schedule.phase == number), 0
        before = 0 if phase.demonstrators is None else newcomers
        for place, each in enumerate(cast, before + 1):
            own = slice(box, box := box + len(each.per_trial) - 1)
            choice[:, rows, :, own] = _choices(each, schedule, rows, labels[:, number], rng)
            for name, value in (each.attributes | {"who": -place}).items():
                attributes[name][rows, own] = value
        newcomers += len(phase.demonstrators or ())
    paid = np.empty(choice.shape)
    for box in range(boxes):  # each demonstration has a draw of its own
        drawn = draw_by_region(schedule, rng)
        paid[..., [box]] = np.take_along_axis(drawn, np.maximum(choice[..., [box]], 0), axis=3)
    return {
        "scripted_choice": choice,
        "scripted_payoff": np.where(choice == NO_CHOICE, 0.0, paid),
        "scripted_attributes": attributes,
    }


def _choices(
    demonstrator: Demonstrator,
    schedule: Schedule,
    trials: Ints,
    labels: Ints,
    rng: np.random.Generator,
) -> Ints:
    """(sessions, trials, regions, its boxes)"""
    best, options = schedule.best[:, schedule.period[trials], :, None], len(schedule.options)
    most = len(demonstrator.per_trial) - 1
    count = rng.choice(most + 1, best.shape, p=shares(demonstrator.per_trial, most + 1))
    made = np.arange(most) < count
    if demonstrator.choices:
        script = np.array([schedule.options.index(each) for each in demonstrator.choices])
        number = count.cumsum(axis=1) - count + np.arange(most)
        chosen = labels[np.arange(len(best))[:, None, None, None], script[number % len(script)]]
    else:
        others = np.arange(options) != best[..., None]
        if schedule.offered is not None:
            others &= schedule.offered[:, trials, None, None]
        mistake = (rng.random((*made.shape, options), np.float32) * others).argmax(axis=4)
        errs = (rng.random(made.shape) >= (demonstrator.skill or 0)) & others.any(axis=4)
        chosen = np.where(errs, mistake, best)
    return np.where(made, chosen, NO_CHOICE)
