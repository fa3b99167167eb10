"""Designs by name or from a file."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from sociallearn.designs.design import Design
from sociallearn.designs.keys import names_a_table
from sociallearn.designs.parts import MOST_ROUNDS, Count, Share
from sociallearn.support.errors import InputError, unknown, wrong_kind
from sociallearn.support.settings import Settings, read_toml
from sociallearn.support.signatures import keywords_of

NAMES = ("farming", "farming-solo", "reversal", "four-arms", "imitation", "restless")
_FOLDER = Path(__file__).parent / "named"


def load(design: str | Path | Design) -> Design:
    """Get a design by its name, or from a file.

    Parameters
    ----------
    design : str, Path or Design
        One of `NAMES`, or a TOML file. A design is returned as it is.

    Returns
    -------
    Design

    Examples
    --------
    >>> design = sl.designs.load("farming-solo")
    """
    if isinstance(design, Design):
        return design
    if not isinstance(design, str | Path):
        raise wrong_kind("A design", "a name, a TOML file or a Design", design)
    if str(design) in NAMES:
        return Design.parse(read_toml(_FOLDER / f"{design}.toml"))
    if Path(design).is_dir() or Path(design).suffix == ".nc":
        raise InputError(f"{design}: a fitted study cannot stand for a design here. Name a design.")
    if not Path(design).suffix and not Path(design).is_file():
        raise unknown("design", design, NAMES)
    keys = read_toml(design)
    levels = (x for each in _tables_in(keys.get("conditions")) for x in _tables_in(each))
    for table in (keys, *levels):
        for key in ("network", "payoff_file"):
            if names_a_table(table.get(key)):
                table[key] = Path(design).parent / table[key]
    return Design.parse(keys, str(design))


def _tables_in(table: Any) -> list[dict[str, Any]]:
    return [x for x in table.values() if isinstance(x, dict)] if isinstance(table, dict) else []


@keywords_of(Design)
def farming(**changes: Any) -> Design:
    """Get the game of Deffner et al. (2020): two groups of four in two regions, with migration.

    Parameters
    ----------
    options, regions, group_size, ...
        Any keys of a `Design`, to change them.

    Returns
    -------
    Design

    Examples
    --------
    >>> design = sl.designs.farming(group_size=8, rounds=50)
    """
    return load("farming").replace(**changes)


@keywords_of(Design)
def farming_solo(**changes: Any) -> Design:
    """Get the farming game, played alone.

    Parameters
    ----------
    options, regions, rounds, ...
        Any keys of a `Design`, to change them.

    Returns
    -------
    Design

    Examples
    --------
    >>> design = sl.designs.farming_solo(rounds=50)
    """
    return load("farming-solo").replace(**changes)


@keywords_of(Design)
def four_arms(**changes: Any) -> Design:
    """Get the task of Toyokawa & Gaissmaier (2022): three sure options and a better, risky one.

    Parameters
    ----------
    options, group_size, rounds, ...
        Any keys of a `Design`, to change them.

    Returns
    -------
    Design

    Examples
    --------
    >>> design = sl.designs.four_arms(group_size=1)
    """
    return load("four-arms").replace(**changes)


@keywords_of(Design)
def imitation(**changes: Any) -> Design:
    """Get the task of Najar et al. (2020): blocks with a skilled, an unskilled or no demonstrator.

    Parameters
    ----------
    options, group_size, rounds, ...
        Any keys of a `Design`, to change them.

    Returns
    -------
    Design

    Examples
    --------
    >>> design = sl.designs.imitation(reliability=(0.6, 0.4))
    """
    return load("imitation").replace(**changes)


@keywords_of(Design)
def restless(**changes: Any) -> Design:
    """Get a restless bandit: four options whose mean payoffs drift.

    Parameters
    ----------
    options, group_size, rounds, ...
        Any keys of a `Design`, to change them.

    Returns
    -------
    Design

    Examples
    --------
    >>> design = sl.designs.restless(drift={"sd": 5, "decay": 0.95})
    """
    return load("restless").replace(**changes)


class _Reversal(Settings):
    acquisition: Count
    reversal: Count
    reversals: Annotated[int, Field(ge=0, le=MOST_ROUNDS)]
    criterion: Share | None
    reversal_criterion: Share | None
    window: Count
    reversal_group_size: Count | None


@keywords_of(Design)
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
    """Get a task in which A pays and B does not, until that is reversed.

    Parameters
    ----------
    acquisition, reversal : int
        The trials of the first phase, and of each later one. With a criterion, their cap.
    reversals : int
        How many phases follow the first.
    criterion, reversal_criterion : float, optional
        The share correct that ends the first phase, and each later one.
    window : int
        The number of latest trials over which that share is taken.
    reversal_group_size : int, optional
        The size of groups after the first phase. With 1, agents train together and are tested
        alone.
    options, group_size, reliability, ...
        Any keys of a `Design`, to change them.

    Returns
    -------
    Design

    Examples
    --------
    >>> design = sl.designs.reversal(100, 100, reliability=(0.8, 0.2))
    """
    _Reversal.parse({name: value for name, value in locals().items() if name != "changes"})
    first = {"rounds": acquisition, "criterion": criterion, "window": window}
    later = {"rounds": reversal, "criterion": reversal_criterion, "window": window}
    later["group_size"] = reversal_group_size
    phases = [first, *[later] * int(reversals)]
    rounds = {"rounds": changes.pop("rounds")} if "rounds" in changes else {}
    return load("reversal").replace(**{"phases": phases} | changes).replace(**rounds)
