"""Which column plays which role. A name proposes a column, and its values must bear that out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd

from sociallearn.data import names
from sociallearn.data.expressions import in_expression
from sociallearn.data.grouping import codes_of
from sociallearn.data.sheet import Sheet
from sociallearn.data.wording import toml
from sociallearn.support.arrays import Floats, Ints

# Patterns for `names.topic`, the likeliest first. They cover hBayesDM (subjID, choice, outcome),
# HDDM (subj_idx, response, feedback), oTree (participant.code, subsession.round_number), PsychoPy
# (participant, key_resp.keys, trials.thisN) and jsPsych (subject_id, response, trial_index).
_TOPICS = {
    "individual": (
        "individual|person|participant|subject|subj|sub|pid|ppt|actor|forager|prolific pid|worker",
        "player|animal|bird|monkey|mouse|rat|fish|who|agent|user",
        "|file",  # the empty topic is that of `id`
    ),
    "choice": (
        "choice|chosen|chosen option|option chosen|own choice",
        "response|resp|technique|tech|decision|action|pick|selection|selected|.+ keys|.+ clicked"
        "|key press|button pressed",
        "key|option|arm|deck|card|behaviou?r",
    ),
    "payoff": (
        "payoff|reward|outcome|points|feedback|payout|earnings|win",
        "success|succeed|score|gain",
    ),
    "trial": ("trial|round|subsession round|period|.+ this n", "(.+ )?bout|step|t|.+ this trial n"),
    "time": ("timestamp|datetime|date time|time stamp", "time|date"),
}
_BLOCKS = {"block", "run", "game", "phase", "condition", "split by", *names.SESSIONS}
_KINDS_OF_ROW = {"task", "phase", "trial part", "test part", "trial type"}
_MOST_OPTIONS = 20


@dataclass(frozen=True)
class Guess:
    columns: tuple[str, ...] = ()  # none, unless the values bear the guess out
    candidates: tuple[str, ...] = ()
    note: str = ""
    needed: bool = True  # whether the study would be wrong without an answer


@dataclass(frozen=True)
class Roles:
    guesses: dict[str, Guess] = field(default_factory=dict)
    keep_rows: str | None = None
    labels: tuple[str, ...] = ()  # of the choice


def guess_roles(sheet: Sheet) -> Roles:
    keep_rows, sheet = _trial_rows(sheet)
    values = _Values(sheet)
    individual = _individual(values)
    who = values.joined(individual.columns or individual.candidates[:1])
    choice = _guess(values, "choice", values.could_be_choice)
    guesses = {
        "individual": individual,
        "choice": choice,
        "payoff": _payoff(values, who),
        "trial": _trial(values, who),
        "group": _group(values, who),
        "time": _guess(
            values,
            "time",
            lambda name: values.count(name) > 1 and "index" not in name,
            anywhere=False,
        ),
    }
    labels = sheet.labels(choice.columns[0], False).categories if choice.columns else ()
    return Roles(guesses, keep_rows, tuple(labels))


class _Values:
    """A sheet's columns as codes and as numbers, each worked out once."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.codes, self.numbers = cache(self._codes), cache(self._numbers)

    def _codes(self, name: str) -> Ints:
        return np.asarray(pd.factorize(self.sheet[name])[0], dtype=np.int64)

    def _numbers(self, name: str) -> Floats:
        return self.sheet.parsed(name)[0]

    def count(self, name: str) -> int:
        return int(self.codes(name).max()) + 1

    def joined(self, columns: Sequence[str], *others: Ints) -> Ints:
        keys = [*others, *map(self.codes, columns)]
        return codes_of(*keys or [np.zeros(len(self.sheet), np.int64)])

    def named(self, pattern: str) -> list[str]:
        return [name for name in self.sheet.columns if re.fullmatch(pattern, names.topic(name))]

    def whole(self, name: str) -> bool:
        numbers = self.numbers(name)
        return bool((numbers == numbers.round()).all())

    def could_be_individual(self, name: str) -> bool:
        codes = self.codes(name)
        return bool(codes.min() >= 0 and np.median(np.bincount(codes)) >= 2)

    def could_be_choice(self, name: str) -> bool:
        if not 2 <= self.count(name) <= min(_MOST_OPTIONS, max(3, len(self.sheet) / 2)):
            return False
        return not (np.nan_to_num(self.numbers(name)) % 1).any()

    def counts_trials(self, name: str, who: Ints) -> bool:
        return self.whole(name) and self.joined([name], who).max() + 1 == len(who)


def _guess(
    values: _Values, role: str, borne_out: Callable[[str], bool], anywhere: bool = True
) -> Guess:
    """The likeliest name whose values fit, unless one just as likely holds something else."""
    for pattern in _TOPICS[role]:
        if fitting := list(filter(borne_out, values.named(pattern))):
            first = values.codes(fitting[0])
            if all(np.array_equal(first, values.codes(name)) for name in fitting):
                return Guess((fitting[0],))
            return Guess(candidates=tuple(fitting))
    hints = {word for each in _TOPICS[role] for word in re.findall(r"[a-z]{3,}", each)}
    hinted = [name for name in values.sheet.columns if hints.intersection(names.words(name))]
    free = (name for name in values.sheet.columns if names.topic(name) not in _BLOCKS)
    others = [name for name in free if anywhere and not _has_role(name)]
    return Guess(candidates=tuple(filter(borne_out, dict.fromkeys([*hinted, *others[:200]]))))


