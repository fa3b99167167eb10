"""How large an input may be. Each limit lies far above any published study."""

from sociallearn.support.errors import InputError

ROWS = 10_000_000
COLUMNS = 5_000
OPTIONS = 100
CELLS = 200_000_000  # rows × options × (1 + cues)
UNASKED_SIGHTINGS = 2_000_000  # choices seen, kept one by one although no rule asked for them
STORED_SIGHTINGS = 100_000_000  # choices seen, kept one by one for demonstrator attributes
COMPANIONS = 20_000_000  # choices made in view within a trial, kept with their ticks
PAIRED_SIGHTINGS = 1_000_000_000  # choices seen, visited one by one for cues of pairs


def refuse_above(limit: int, count: int, what: str, advice: str = "") -> None:
    if count > limit:
        raise InputError(f"Too many {what}: the limit is {limit:,}. {advice}".strip())
