"""Designs by name or from a file."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from sociallearn.designs.design import MOST_ROUNDS, Count, Design, Share
from sociallearn.support.errors import unknown, wrong_kind
from sociallearn.support.settings import Settings, read_toml

NAMES = ("farming", "farming-solo", "reversal")
_FOLDER = Path(__file__).parent / "named"


def load(design: str | Path | Design) -> Design:
    """One of `NAMES`, or the design in a TOML file."""
    if isinstance(design, Design):
        return design
    if not isinstance(design, str | Path):
        raise wrong_kind("A design", "a name, a TOML file or a Design", design)
    if str(design) in NAMES:
        return Design.parse(read_toml(_FOLDER / f"{design}.toml"))
    if not Path(design).suffix and not Path(design).is_file():
        raise unknown("design", design, NAMES)
    return Design.parse(read_toml(design), str(design))


def farming(**changes: Any) -> Design:
    """Two groups of four in two regions, with migration (Deffner et al. 2020)."""
    return load("farming").replace(**changes)


def farming_solo(**changes: Any) -> Design:
    """The farming task played alone."""
    return load("farming-solo").replace(**changes)


class _Reversal(Settings):
    acquisition: Count
    reversal: Count
    reversals: Annotated[int, Field(ge=0, le=MOST_ROUNDS)]
    criterion: Share | None
    reversal_criterion: Share | None
    window: Count
    reversal_group_size: Count | None


def reversal(
    acquisition: int = 600,
    reversal: int = 600,
    *,
    reversals: int = 1,
    criterion: float | None = None,
    reversal_criterion: float | None = None,
    window: int = 50,
    reversal_group_size: int | None = None,
    **changes: Any,
) -> Design:
    """A+/B− for `acquisition` trials, then `reversals` reversals of `reversal` trials each.

    With a criterion, the phase ends once the share correct over `window` trials exceeds it, and
    its number of trials is the cap. `reversal_group_size=1` trains together and tests alone.
    """
    _Reversal.parse({name: value for name, value in locals().items() if name != "changes"})
    first = {"rounds": acquisition, "criterion": criterion, "window": window}
    later = {"rounds": reversal, "criterion": reversal_criterion, "window": window}
    later["group_size"] = reversal_group_size
    phases = [first, *[later] * int(reversals)]
    rounds = {"rounds": changes.pop("rounds")} if "rounds" in changes else {}
    return load("reversal").replace(**{"phases": phases} | changes).replace(**rounds)
