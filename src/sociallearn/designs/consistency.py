"""What the keys of a design must agree in."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sociallearn.designs.keys import GRADED, DesignKeys
from sociallearn.designs.parts import Payoff
from sociallearn.support.errors import InputError, unknown

MOST_MEMBERS = 1000
MOST_BOXES = 50_000_000  # rounds × members × members of a group
_SHOWABLE = ("payoff", "who", "tie")
# The columns that a choice table has, or may have, of its own.
_TAKEN = (
    *("session", "individual", "trial", "group", "choice", "payoff", "optimal", "experience"),
    *("phase", "phase_trial", "hard", "after_change", "after_migration", "new_phase", "bot"),
    *("new_region", "options", "played_design", "type", "tick", "order", "who", "tie", "repeated"),
    *("option_set", "no_feedback", "criterion", "trials_to_criterion"),
)
_TAKEN_STARTS = ("seen_", "shown_", "dwell_", "offered_", "initial_", "mean_", "watched")
_already_played = ContextVar("already_played", default=False)


def refuse_contradictions(design: DesignKeys) -> None:
    for problems in _CHECKS:
        for problem in problems(design):
            raise InputError(problem)


@contextmanager
def already_played() -> Iterator[None]:
    """Within this block, a design is not refused because whole points distort its payoffs.

    It is for the stored design of a study that has been run, whose results must still open.

    Returns
    -------
    context manager

    Examples
    --------
    >>> with sl.live.already_played():
    ...     design = sl.designs.farming(gap=13)
    """
    token = _already_played.set(True)
    try:
        yield
    finally:
        _already_played.reset(token)


def _size_problems(design: DesignKeys) -> Iterator[str]:
    if design.alone and design.group_size > 1:
        yield f"group_size: {design.group_size} players cannot play with alone = true."
    if design.members > MOST_MEMBERS:
        yield f"group_size: regions × group_size may be at most {MOST_MEMBERS:,}."
    if design.rounds * design.members * design.group_size > MOST_BOXES:
        yield f"rounds × regions × group_size² may be at most {MOST_BOXES:,}."


def _phase_problems(design: DesignKeys) -> Iterator[str]:
    if not design.phases:
        return
    if design.phase_rounds:
        yield "phase_rounds: give either this or [[phases]], not both."
    if (total := sum(phase.rounds for phase in design.phases)) != design.rounds:
        yield f"rounds: {design.rounds} is not the {total} that the phases add up to."
    for number, phase in enumerate(design.phases, 1):
        if design.group_size % (phase.group_size or 1):
            yield (
                f"group_size: a group of {design.group_size} cannot be split into groups of "
                f"{phase.group_size} for phase {number}."
            )
        for key in ("migrate_every", "turnover_every"):
            if phase.criterion is not None and getattr(design, key):
                yield f"criterion: phase {number} cannot end early in a design with {key}."
        if phase.conditions.keys() != design.phases[0].conditions.keys():
            yield f"conditions: phase {number} must name the same conditions as phase 1."


def _offer_problems(design: DesignKeys) -> Iterator[str]:
    for offer in filter(None, dict.fromkeys(design.by_phase("offered"))):
        if isinstance(offer, int):
            if offer > len(design.options):
                yield f"offered: {offer} is more than the {len(design.options)} options."
            continue
        for label in (label for each in offer for label in each if label not in design.options):
            yield str(unknown("option", label, design.options, "offered"))


def _best_problems(design: DesignKeys) -> Iterator[str]:
    if design.best is None:
        return
    if len(design.best) != design.regions:
        yield f"best: needs a row for each of the {design.regions} regions, not {len(design.best)}."
    for number in (number for row in design.best for number in row):
        if not 1 <= number <= len(design.options):
            yield f"best: {number} is no option; they count from 1 to {len(design.options)}."


def _payoff_problems(design: DesignKeys) -> Iterator[str]:
    tables = design.by_phase("payoffs")
    yield from _option_problems(design) if any(tables) else _best_against_rest_problems(design)
    chances = (each.chance for table in tables for each in (table or {}).values())
    if design.rewards != (1, 0) and not (design.reliability or any(chances)):
        yield "rewards: is for all-or-nothing payoffs, which have a reliability or a chance."
    if design.rewards[0] <= design.rewards[1]:
        yield "rewards: what a success pays comes first, and must be the larger."


def _option_problems(design: DesignKeys) -> Iterator[str]:
    for key in (*GRADED, "reliability", "best"):
        if getattr(design, key) is not None:
            yield f"{key}: does not apply where payoffs says what each option pays."
    stated = [(design.payoffs, design.rounds)] if design.payoffs else []
    for number, phase in enumerate(design.phases or (), 1):
        stated += [(phase.payoffs, phase.rounds)] if phase.payoffs else []
        if not (phase.payoffs or design.payoffs):
            yield f"payoffs: phase {number} has none. Give them to each phase, or to the design."
    is_graded = not all(each.chance for table, _ in stated for each in table.values())
    for table, rounds in stated:
        for label in table.keys() - set(design.options):
            yield str(unknown("option", label, design.options, "payoffs"))
        for label in (label for label in design.options if label not in table):
            yield f"payoffs: {label} is missing."
        for label, payoff in table.items():
            for problem in _distribution_problems(design, payoff, rounds, is_graded):
                yield f"payoffs.{label}: {problem}"


def _distribution_problems(
    design: DesignKeys, payoff: Payoff, rounds: int, is_graded: bool
) -> Iterator[str]:
    numbers = payoff.mean or payoff.chance or (0.0,)
    if len(numbers) not in (1, rounds):
        yield f"give one number, or one for each of the {rounds} rounds, not {len(numbers)}."
    if is_graded and payoff.chance and (len(numbers) > 1 or design.drift):
        yield "a chance can change over the rounds only if every option has a chance."
    if design.decimals is not None and payoff.sd < 10**-design.decimals:
        amounts = payoff.mean or payoff.values or design.rewards
        off_grid = any(abs(round(x, design.decimals) - x) > 1e-9 for x in amounts)
        if payoff.sd or off_grid:
            yield f"rounding to {design.decimals} decimals would change its mean or SD. Keep more."


def _best_against_rest_problems(design: DesignKeys) -> Iterator[str]:
    if design.decimals is not None:
        yield "decimals: applies only with payoffs. Otherwise, whole_points does the rounding."
    if design.drift and design.whole_points and not design.reliability:
        yield "drift: a mean could drift below 0, so set whole_points = false."
    for key in GRADED:
        if design.reliability and getattr(design, key) is not None:
            yield f"{key}: is for graded payoffs, but reliability makes them all-or-nothing."
        if not design.reliability and getattr(design, key) is None:
            yield f"{key}: missing. Give best_mean, gap and sd, or else reliability or payoffs."
    if design.reliability and design.reliability[0] < design.reliability[1]:
        yield "reliability: the best option's chance comes first, and cannot be the smaller."
    if design.reliability and not design.whole_points:
        yield "whole_points: is for graded payoffs, but reliability makes them all-or-nothing."
    if design.whole_points and design.best_mean and design.gap:
        remedy = "For plain normal payoffs, set whole_points = false."
        if design.gap > (lowest := min(design.best_mean)):
            yield f"gap: {design.gap:g} below a best_mean of {lowest:g} is negative. {remedy}"
        elif not _already_played.get() and design.distortion:
            yield f"{design.distortion} Use more points. {remedy}"


def _migration_problems(design: DesignKeys) -> Iterator[str]:
    if design.migrate_every and design.regions == 1:
        yield "migrate_every: there is nowhere to go with regions = 1."
    if design.first_migration and not design.migrate_every:
        yield "first_migration: needs migrate_every."


def _network_problems(design: DesignKeys) -> Iterator[str]:
    if isinstance(design.network, str):
        if design.ties:
            yield "ties: needs a network that lists the seats that each seat sees."
        return
    size = design.group_size
    if len(design.network) != size:
        yield f"network: has {len(design.network)} rows, but group_size is {size}."
    for seat, seen in enumerate(design.network, 1):
        if len(set(seen)) < len(seen) or not all(1 <= s <= size and s != seat for s in seen):
            yield f"network: row {seat} must list other seats from 1 to {size}, each at most once."
    if design.ties and list(map(len, design.ties)) != list(map(len, design.network)):
        yield "ties: needs a weight for each seat that network lists."
    strongest = max((each for row in design.ties or () for each in row), default=0)
    if design.ties_are == "chances" and strongest > 1:
        yield (
            f"ties: a weight is the chance of seeing that neighbour, which cannot be {strongest:g}."
            ' Rescale them, or set ties_are = "attributes" to let rules weigh neighbours by "tie".'
        )


def _showing_problems(design: DesignKeys) -> Iterator[str]:
    numbers = [name for name, each in design.covariates.items() if each.is_number]
    for name in design.shows:
        if name in design.covariates and name not in numbers:
            yield f"shows: {name} has labels, and only numbers can be shown. Code it as 0 and 1."
        if name not in (*_SHOWABLE, *numbers):
            yield str(unknown("attribute", name, (*_SHOWABLE, *numbers), "shows"))
    if design.visible == "counts" and design.shows:
        yield 'shows: with visible = "counts", nothing is seen of any one neighbour.'
    if "tie" in design.shows and not design.ties:
        yield "shows: a tie needs a network with weights."
    if design.ties_are == "attributes" and "tie" not in design.shows:
        yield 'ties_are: as attributes, ties have no effect unless shows lists "tie".'


def _demonstrator_problems(design: DesignKeys) -> Iterator[str]:
    shown = set(design.shows) - {"payoff", "who"}
    scripts = [design.demonstrators, *(each.demonstrators or () for each in design.phases or ())]
    for each in (each for script in scripts for each in script):
        for label in (label for label in each.choices or () if label not in design.options):
            yield str(unknown("option", label, design.options, "demonstrators"))
        for name in sorted(shown ^ each.attributes.keys()):
            yield f"demonstrators: {name} must be both in shows and in each one's attributes."


def _seat_problems(design: DesignKeys) -> Iterator[str]:
    by_seat = {
        f"covariates.{name}": each.levels
        for name, each in design.covariates.items()
        if each.by == "seat"
    } | {"types": design.types, "initial_attractions": design.initial_attractions}
    for key, values in by_seat.items():
        if values is not None and len(values) != design.group_size:
            yield f"{key}: has {len(values)} entries, but a group has {design.group_size} seats."
    if any(len(row) != len(design.options) for row in design.initial_attractions or ()):
        yield f"initial_attractions: each seat needs {len(design.options)} numbers, one an option."


def _name_problems(design: DesignKeys) -> Iterator[str]:
    names = [*design.covariates, *design.conditions, *design.all_phases[0].conditions]
    names += ["phase_order"] * design.counterbalance
    for name in names:
        if not name.isidentifier():
            yield f"{name!r} cannot stand in a formula. Use letters, digits and _."
        if name in _TAKEN or name.startswith(_TAKEN_STARTS) or names.count(name) > 1:
            yield f"{name}: the choice table has another column of that name. Rename it."


_CHECKS = (
    _size_problems,
    _phase_problems,
    _offer_problems,
    _best_problems,
    _payoff_problems,
    _migration_problems,
    _network_problems,
    _showing_problems,
    _demonstrator_problems,
    _seat_problems,
    _name_problems,
)
