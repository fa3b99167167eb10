"""Payoffs that a learning rule cannot use as they are."""

import re
from collections.abc import Iterator

import numpy as np

from sociallearn.data.doubts.doubt import Analysis, Doubt, line
from sociallearn.data.doubts.reading import Reading
from sociallearn.data.expressions import in_expression
from sociallearn.data.wording import span
from sociallearn.support.arrays import Floats, Ints

_FROM_ZERO = ("decay", "delta", "kalman", "two-rates")  # in these it matters where 0 lies
_FAR_FROM_ZERO = 30  # SDs; the published studies lie within 5
_ENOUGH_STEPS = 20
_SAMPLE = 200_000  # rows
_ANY_ZERO = (
    'The rules "relative" and "best-option" suit payoffs with any zero, and so do "delta" and '
    '"kalman" with first_payoff_updates_all = true. Name one under [model] or in sl.EWA, as in '
    'learning = "relative".'
)


def unsuited_rule(analysis: Analysis) -> Iterator[Doubt]:
    choices, rules = analysis.choices, analysis.rules
    rule, made = rules.get("learning", "decay"), choices.paid
    payoff, choice = choices.payoff[made], choices.choice[made]
    if not len(payoff):
        return
    mean, sd = payoff.mean(), payoff.std()
    if np.ptp(payoff) == 0:
        if rule in ("relative", "best-option"):
            evidence = (
                f"Every choice pays {mean:g}, and the {rule} rule learns only from differences "
                "between payoffs, so it would learn nothing."
            )
            remedy = "Name the column of payoffs, or else under [model] a rule that learns habits:"
            yield Doubt("payoff-rule", evidence, remedy, (line("learning", "decay"),), True)
        return
    chosen = np.bincount(choice)
    means = np.bincount(choice, payoff)[chosen > 0] / chosen[chosen > 0]
    losses = payoff.max() <= 0 or (means.max() < 0 and mean < -sd / 2 and len(payoff) >= 30)
    starts_at_zero = not (rules.get("first_payoff_updates_all") or rules.get("initial_attractions"))
    if rule == "decay" and losses:
        evidence = (
            f"Payoffs run from {span(payoff)}, and no option gains on average. Under the decay "
            "rule the options not chosen fade towards 0, so trying an option makes it look worse "
            "than leaving it alone."
        )
    elif rule in _FROM_ZERO and starts_at_zero and abs(mean) > _FAR_FROM_ZERO * sd:
        evidence = (
            f"Payoffs run from {span(payoff)}, far from the 0 at which attractions start. Under "
            f"the {rule} rule, having tried an option would count for much more than what it paid."
        )
    else:
        return
    column, lowest = choices.data_keys.get("payoff"), payoff.min() / choices.payoff_scale
    if column is None or choices.payoff_scale < 0:
        yield Doubt("payoff-rule", evidence, _ANY_ZERO, serious=True)
        return
    shifted = f"{in_expression(column)} {'-' if lowest > 0 else '+'} {abs(lowest):.6g}"
    columns = {**choices.data_keys.get("columns", {}), "above_worst": shifted}
    lines = line("payoff", "above_worst"), line("columns", columns)
    remedy = f"{_ANY_ZERO} Or keep the rule, and measure payoffs from the worst one:"
    yield Doubt("payoff-rule", evidence, remedy, lines, True)


def payoff_total(reading: Reading) -> Iterator[Doubt]:
    """A total of the trials so far, or of the whole game, in place of one trial's payoff."""
    choices, column = reading.choices, reading.spec.payoff
    rows = np.flatnonzero(choices.paid[:_SAMPLE])
    run = np.cumsum(choices.starts[:_SAMPLE])[rows]
    follows = np.diff(run) == 0
    if column is None or follows.sum() < _ENOUGH_STEPS:
        return
    payoff = choices.payoff[rows] / choices.payoff_scale
    steps = np.diff(payoff)[follows]
    switches = np.count_nonzero(np.diff(choices.choice[rows])[follows])
    if not steps.any() and switches >= _ENOUGH_STEPS and np.ptp(payoff) > 0:
        evidence = (
            f"{column!r} differs between individuals or blocks, but never from one trial to the "
            f"next, whatever is chosen: it stays {payoff[0]:g} from {reading.at(rows[0])}. It "
            "looks like the total of a whole game."
        )
        remedy = "If so, set payoff to the column that holds what each single choice paid."
        yield Doubt("payoff-total", evidence, remedy, serious=True)
    # Someone who finds a better option and keeps to it never earns less either, but rises seldom.
    rises = np.bincount(run[1:][follows], steps > 0).max() > max(4, len(choices.options))
    if (steps.min() >= 0 and rises) or _sums_another_column(reading, rows[1:][follows], steps):
        start = int(np.argmax(follows))
        shown = ", ".join(f"{each:g}" for each in payoff[run == run[start]][:5])
        evidence = (
            f"{column!r} looks like a running total: it goes {shown} from "
            f"{reading.at(rows[start])}."
        )
        remedy = "If so, name the column of each trial's own payoff, or work that out:"
        name = in_expression(column)
        gain = f"where(missing(lag({name})), {name}, {name} - lag({name}))"
        columns = {**reading.spec.columns, "own_payoff": gain}
        lines = line("payoff", "own_payoff"), line("columns", columns)
        yield Doubt("payoff-total", evidence, remedy, lines, True)


def _sums_another_column(reading: Reading, rows: Ints, steps: Floats) -> bool:
    """With losses a total falls too, and only the column that it sums gives it away."""
    rows, steps = rows[:500], steps[:500]
    return bool(np.ptp(steps)) and any(
        cells.dtype.kind in "iuf" and np.allclose(cells.to_numpy()[rows], steps)
        for name, cells in reading.choices.table.items()
        if name not in reading.spec.columns and not re.search("(?i)diff|change|delta", name)
    )
