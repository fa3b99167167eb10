"""When a phase ends early. `correct[t]` is how many of those who count chose best on t."""

import numpy as np

from sociallearn.designs.schedule import Schedule
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.jit import compiled, inlined


@inlined
def criterion_met(
    trial: int, correct: Ints | Floats, members: int, phase: Ints, criterion: Floats, window: Ints
) -> bool:
    """Whether the share correct, over a full window of this phase, exceeds its criterion."""
    now = phase[trial]
    first = trial + 1 - window[now]
    if not criterion[now] > 0.0 or first < 0 or phase[first] != now:
        return False
    total = 0
    for each in range(first, trial + 1):
        total += correct[each]
    return bool(total / (window[now] * members) > criterion[now])


def trials_to_criterion(schedule: Schedule, is_correct: Bools) -> Ints:
    """(sessions, phases, members): the trial of the phase on which it was first met, or 0."""
    members = 1 if schedule.criterion_by_individual else schedule.shape[2]
    correct = is_correct if members == 1 else is_correct.sum(axis=2, keepdims=True)
    rule = schedule.phase, schedule.criterion, schedule.criterion_window
    return _first_met(np.ascontiguousarray(correct, np.int16), members, *rule)


@compiled
def _first_met(correct: Ints, members: int, phase: Ints, criterion: Floats, window: Ints) -> Ints:
    sessions, trials, units = correct.shape
    met = np.zeros((sessions, len(criterion), units), np.int32)
    for session, unit, trial in np.ndindex(sessions, units, trials):
        own, now = correct[session, :, unit], phase[trial]
        if not met[session, now, unit] and criterion_met(
            trial, own, members, phase, criterion, window
        ):
            met[session, now, unit] = trial + 1 - np.searchsorted(phase, now)
    return met
