"""A commented study file for a sheet's columns, with guesses for the user to confirm."""

import re
import textwrap

from sociallearn.data import choice_table, deffner
from sociallearn.data.doubts.options import no_choices
from sociallearn.data.roles import Guess, guess_roles
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import UNDECIDED, FileSpec
from sociallearn.data.wording import toml

_MOST_CANDIDATES = 6
_MEANINGS = {
    "individual": "who chose; a list of columns if names repeat between groups",
    "choice": "an empty, NA or NaN choice is a missed trial",
    "payoff": "what that one choice paid; without this line, every choice pays 1",
    "trial": "without this line, the rows are taken to be in order",
}

_RECOGNISED = """\
# These columns are recognised, so no key is needed here.
"""
_DATA = """\
# A column is named where its name and its values both fit. Confirm each, replace every "?"
# that is not in a comment, and then run `sociallearn check`.
{roles}
{missed}  # other labels that mean no choice
# missing = [-999]  # codes for "not known" in payoffs and covariates
# options = {options}  # needed only if one is never chosen
# offered = ["?", "?"]  # columns that name the options on offer, if not all always are
# no_feedback = "phase == 'test'"  # rows on which no payoff was shown
# block = "?"  # attractions start afresh in each
# categorical = ["?"]  # numbers that are codes
{keep_rows}  # other rows never happened
# fit_only = "age > 1"  # other rows still demonstrate, but are not fitted

# What did each individual see? Uncomment one of the five ways, or set social = [] below.
# 1. The others in my group, on the previous trial
# group = {group}
# simultaneous = true
# 2. Ready-made counts, in a column for each option
# counts = {counts}
# counts_include_self = false
# 3. A column for each neighbour
# neighbours = {{ choice = ["?", "?"] }}
# 4. An event log; with no audience, everyone in the group watches
# audience = {audience}
# time = {time}
# window = "20min"  # or "10 events"
# 5. Demonstrations on rows of their own, between the watcher's trials
# observed = "role == 'demonstrator'"

# [data.cues]  # a value for each option; name it in option_cues below
# success = {{ from = {payoff_column}, summary = "mean" }}
"""
_MODEL = """
[model]
# learning = "decay"  # or "delta", in which only the chosen option's attraction moves
# social = ["conformity"]  # [] is asocial; add a column's name for a bias towards demonstrators
# option_cues = ["success"]

[formulas]
# default = "1 + (1 | individual)"
# social_weight = "1 + trial + (1 | individual)"
"""


def starter(sheet: Sheet, spec: FileSpec) -> str:
    names = textwrap.fill(f"Columns: {toml(list(sheet.columns))[1:-1]}", 98)
    keys = [
        f"{key} = {toml(value)}" for key, value in spec.model_dump(exclude_defaults=True).items()
    ]
    header = "\n".join([textwrap.indent(names, "# "), "", "[data]", *keys])
    if deffner.recognises(sheet) or choice_table.recognises(sheet):
        return f"{header}\n{_RECOGNISED}{_MODEL}"
    roles = guess_roles(sheet)
    guess, missed = roles.guesses, no_choices(roles.labels)
    options = [label for label in roles.labels if label not in missed] or ["a", "b"]
    watchers = [
        name for name in sheet.columns if re.search("(?i)watch|attend|audience|observer", name)
    ]
    data = _DATA.format(
        roles="\n".join(_role(role, guess[role]) for role in _MEANINGS),
        missed=f"missed = {toml(missed)}" if missed else '# missed = ["miss"]',
        keep_rows=f"keep_rows = {toml(roles.keep_rows)}"
        if roles.keep_rows
        else '# keep_rows = "age > 1"',
        options=toml(options),
        group=_value(guess["group"]) + _candidates(guess["group"], "  # "),
        counts=toml(dict.fromkeys(options, UNDECIDED)),
        audience=toml(watchers or [UNDECIDED]),
        time=_value(guess["time"]) + _candidates(guess["time"], "  # "),
        payoff_column=_value(guess["payoff"]),
    )
    return f"{header}\n{data}{_MODEL}"


def _role(role: str, guess: Guess) -> str:
    """An open question stays in force, so that the file cannot be used before it is answered."""
    optional = "# " * (not guess.columns and not guess.needed)
    return f"{optional}{role} = {_value(guess)}  # {_MEANINGS[role]}" + _candidates(guess, "\n#   ")


def _value(guess: Guess) -> str:
    return toml(guess.columns if len(guess.columns) > 1 else (*guess.columns, UNDECIDED)[0])


def _candidates(guess: Guess, opening: str) -> str:
    if not guess.candidates:
        return ""
    shown = toml(guess.candidates[:_MOST_CANDIDATES])[1:-1]
    more = ", ..." * (len(guess.candidates) > _MOST_CANDIDATES)
    return f"{opening}candidates: {shown}{more}" + f" ({guess.note})" * bool(guess.note)
