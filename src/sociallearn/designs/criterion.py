"""When a phase ends early. `correct[t]` is how many of the session's members chose best on t."""

from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import inlined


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


@inlined
def next_trial(
    trial: int, correct: Ints | Floats, members: int, phase: Ints, criterion: Floats, window: Ints
) -> int:
    """The trial to play after `trial`; `len(phase)` once the session is over."""
    following = trial + 1
    if criterion_met(trial, correct, members, phase, criterion, window):
        while following < len(phase) and phase[following] == phase[trial]:
            following += 1
    return following