def _has_role(name: str) -> bool:
    topic = names.topic(name)
    return any(re.fullmatch(pattern, topic) for each in _TOPICS.values() for pattern in each)


def _individual(values: _Values) -> Guess:
    guess = _guess(values, "individual", values.could_be_individual)
    if "participant.code" in guess.candidates:  # oTree's own name, beside the optional label
        guess = Guess(("participant.code",))
    trials = list(filter(values.whole, values.named(_TOPICS["trial"][0])))
    if not (guess.columns and trials):
        return guess
    # An individual has each trial once, or once in each block.
    name, who = guess.columns[0], values.joined(guess.columns)
    places = values.named("|".join({*names.GROUPS, *names.SITES, "file"}))
    blocks = [each for each in values.named("|".join(_BLOCKS)) if each not in places]
    if any(values.counts_trials(trial, values.joined(blocks, who)) for trial in trials):
        return guess
    for place in places:
        if any(values.counts_trials(trial, values.joined([place], who)) for trial in trials):
            return Guess((), (name,), f"its names repeat; perhaps {toml([place, name])}")
    others = [
        other
        for other in values.sheet.columns
        if not _has_role(other)
        and values.could_be_individual(other)
        and values.counts_trials(trials[0], values.joined([other, *blocks]))
    ]
    note = f"{toml(name)} has some trials more than once"
    return Guess((), (*sorted(others, key=values.count)[:3], name), note)


def _payoff(values: _Values, who: Ints) -> Guess:
    order = np.argsort(who, kind="stable")
    follows = np.diff(who[order]) == 0

    def borne_out(name: str) -> bool:
        """Numbers that vary within individuals, and are no running total."""
        numbers = values.numbers(name)
        if 2 * np.isfinite(numbers).sum() <= (values.codes(name) >= 0).sum():
            return False
        steps = np.diff(numbers[order])[follows]
        steps = steps[np.isfinite(steps)]
        rising = (steps >= 0).all() and (steps > 0).sum() >= 3 * (who.max() + 1)
        return bool(steps.any() and not rising)

    guess = _guess(values, "payoff", borne_out)
    if (gains := values.named("gain")) and (losses := values.named("loss")):
        sign = "-" if np.nanmin(values.numbers(losses[0]), initial=0) >= 0 else "+"
        net = toml(f"{in_expression(gains[0])} {sign} {in_expression(losses[0])}")
        if guess.columns in ((), (gains[0],)):
            return Guess((), (gains[0], losses[0]), f'or "net", with columns = {{ net = {net} }}')
    return guess


def _trial(values: _Values, who: Ints) -> Guess:
    guess = _guess(values, "trial", lambda name: values.counts_trials(name, who), anywhere=False)
    if len(guess.candidates) > 1:  # several counters may give the same order
        orders = [np.lexsort((values.numbers(name), who)) for name in guess.candidates]
        if all(map(_has_role, guess.candidates)) and (np.array(orders) == orders[0]).all():
            return Guess(guess.candidates[:1])
    if guess.columns or guess.candidates:
        return guess
    counters = list(filter(values.whole, values.named("|".join(_TOPICS["trial"]))))
    for name in counters:
        for block in values.named("|".join(_BLOCKS)):
            run = values.joined([block], who)
            if values.counts_trials(name, run):
                ordered = (pd.Series(values.numbers(name)).groupby(run).diff().dropna() > 0).all()
                note = f"it starts again in each {toml(block)}, so it needs that as block"
                return Guess((), (name,), note, needed=not ordered)
    return Guess(candidates=tuple(counters), needed=bool(counters))


def _group(values: _Values, who: Ints) -> Guess:
    """Groups have several members, and their names may be used again in each session."""

    def shared(columns: Sequence[str]) -> bool:
        group = values.joined(columns)
        members = pd.Series(who).groupby(group).nunique()
        return all(values.codes(name).min() >= 0 for name in columns) and members.median() >= 2

    groups, sessions = (
        [name for name in values.named("|".join(topics)) if shared([name])]
        for topics in (names.GROUPS, names.SESSIONS)
    )
    if len(groups) != 1:
        return Guess(candidates=(*groups, *sessions))
    for session in sessions:
        divides = values.joined([session, *groups]).max() + 1 > values.count(groups[0])
        if divides and values.joined([session], who).max() == who.max():
            return Guess((session, *groups))
    return Guess((groups[0],))


def _trial_rows(sheet: Sheet) -> tuple[str | None, Sheet]:
    """PsychoPy and jsPsych write a row for every screen. The rule that keeps the trials alone."""
    values = _Values(sheet)
    loops = values.named(".+ this n")
    if len(loops) == 1 and 0 < (counted := values.codes(loops[0]) >= 0).mean() < 1:
        return f"not missing({in_expression(loops[0])})", sheet.take(np.flatnonzero(counted))
    if "trial_type" not in sheet.columns:
        return None, sheet
    for payoff in values.named(_TOPICS["payoff"][0]):
        paid = np.isfinite(values.numbers(payoff))
        for name in values.named("|".join(_KINDS_OF_ROW)):
            kinds = values.codes(name)
            if len(kind := np.unique(kinds[paid])) != 1 or kind[0] < 0:
                continue
            rows = kinds == kind[0]
            label = str(sheet[name][rows].iloc[0])
            if not rows.all() and paid[rows].mean() > 0.8 and "'" not in label:
                column = in_expression(name)
                known = f"not missing({column}) and " * bool((kinds < 0).any())
                return f"{known}{column} == '{label}'", sheet.take(np.flatnonzero(rows))
    return None, sheet
