"""Labels that were taken for options and are none, and options that were not on offer."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from sociallearn.data.cells import label_of, to_labels
from sociallearn.data.choices import MISSED, Choices
from sociallearn.data.doubts.doubt import Doubt, line
from sociallearn.data.doubts.reading import Reading, first_in_file
from sociallearn.data.grouping import changes
from sociallearn.data.labels import find
from sociallearn.data.wording import counted, listed, quoted

_WORDS = re.compile(
    r"(none|null|nil|na|nan|nat|nd|undefined|unknown|unclear|blank|empty|invalid|omi(t|tted|ssion)"
    r"|miss(ed|ing)?(trial|response|value|data)?|timed?out|timeup|too(slow|late)|unanswered"
    r"|nr|skipped|aborted|expired"
    r"|(no|not|non)(resp|response|reply|answer|answered|choice|key|press|decision|data|recorded|seen)"
    r"|keine(antwort|angabe|wahl)|fehlend|zulangsam|manquant|sinrespuesta)"
)
_SIGNS = {*". .. ... - -- --- – — ? ?? ??? [] {} ()".split(), "[ ]", "''", '""'}  # noqa: SIM905
_SAMPLE = 5_000  # rows
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def no_choices(labels: Sequence[str]) -> list[str]:
    """The labels that are customary for a missed trial and do not belong among the others."""
    numbers = {label: float(label) for label in labels if _NUMBER.fullmatch(label)}
    signs = {label for label in labels if not re.search(r"\w", label)}
    found = [label for label in labels if _WORDS.fullmatch(re.sub(r"[\W_]", "", label.casefold()))]
    found += [sign for sign in signs & _SIGNS if signs <= _SIGNS or len(sign) > 1]  # "." beside ","
    long = [label for label in numbers if re.fullmatch(r"-?(99+[789]?|(7|8)\2\2+)|-(77|88)", label)]
    others = [value for label, value in numbers.items() if label not in long]
    found += [label for label in long if all(abs(numbers[label]) > 3 * abs(n) for n in others)]
    for label in {"-1", "-9", "0"} & numbers.keys():
        rest = [each for each in labels if each != label and each not in found]
        values = [numbers[each] for each in rest if each in numbers]
        counting = sorted(values) == list(
            range(int(label == "-1" or 0 not in values), max(map(int, values), default=0) + 1)
        )
        if not values or (label != "0" and counting):  # -1, 0 and 1 may all be real
            found.append(label)
    return [label for label in labels if label in found] if len(labels) - len(found) > 1 else []


def missed_label(reading: Reading) -> Iterator[Doubt]:
    spec, choices = reading.spec, reading.choices
    if spec.listed_options:  # the user has listed the options
        return
    labels, why, serious = no_choices(choices.options), "", True
    if not labels and (labels := _never_paid(choices)):
        ends = choices.options[0], choices.options[-1]
        serious = labels[0] in ends and labels[0] in ("0", "-1", "9")  # a word may be an opt-out
        why = " It always pays 0, as no other option does."
    if not labels:
        return
    rows = np.flatnonzero(np.isin(choices.choice, [choices.options.index(n) for n in labels]))
    others = [label for label in choices.options if label not in labels]
    evidence = (
        f"{spec.choice!r} is {' or '.join(map(quoted, labels))} in {counted(len(rows), 'row')}, "
        f"first in {reading.at(first_in_file(choices, rows))}. That was taken for an option "
        f"beside {listed(others)}.{why}"
    )
    remedy = "If it means that no choice was made, say so:"
    yield Doubt(
        "missed-label", evidence, remedy, (line("missed", [*spec.missed, *labels]),), serious
    )


def _never_paid(choices: Choices) -> list[str]:
    """The one option that is seldom "chosen" and always pays 0, too often for that to be chance."""
    size, choice = len(choices.options), choices.choice[choices.paid]
    chosen = np.bincount(choice, minlength=size)
    paying = np.bincount(choice, choices.payoff[choices.paid] != 0, size)
    never = np.flatnonzero((paying == 0) & (chosen > 0))
    if size < 3 or len(never) != 1 or (times := chosen[never[0]]) >= 0.1 * len(choice):
        return []
    by_chance = (1 - paying.sum() / (len(choice) - times)) ** times
    return [choices.options[never[0]]] if by_chance < 1e-4 else []


def misspelt_option(reading: Reading) -> Iterator[Doubt]:
    """A rare word that is one slip of the fingers away from a common one."""
    choices = reading.choices
    if reading.spec.listed_options:
        return
    chosen = np.bincount(choices.choice[choices.made], minlength=len(choices.options))
    for index in np.flatnonzero((chosen > 0) & (chosen < 0.01 * chosen.sum())):
        rare = choices.options[index]
        for common, times in zip(choices.options, chosen, strict=True):
            if times > 20 * chosen[index] and _one_slip(rare, common):
                row = first_in_file(choices, np.flatnonzero(choices.choice == index))
                evidence = (
                    f"{quoted(rare)} was taken for an option of its own. It is chosen in "
                    f"{counted(chosen[index], 'row')}, first in {reading.at(row)}, and "
                    f"{quoted(common)} in {times:,}."
                )
                remedy = (
                    "If it is misspelt, correct it in the file, or count those trials as missed:"
                )
                lines = (line("missed", [*reading.spec.missed, rare]),)
                yield Doubt("rare-option", evidence, remedy, lines, True)
                break


def _one_slip(a: str, b: str) -> bool:
    """Two letters swapped, or one left out or put in before the last."""
    short, long = sorted((a, b), key=len)
    if len(b) < 4 or not (a + b).replace(" ", "").replace("_", "").isalpha():
        return False
    if len(short) == len(long):
        return any(
            a[:n] + a[n + 1] + a[n] + a[n + 2 :] == b for n in range(len(a) - 1)
        ) and not re.search(r"[ _]\w\w$|[a-z][A-Z]{2}$", a)
    return any(long[:n] + long[n + 1 :] == short for n in range(1, len(long) - 1))


def not_all_offered(reading: Reading) -> Iterator[Doubt]:
    """Two columns that always name two different options, of which the choice is always one."""
    spec, choices = reading.spec, reading.choices
    rows, size = np.flatnonzero(choices.choice[:_SAMPLE] != MISSED), len(choices.options)
    runs = changes(choices.choice[rows]).sum() if len(rows) else 0  # a repeat is no new evidence
    if spec.offered or size < 3 or (2 / size) ** runs > 0.01:
        return
    named = {}
    for name, cells in choices.table.iloc[rows].items():
        # The first cell rules out most columns, far sooner than labelling them would.
        if name not in spec.label_columns and label_of(cells.iloc[0]) in choices.options:
            codes = find(to_labels(cells), choices.options)
            if codes.min() >= 0 and (codes != choices.choice[rows]).any():
                named[str(name)] = codes
    follows = ~changes(choices.individual[rows])  # offers change from trial to trial
    named = {name: codes for name, codes in named.items() if (changes(codes) & follows).any()}
    for a, b in combinations(list(named)[:20], 2):
        among = (named[a] == choices.choice[rows]) | (named[b] == choices.choice[rows])
        if among.all() and (named[a] != named[b]).all():
            evidence = (
                f"In all {len(rows):,} rows examined, from {reading.at(rows[0])} on, the choice is "
                f"one of the two in {a!r} and {b!r}. All {size} options were taken to be on offer."
            )
            remedy = "If only those two were, say so:"
            yield Doubt("not-all-offered", evidence, remedy, (line("offered", [a, b]),), True)
            return
