"""Ready-made counts, or neighbours' columns, in which one's own choice is among the others'."""

from collections.abc import Iterator

import numpy as np

from sociallearn.data.choices import MISSED
from sociallearn.data.doubts.doubt import Doubt, line
from sociallearn.data.doubts.reading import Reading, first_in_file
from sociallearn.data.expressions import in_expression
from sociallearn.data.wording import quoted

_ENOUGH = 12  # exceptions that were to be expected; none happens by chance once in 100,000 times
_SAMPLE = 200_000  # rows


def own_choice_seen(reading: Reading) -> Iterator[Doubt]:
    """Others' choices sometimes leave out the option that one chose last. One's own never does.

    How often that was to be expected is shown by the choices just before and after it, which
    follow the crowd as closely.
    """
    spec, choices = reading.spec, reading.choices
    if spec.layout not in ("counts", "neighbours") or choices.counts is None:
        return
    choice, counts = choices.choice[:_SAMPLE], choices.counts[:_SAMPLE]
    made, told = choice != MISSED, np.asarray(counts.any(axis=1))
    usable = made & np.roll(made, 1) & np.roll(made, 2) & told & (choices.position[:_SAMPLE] > 2)
    if "trial" in reading.trials.clocks:  # after an absent row, one's last choice is an older one
        steps = np.diff(reading.trials.clocks["trial"][:_SAMPLE], prepend=0)
        usable &= steps <= (np.median(steps[usable]) if usable.any() else 0)
    rows = np.flatnonzero(usable)
    now, last, before = (int((counts[rows, choice[rows - n]] == 0).sum()) for n in range(3))
    opening = choices.starts[:_SAMPLE] & made
    if now == 0 and min(last, before) >= _ENOUGH and told[opening].mean() > 0.5:
        yield _same_trial(reading, len(rows), last)
    elif last <= min(now, before) // 50 and min(now, before) >= _ENOUGH:
        if spec.counts_include_self:
            return
        alone = rows[counts[rows, choice[rows - 1]] == 1]
        row = first_in_file(choices, alone if len(alone) else rows)
        evidence = (
            f"In {len(rows) - last:,} of {len(rows):,} rows examined, the individual's own last "
            f"choice is among those it saw, as {quoted(choices.options[choice[row - 1]])} is in "
            f"{reading.at(row)}. If only others were counted, it would be absent from about "
            f"{min(now, before):,}."
        )
        if spec.counts:
            remedy = "If the counts include oneself, say so:"
            yield Doubt(
                "own-choice-seen", evidence, remedy, (line("counts_include_self", True),), True
            )
        else:
            remedy = "If a column of neighbours is oneself, leave it out, or blank those cells."
            yield Doubt("own-choice-seen", evidence, remedy, serious=True)


def _same_trial(reading: Reading, examined: int, expected: int) -> Doubt:
    spec = reading.spec
    evidence = (
        f"In all {examined:,} rows examined, the choice being made is already among those seen, "
        f"and there is something to see on the first trial, as in {reading.at(0)}. If earlier "
        f"choices were counted, it would be absent from about {expected:,}."
    )
    if not spec.counts:
        remedy = "If the columns hold this trial's choices, use lag() of the others' columns."
        return Doubt("same-trial-seen", evidence, remedy, serious=True)
    earlier = {f"last_{name}": f"lag({in_expression(name)})" for name in spec.counts.values()}
    lines = (
        line("columns", spec.columns | earlier),
        line("counts", {option: f"last_{name}" for option, name in spec.counts.items()}),
        line("counts_include_self", True),
    )
    remedy = "If they count this trial's choices, use those of the trial before:"
    return Doubt("same-trial-seen", evidence, remedy, lines, True)
