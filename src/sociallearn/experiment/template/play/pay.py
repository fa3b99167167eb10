"""What each person is owed. The pay page, the list of payments and the export all ask here."""

import re
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple
from urllib.parse import quote

from . import people

_CODES = {
    "finished": "code_finished",
    "declined": "code_declined",
    "unmatched": "code_unmatched",
    "dropped": "code_dropped",
    "never chose": "code_dropped",
}
_UNSEATED = {
    people.INVITED: "never came",
    people.READING: "never ready",
    people.WAITING: "left the lobby",
}


class Pay(NamedTuple):
    outcome: str
    points: float
    fee: Decimal
    bonus: Decimal
    waiting: Decimal

    @property
    def total(self):
        return self.fee + self.bonus + self.waiting


def owed(person, seat, config):
    """`seat` is None for someone who never had one."""
    played = seat is not None and seat.choices > 0 and not person.bot
    points = seat.points if seat else 0
    fee = config["participation_fee"] if played else 0
    rate = _exact(config["real_world_currency_per_point"]) if played else 0
    waiting = 0 if played or person.bot else _exact(config["waiting_fee"]) * _share(person, config)
    amounts = [_rounded(each, config) for each in (fee, rate * _exact(max(points, 0)), waiting)]
    return Pay(_outcome(person, played), points, *amounts)


def completion_code(person, pay, config):
    """Empty for someone who did not come from a platform, or has not come to an end."""
    return config[_CODES[pay.outcome]] if person.recruited and pay.outcome in _CODES else ""


def return_link(person, pay, config):
    code = completion_code(person, pay, config)
    values = person.link | {"id": person.label, "code": code}
    quoted = {name: quote(value, safe="") for name, value in values.items()}
    return _fill(config["return_url"], quoted) if code else ""


def bonus_line(person, pay, config):
    """The platform itself pays the fee, so this is all the rest. Empty if there is none."""
    amount = pay.total - pay.fee
    values = person.link | {"id": person.label, "amount": str(amount)}
    return _fill(config["bonus_line"], values) if person.recruited and amount else ""


def _outcome(person, played):
    if person.bot:
        return "bot"
    if person.status in people.ENDED:
        return person.status
    if not person.seated:
        return _UNSEATED[person.status]
    if not played:
        return "never chose"
    return "finished" if person.finished else "unfinished"


def _share(person, config):
    """Of the waiting fee: all of it if we sent them away, or else for the time that they waited."""
    if person.status == people.UNMATCHED:
        return 1
    return min(Decimal(person.waited) / _exact(max(config["arrival_seconds"], 1)), 1)


def _exact(number):
    return Decimal(number) if isinstance(number, Decimal) else Decimal(str(round(number, 10)))


def _rounded(amount, config):
    return _exact(amount).quantize(Decimal(10) ** -config["money_decimals"], ROUND_HALF_UP)


def _fill(pattern, values):
    return re.sub(r"\{(\w+)\}", lambda name: values.get(name[1], ""), pattern)
