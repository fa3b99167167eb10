"""What a column's name suggests. A name only raises a question; the values answer it."""

import re

_FILLERS = {"id", "ids", "idx", "index", "code", "label", "name", "nb", "no", "nr", "num", "number"}
SESSIONS = {"session", "sess", "batch", "sitting"}
GROUPS = {"group", "room", "team", "troop", "flock", "colony", "aviary", "tank", "dyad", "chain"}
SITES = {"site", "lab", "laboratory", "location", "experiment", "exp", "study", "population"}
COHORTS = {"cohort", "wave", "class", "school", "game", "run", "slot", "timeslot"}
DATES = {"date", "day", "weekday", "month", "year"}
SEXES = {"sex", "gender"}


def words(name: str) -> list[str]:
    """`subjID`, `subj_id` and `Subj.ID` are all subj and id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def topic(name: str) -> str:
    """The name without words such as id: "session" for `session.code`, `SessionNr` and the like."""
    if is_seat(name):
        return "seat"
    name = re.sub(r"(?i)^(player|participant)\.(?!code$|label$|id)|_in_subsession$", "", name)
    name = re.sub(r"(?i)^([a-z]{4,}?)(id|nr|num)$", r"\1", name)
    return " ".join(word for word in words(name) if word not in _FILLERS)


def is_seat(name: str) -> bool:
    """Whether it numbers the members of a group or session."""
    text = " ".join(words(name))
    return bool(re.search(r"\b(id|nr|number) in (group|session|room)$|^seat( \w+)?$", text))
