"""A commented study file for a sheet's columns, with guesses for the user to confirm."""

import json
import re
import textwrap

from sociallearn.data import choice_table, deffner
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import FileSpec

# The words that suggest each role, the likeliest first.
_HINTS = {
    "individual": "individual person participant subject player actor forager animal subj pid id",
    "choice": "choice chosen option technique tech behaviour behavior action response arm decision",
    "payoff": "payoff reward points succeed success outcome score earnings",
    "trial": "trial round period bout step",
    "group": "group room team troop session",
    "time": "timestamp datetime time date",
}
_MISSES = {
    "miss",
    "missed",
    "missing",
    "timeout",
    "none",
    "null",
    "-",
    ".",
    "?",
    "-1",
    "-99",
    "-999",
}
_MOST_SHOWN = 12

_RECOGNISED = """\
# These columns are recognised, so no key is needed here.
"""
_DATA = """\
# Names are guessed from the header. Confirm each, then run `sociallearn check`.
{individual}  # who chose; a list of columns if names repeat between groups
{choice}  # an empty, NA or NaN choice is a missed trial
{payoff}
{trial}  # the order of the rows otherwise
# missed = {missed}  # other labels that mean no choice
# options = {options}  # needed only if one is never chosen
# block = "?"  # attractions start afresh in each
# categorical = ["?"]  # numbers that are codes
# keep_rows = "age > 1"  # other rows never happened
# fit_only = "age > 1"  # other rows still demonstrate, but are not fitted

# What did each individual see? Uncomment one of the four ways, or set social = [] below.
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
    names = textwrap.fill(f"Columns: {_toml(list(sheet.columns))[1:-1]}", 98)
    keys = [
        f"{key} = {_toml(value)}" for key, value in spec.model_dump(exclude_defaults=True).items()
    ]
    header = "\n".join([textwrap.indent(names, "# "), "", "[data]", *keys])
    if deffner.recognises(sheet) or choice_table.recognises(sheet):
        return f"{header}\n{_RECOGNISED}{_MODEL}"
    guess = {role: _guess(sheet, hints.split()) for role, hints in _HINTS.items()}
    labels = list(sheet.labels(guess["choice"], False).categories) if guess["choice"] else []
    options = [label for label in labels if label.casefold() not in _MISSES]
    missed = [label for label in labels if label.casefold() in _MISSES]
    if not 0 < len(options) <= _MOST_SHOWN:
        options = ["a", "b"]
    watchers = [
        name for name in sheet.columns if re.search("(?i)watch|attend|audience|observer", name)
    ]
    fields = {
        role: f"{role} = {_toml(str(guess[role]))}" if guess[role] else f'# {role} = "?"'
        for role in ("individual", "choice", "payoff", "trial")
    }
    data = _DATA.format(
        **fields,
        missed=_toml(missed or ["miss"]),
        options=_toml(options),
        group=_toml(guess["group"] or "?"),
        counts="{ " + ", ".join(f'{_toml(label)} = "?"' for label in options) + " }",
        audience=_toml(watchers or ["?"]),
        time=_toml(guess["time"] or "?"),
        payoff_column=_toml(guess["payoff"] or "?"),
    )
    return f"{header}\n{data.replace('# missed', 'missed', 1) if missed else data}{_MODEL}"


def _guess(sheet: Sheet, hints: list[str]) -> str | None:
    """The shortest name that holds the likeliest word."""
    for hint in hints:
        fitting = [name for name in sheet.columns if hint in re.split(r"[\W_\d]+", name.casefold())]
        if fitting:
            return min(fitting, key=len)
    return None


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
