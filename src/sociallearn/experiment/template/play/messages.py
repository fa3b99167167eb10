"""What a browser may send.

    {"type": "join"}                                  on connecting, and after being away
    {"type": "ping"}                                  in answer to every state
    {"type": "look", "trial": 7, "visits": [...], "shown_ms": 900}
    {"type": "choose", "trial": 7, "visits": [...], "option": 2, "response_ms": 3200}

A visit is [box, opened_ms, closed_ms, device]. Sending one again is harmless. Where choices are
live, "choose" also says how many of the others' choices were on the screen, as "arrived".
"""

MOST_VISITS = 5000  # in one round
MOST_MS = 2**31 - 1
DEVICES = ("mouse", "touch", "keyboard")

_KEYS = {
    "join": {"type"},
    "ping": {"type"},
    "look": {"type", "trial", "visits", "shown_ms"},
    "choose": {"type", "trial", "visits", "option", "response_ms"},
}
_COUNTS = ("trial", "option", "response_ms", "shown_ms", "arrived")


def is_well_formed(message):
    if not isinstance(message, dict) or not isinstance(message.get("type"), str):
        return False
    visits = message.get("visits", [])
    return (
        set(message) - {"arrived"} == _KEYS.get(message["type"])
        and all(_is_count(message.get(key, 0)) for key in _COUNTS)
        and isinstance(visits, list)
        and len(visits) <= MOST_VISITS
        and all(map(_is_visit, visits))
    )


def fits(message, screen):
    """Whether the boxes and the option that it names were on this screen."""
    is_offered = "option" not in message or message["option"] in screen["options"]
    return is_offered and all(box in screen["boxes"] for box, *_ in message["visits"])


def merge(stored, sent):
    """Every visit once. One that was still open when last sent may have grown."""
    latest = {}
    for visit in sorted(stored + sent, key=lambda visit: visit[1:3]):
        latest[visit[0], visit[1]] = visit
    return list(latest.values())[:MOST_VISITS]


def _is_count(value):
    return type(value) is int and 0 <= value <= MOST_MS


def _is_visit(visit):
    if not isinstance(visit, list) or len(visit) != 4:
        return False
    box, opened, closed, device = visit
    times_are_valid = _is_count(opened) and _is_count(closed) and opened <= closed
    return isinstance(box, str) and times_are_valid and device in DEVICES
