"""Laying the data out on the buffers, with several individuals side by side."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sociallearn.compiler.lanes import LANES
from sociallearn.data.choices import MISSED, Choices
from sociallearn.data.spec import NAMED_SOCIAL_RULES
from sociallearn.inference.pooling import Pools
from sociallearn.models.buffers import TrialBuffers, log_counts, uses_social
from sociallearn.models.rules import Rules
from sociallearn.models.timing import covariates_of
from sociallearn.models.trial import Trial
from sociallearn.regression.columns import spread
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.blame import blaming
from sociallearn.support.errors import InputError, unknown

EMPTY = -1


@dataclass(frozen=True, eq=False)
class Packing:
    row: Ints  # (steps, LANES): the data's row in each place, or EMPTY
    step: Ints  # (rows,): the place of each row
    lane: Ints
    stretches: Ints  # where each run of steps starts, and the last one ends

    def unpack(self, results: Floats) -> Floats:
        """From (steps, columns, LANES) to (rows, columns)."""
        return results[self.step, :, self.lane]


def pack(choices: Choices, pattern: Ints) -> Packing:
    """Long sequences go side by side, and short ones fill what is left of a lane.

    Those whose rows have the same run of `pattern` become neighbours, and can share parameters.
    """
    first = np.flatnonzero(choices.starts)
    length = np.diff(first, append=len(choices))
    signature = np.add.reduceat(
        pd.util.hash_array(pattern * len(choices) + choices.position), first
    )
    order = np.lexsort((signature, -length))
    lengths, place = length[order].tolist(), np.empty((len(first), 2), np.int64)
    longest, shortest, stretches = 0, len(first) - 1, [0]
    while longest <= shortest:
        start, end = stretches[-1], stretches[-1] + lengths[longest]
        for lane in range(LANES):
            step = start
            if longest <= shortest:
                place[order[longest]] = step, lane
                step, longest = step + lengths[longest], longest + 1
            while longest <= shortest and step + lengths[shortest] <= end:
                place[order[shortest]] = step, lane
                step, shortest = step + lengths[shortest], shortest - 1
        stretches.append(end)
    rows = np.arange(len(choices))
    row = np.full((stretches[-1], LANES), EMPTY)
    steps, lanes = np.repeat(place[:, 0] - first, length) + rows, np.repeat(place[:, 1], length)
    row[steps, lanes] = rows
    return Packing(row, steps, lanes, np.array(stretches))


def record(
    choices: Choices, trial: Trial, packing: Packing, pools: Mapping[str, Pools]
) -> TrialBuffers:
    rules, row = trial.rules, packing.row
    seen = choices.demonstrations if trial.widths.attributes else None
    demonstrators = np.diff(seen.start) if seen else np.zeros(len(choices), np.int64)
    buffers = TrialBuffers(trial, np.append(demonstrators, 0)[row].max(axis=1))
    codes, numbers = _codes(choices, rules), _numbers(choices, rules)
    for name, (everyone, agreeing, features) in pools.items():
        numbers[f"{name} features"] = features.reshape(len(choices), -1)
        for kind, sizes in (("everyone", everyone), ("agreeing", agreeing)):
            codes |= {f"{name} {kind} {n}": size for n, size in enumerate(sizes.T)}
    for name in trial.codes:
        buffers.code(name)[:] = codes[name][row]
    for name, code in (("choice", MISSED), ("starts", 1), ("scored", 0)):
        buffers.code(name)[row == EMPTY] = code
    for name in trial.numbers:
        buffers.number(name)[:] = numbers[name][row].swapaxes(1, 2)
    if seen:
        slot = np.repeat(buffers.slot_start[packing.step] - seen.start[:-1], demonstrators)
        slot, lane = slot + np.arange(len(slot)), np.repeat(packing.lane, demonstrators)
        buffers.slot_choice[slot, lane] = seen.choice
        for column, name in enumerate(rules.attributes):
            buffers.slot_attributes[slot, column, lane] = seen.attributes[name]
    return buffers


def units(choices: Choices, rules: Rules) -> dict[str, float]:
    """The standard scale of payoffs and of each cue and attribute that `rules` use."""
    if rules.social and choices.counts is None:
        raise InputError(
            "These data do not say what anyone saw, so they fit only an asocial model "
            "(--model asocial, or social = []). Or describe what was seen in a study file."
        )
    attributes = choices.demonstrations.attributes if choices.demonstrations else {}
    found = {"payoff": spread(choices.payoff[choices.paid])}
    for name in rules.option_cues:
        if name not in choices.cues:
            raise unknown("cue", name, choices.cues, "option_cues")
        assert choices.counts is not None
        found[f"cue {name}"] = spread(choices.cues[name][choices.counts.any(axis=1)])
    for name in rules.attributes:
        if name not in attributes:
            valid = [*NAMED_SOCIAL_RULES, *attributes]
            raise InputError(
                f"{unknown('social rule or attribute', name, valid, 'social')} A demonstrator's "
                "attribute must be listed in `attributes` when the data are read."
            )
        found[f"attribute {name}"] = spread(attributes[name])
    return found


def _codes(choices: Choices, rules: Rules) -> dict[str, np.ndarray]:
    before: Ints = np.cumsum(choices.paid) - choices.paid
    codes: dict[str, np.ndarray] = {
        "choice": choices.choice,
        "starts": choices.starts,
        "scored": choices.scored,
        "unpaid": ~choices.paid,
        "first_payoff": before == np.maximum.accumulate(before * choices.starts),
    }
    if choices.counts is not None:
        codes["anyone"] = np.asarray(choices.counts.any(axis=1))
        codes["social"] = uses_social(rules, codes["anyone"], choices.position)
    for column in rules.forget_at:
        values = _numeric(choices, column, "forget_at")
        if not np.isin(values, (0, 1)).all():
            raise InputError(f"forget_at: {column} must be 1 on the trial after a change, else 0.")
        codes[f"at {column}"] = values
    return codes


def _numbers(choices: Choices, rules: Rules) -> dict[str, Floats]:
    numbers = {"payoff": choices.payoff[:, None], "weight": np.ones((len(choices), 1))}
    numbers |= {f"cue {name}": cue for name, cue in choices.cues.items()}
    if choices.counts is not None:
        numbers |= {"counts": choices.counts, "log_counts": log_counts(rules, choices.counts)}
    if not isinstance(initial := rules.initial_attractions, float):
        named = (
            initial
            if isinstance(initial, dict)
            else dict(zip(choices.options, initial, strict=False))
        )
        if set(named) != set(choices.options) or len(initial) != len(named):
            raise InputError(
                f"initial_attractions needs a column for each of {', '.join(choices.options)}."
            )
        columns = [
            _numeric(choices, named[each], "initial_attractions") for each in choices.options
        ]
        numbers["initial_attractions"] = np.column_stack(columns)
    return numbers


def _numeric(choices: Choices, column: str, key: str) -> Floats:
    with blaming(key):
        read = covariates_of(choices, [column]).rows[column]
    values: Floats = pd.to_numeric(read, errors="coerce").to_numpy(float)
    # Initial attractions matter only on a first trial, so later rows may be blank.
    needed = choices.starts | (key != "initial_attractions")
    for row in choices.source_row[needed & ~np.isfinite(values)]:
        raise InputError(f"{key}: row {row}, column {column} is not a number.")
    return np.nan_to_num(values)
