"""The words of one person's pages. oTree escapes nothing, so it is done here."""

import html
from functools import cache
from pathlib import Path
from urllib.parse import quote

from play import facts, messages, pay, words
from play.game import TOO_LATE_SECONDS

from . import configs, storage

PICTURES = Path("_static/farming/pictures")
PICTURE_URL = "/static/farming/pictures/{}.svg"


def for_strangers(config):
    return escaped(words.written(facts.NOTHING, config))


def for_page(player):
    chosen, crops = _words(player)
    shown = {"t": chosen, "crops": crops, "paragraphs": words.paragraphs(chosen)}
    return escaped(shown | {"pilot": configs.of(player.session)["pilot"]})


def for_game(player):
    chosen, crops = _words(player)
    return {
        "words": chosen["game"] | {"attributes": chosen["attributes"]},
        "language": chosen["language"],
        "crops": crops,
        "has_varieties": "fresh" in _schedule(player).features,
        "participant": player.participant.code,
        "too_late_ms": 1000 * TOO_LATE_SECONDS,
        "most_visits": messages.MOST_VISITS,
        "most_ms": messages.MOST_MS,
    }


def for_the_end(player, person, owed):
    config = configs.of(player.session)
    code = pay.completion_code(person, owed, config)
    amounts = {"earned_fee": owed.fee, "bonus": owed.bonus, "waiting_pay": owed.waiting}
    has = {
        "recruited" if code else "not_recruited": True,
        "played": owed.fee or owed.bonus or owed.outcome == "finished",
        "waiting_pay": owed.waiting,
    }
    known = facts.NOTHING.adding([name for name in has if has[name]], points=owed.points)
    chosen = words.written(
        known, config, amounts | {"pay": owed.total}, code=person.code, completion_code=code
    )
    return escaped(
        {
            "t": chosen,
            "ending": chosen["endings"][owed.outcome.replace(" ", "_")],
            "is_owed": bool(owed.total) or owed.outcome == "finished",
            "completion_code": code,
            "return_link": pay.return_link(person, owed, config),
            "pilot": config["pilot"],
        }
    )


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
        for index, question in enumerate(_words(player)[0]["quiz"]["questions"])
    ]


def message(player, section, name):
    return escaped(words.read(configs.of(player.session)["language"])[section][name])


def escaped(value):
    return words.each_text(value, html.escape)


def _words(player):
    room, person = storage.find(player)
    chosen = words.written(facts.expected(room, person), configs.of(player.session))
    return chosen, _crops(_schedule(player).options, chosen["crops"])


def _schedule(player):
    room, person = storage.find(player)
    return room.store.sample(person.condition)


def _crops(options, names):
    """Options without a picture of their own get a seedling, each in another colour."""
    return [
        {
            "name": names.get(option, option),
            "picture": PICTURE_URL.format(quote(option) if option in _drawn() else "seedling"),
            "hue": 0 if option in _drawn() else round(360 * index / len(options)),
        }
        for index, option in enumerate(options)
    ]


@cache
def _drawn():
    return {path.stem for path in PICTURES.glob("*.svg")}
