"""The words in texts/, chosen and filled in for one person."""

import re
import tomllib
from functools import cache
from itertools import groupby
from pathlib import Path

from . import facts

FOLDER = Path(__file__).parents[1] / "texts"


def languages():
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


@cache
def read(language):
    return tomllib.loads((FOLDER / f"{language}.toml").read_text(encoding="utf-8-sig"))


def written(known, config, amounts=None, **texts):
    """The words that are true of `known`, a `Facts`. `amounts` of money and `texts` fill blanks."""
    words = read(config["language"])
    amounts = (amounts or {}) | {
        "fee": config["participation_fee"],
        "waiting_fee": config["waiting_fee"],
        "per_100_points": 100 * config["real_world_currency_per_point"],
    }
    blanks = texts | {name: _money(each, config, words) for name, each in amounts.items()}
    blanks |= {name: _span(each, words) for name, each in known.numbers.items()}
    blanks["wait"] = _duration(config["arrival_seconds"], words)

    def fill(text):
        return re.sub(r"\{(\w+)\}", lambda name: blanks.get(name[1], name[0]), text)

    return each_text(_applicable(words, known.features), fill)


def briefing(room, person):
    """What the instructions could not say before this person had a seat."""
    expected, actual = (
        paragraphs(written(known(room, person), room.config))
        for known in (facts.expected, facts.actual)
    )
    return [paragraph for paragraph in actual if paragraph not in expected]


def paragraphs(words):
    """The instructions, with neighbouring entries of one heading joined."""
    sections = groupby(words["instructions"]["sections"], lambda section: section["heading"])
    return [
        {"heading": heading, "text": " ".join(each["text"] for each in entries)}
        for heading, entries in sections
    ]


def each_text(value, change):
    if isinstance(value, dict):
        return {key: each_text(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [each_text(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _applicable(value, features):
    """Without the entries whose `only` names something that is not so."""
    if isinstance(value, dict):
        return {key: _applicable(each, features) for key, each in value.items()}
    if isinstance(value, list):
        needs = [set(each.get("only", [])) if isinstance(each, dict) else set() for each in value]
        return [each for each, need in zip(value, needs, strict=True) if need <= features]
    return value


def _number(value, words):
    return f"{round(value, 2):.10g}".replace(".", words["decimal_mark"])


def _span(values, words):
    low, high = _number(min(values), words), _number(max(values), words)
    return low if low == high else words["span"].replace("{low}", low).replace("{high}", high)


def _money(amount, config, words):
    """With more decimals than the currency has, if a rate needs them."""
    whole, decimals = f"{float(amount):.6f}".split(".")
    decimals = decimals.rstrip("0").ljust(config["money_decimals"], "0")
    digits = words["decimal_mark"].join(filter(None, [whole, decimals]))
    return words["money"].replace("{amount}", digits)


def _duration(seconds, words):
    unit, count = (
        ("minutes", seconds / 60) if seconds > 60 and not seconds % 60 else ("seconds", seconds)
    )
    return words[unit].replace("{n}", _number(count, words))
