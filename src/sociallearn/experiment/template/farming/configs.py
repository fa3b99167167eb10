"""A session's settings: completing them, and refusing a session that could not be played."""

from otree import settings
from otree.session import CreateSessionInvalidArgs
from play import lobby, words

from . import schedules

_DEFAULTS = {
    "bots": 0,
    "games": 0,  # with numbered seats; 0 for as many as the participants fill
    "closed": False,
    "money_decimals": settings.REAL_WORLD_CURRENCY_DECIMAL_PLACES,
} | settings.SESSION_CONFIGS[0]
_AMOUNTS = (
    *("participation_fee", "real_world_currency_per_point", "waiting_fee", "places"),
    *("fewest_people", "arrival_seconds", "deadline_seconds", "notice_seconds"),
)
_POSITIVE = ("absent_seconds", "idle_seconds", "tick_seconds")


def of(session):
    """A setting that was added since the session was opened has its present value."""
    config = _DEFAULTS | session.config
    return config | {"pilot": bool(config["pilot"] or config["bots"] or session.is_demo)}


def default():
    return _DEFAULTS


def check(config, participants):
    config = _DEFAULTS | config
    for problem in _problems(config):
        raise CreateSessionInvalidArgs(problem)
    schedules.plan(config, participants)


def _problems(config):
    language, known = config["language"], words.languages()
    if language not in known:
        yield f"Unknown language {language!r}. Valid: {', '.join(known)}."
    try:
        words.read(language)
    except ValueError as error:
        yield f"texts/{language}.toml is not valid: {error}."
    if config["when_too_few"] not in lobby.WHEN_TOO_FEW:
        valid = ", ".join(lobby.WHEN_TOO_FEW)
        yield f"Unknown when_too_few {config['when_too_few']!r}. Valid: {valid}."
    for name in (*_AMOUNTS, *_POSITIVE):
        value, least = config[name], "above 0" if name in _POSITIVE else "0 or more"
        if isinstance(value, str | None) or value < 0 or (name in _POSITIVE and not value):
            yield f"{name} must be a number, {least}, not {value!r}."
    if config["return_url"] and not config["return_url"].startswith(("https://", "http://")):
        yield "return_url must start with https://, or be empty."
