"""The words in texts/, filled in for one player. oTree escapes nothing, so it is done here."""

import html
import re
import tomllib
from functools import cache
from pathlib import Path
from urllib.parse import quote

from otree.session import CreateSessionInvalidArgs

from . import messages, records, schedules

FOLDER = Path("texts")
PICTURES = Path("_static/farming/pictures")
PICTURE_URL = "/static/farming/pictures/{}.svg"


def check(language):
    known = sorted(path.stem for path in FOLDER.glob("*.toml"))
    if language not in known:
        raise CreateSessionInvalidArgs(f"Unknown language {language!r}. Valid: {', '.join(known)}.")
    try:
        _read(language)
    except ValueError as error:
        raise CreateSessionInvalidArgs(f"texts/{language}.toml is not valid: {error}.") from None


def for_page(player):
    words = _words(player)
    return escaped({"t": words, "crops": _crops(player, words)})


def for_game(player):
    words = _words(player)
    return {
        "words": words["game"],
        "language": words["language"],
        "crops": _crops(player, words),
        "participant": player.participant.code,
        "most_visits": messages.MOST_VISITS,
        "most_ms": messages.MOST_MS,
    }


def quiz(player):
    """Each question, with the player's last answer and whether it was right."""
    given = dict(enumerate(player.quiz_answers.split(",") if player.quiz_answers else []))
    return [
        {
            "name": f"question{index}",
            "text": question["text"],
            "correct": given.get(index) == str(question["right"]),
            "answered": index in given,
            "answers": [
                {"value": number, "text": text, "given": given.get(index) == str(number)}
                for number, text in enumerate(question["answers"], start=1)
            ],
        }
        for index, question in enumerate(_words(player)["quiz"]["questions"])
    ]


def escaped(value):
    return _each_text(value, html.escape)


@cache
def _read(language):
    return tomllib.loads((FOLDER / f"{language}.toml").read_text(encoding="utf-8-sig"))


def _words(player):
    words = _read(player.session.config["language"])
    facts = _facts(player, words)

    def fill(text):
        return re.sub(r"\{(\w+)\}", lambda name: str(facts.get(name[1], name[0])), text)

    return _each_text(_applicable(words, _features(player)), fill)


def _facts(player, words):
    def number(text):
        return text.replace(".", words["decimal_mark"])

    def money(amount):
        digits = re.sub(r"0{1,4}$", "", f"{amount:.6f}")  # two decimals, or more if needed
        return words["money"].replace("{amount}", number(digits))

    config, schedule = player.session.config, schedules.load(player.group.schedule)
    fee, bonus, total = records.pay(player)
    return {
        "rounds": len(schedule["phase"]),
        "phases": len(set(schedule["phase"])),
        "crops": len(schedule["options"]),
        "deadline": number(f"{config['deadline_seconds']:g}"),
        "points": number(f"{round(player.points, 2):.10g}"),
        "code": player.participant.code,
        "fee": money(fee),
        "bonus": money(bonus),
        "pay": money(total),
        "per_100_points": money(100 * config["real_world_currency_per_point"]),
    }


def _features(player):
    schedule = schedules.load(player.group.schedule)
    has = {
        "group": any(other >= 0 for boxes in schedule["neighbours"][-1] for other in boxes),
        "migration": any(1 in experience for experience in schedule["experience"][1:]),
        "phases": len(set(schedule["phase"])) > 1,
        "deadline": player.session.config["deadline_seconds"] > 0,
    }
    return {feature for feature, present in has.items() if present}


def _applicable(value, features):
    """Without the entries whose `only` names something that this design lacks."""
    if isinstance(value, dict):
        return {key: _applicable(each, features) for key, each in value.items()}
    if isinstance(value, list):
        needs = [set(each.get("only", [])) if isinstance(each, dict) else set() for each in value]
        return [each for each, need in zip(value, needs, strict=True) if need <= features]
    return value


def _each_text(value, change):
    if isinstance(value, dict):
        return {key: _each_text(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_each_text(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _crops(player, words):
    """Options without a picture of their own get a seedling, each in another colour."""
    options = schedules.load(player.group.schedule)["options"]
    drawn = {path.stem for path in PICTURES.glob("*.svg")}
    return [
        {
            "name": words["crops"].get(option, option),
            "picture": PICTURE_URL.format(quote(option) if option in drawn else "seedling"),
            "hue": 0 if option in drawn else round(360 * index / len(options)),
        }
        for index, option in enumerate(options)
    ]
