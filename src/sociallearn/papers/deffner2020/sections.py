"""The report's sections, each with its figures and the claims that they bear on."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from sociallearn.farming import CAPTION, behaviour_figure, behaviour_numbers
from sociallearn.papers.deffner2020 import claims, estimates, figures
from sociallearn.papers.deffner2020.claims import Claim
from sociallearn.papers.deffner2020.learning_curves import curve_errors, optimal_curves, stacked
from sociallearn.papers.deffner2020.models import SUBGROUP_SESSIONS
from sociallearn.papers.deffner2020.runs import SESSIONS, SUBGROUPS, Runs
from sociallearn.report import Figure

_LINES = (
    "The typical value (posterior mean, with individual effects at zero), its interval, and each "
    "participant's posterior median. Conformity is on a log scale. The axes of f, β and λ hold the "
    "middle 95% of participants; the CSV file has everyone. Dotted lines mark no bias."
)
_BANDS = (
    "The blue band is the interval with each level's offset; the orange band is that of the mean "
    "alone. There are no individual effects. Conformity is on a log scale. Dotted lines mark no "
    "bias."
)
_GAPS = {"Agents, real payoffs": {}, "Agents, 19 against 10": {"best_mean": 19, "gap": 9}}


class Plot(NamedTuple):
    stem: str
    draw: Callable[[pd.DataFrame], Figure]
    numbers: pd.DataFrame
    caption: str


@dataclass(frozen=True, eq=False)
class Section:
    name: str
    title: str
    claims: list[Claim]
    plot: Plot | None = None
    text: str = ""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # by caption


def paper_sections(runs: Runs) -> Iterator[Section]:
    groups, solo, fits = runs.data.groups.table, runs.data.solo.table, runs.fits
    yield _figure(
        "2",
        "choices and information search",
        claims.of_behaviour(groups),
        behaviour_figure,
        behaviour_numbers(groups),
        f"{CAPTION} Boxes that held nothing are not counted. We follow the paper's caption. The "
        "authors' script instead takes choice boxes from hard phases only and experience boxes "
        "from easy phases only, and reuses the error bars of the hard phases.",
    )
    yield Section("Text", "how often the others were right", list(claims.of_percentages(groups)))
    yield _figure(
        "3",
        "after migration and after a phase change",
        claims.of_contrasts(fits["contrasts"]),
        figures.contrasts,
        estimates.contrast_numbers(fits["contrasts"]),
        "Left: typical values in the first five rounds after each kind of change, as medians with "
        "intervals; conformity is on a log scale. Right: the posterior of their difference, with "
        "its interval shaded. Long tails run beyond the axes. Dotted lines mark no bias on the "
        "left, and no difference on the right.",
    )
    yield _over_time(runs, "4", "monotonic", "monotonic change with experience")
    yield _over_time(runs, "5", "gp", "Gaussian processes over experience")
    recovered = estimates.subgroup_numbers(fits[SUBGROUPS], runs.subgroup_study)
    yield _figure(
        "S2",
        "recovering two subgroups",
        claims.of_subgroups(recovered),
        figures.subgroups,
        recovered,
        f"Our own version of the study: {SUBGROUP_SESSIONS} simulated sessions of conformist "
        "agents who differ only in social weight. The fit gives each a monotonic social weight and "
        "is not told the subgroups, so it draws the two towards each other.",
    )
    found, numbers = claims.of_solo(solo, groups), behaviour_numbers(solo)
    yield _figure("S3", "people playing alone", found, behaviour_figure, numbers, CAPTION)
    yield _over_time(runs, "S4", "monotonic-social", "monotonic change in social learning alone")
    yield _over_time(runs, "S5", "gp-social", "Gaussian processes for social learning alone")
    yield _agents(runs, "S6", "baseline")
    yield _agents(runs, "S7", "monotonic")


def _figure(
    number: str,
    title: str,
    found: Iterable[Claim],
    draw: Callable[[pd.DataFrame], Figure],
    numbers: pd.DataFrame,
    caption: str,
) -> Section:
    plot = Plot(f"figure{number}", draw, numbers, caption)
    return Section(f"Figure {number}", title, list(found), plot)


def _over_time(runs: Runs, number: str, name: str, title: str) -> Section:
    fit = runs.fits[name]
    found = [*(claims.of_levels(fit) if name == "monotonic" else ()), *claims.of_trends(fit)]
    caption = _LINES if name.startswith("monotonic") else _BANDS
    return _figure(number, title, found, figures.over_time, estimates.time_numbers(fit), caption)


def _agents(runs: Runs, number: str, name: str) -> Section:
    human = optimal_curves(runs.data.groups.table)
    clock = {"experience": "min(experience, phase_trial)"} if name == "monotonic" else None
    agents = {
        label: runs.agents(
            runs.fits[name], clock, look_at_choice=1, look_at_experience=1, **payoffs
        )
        for label, payoffs in _GAPS.items()
    }
    caption = f"{SESSIONS} sessions of new participants, who see every box. "
    if clock:
        caption += "Their clock is the smaller of experience and rounds since the phase began. "
    errors = (error for curves in agents.values() for error in curve_errors(curves, human))
    caption += (
        "The root mean square errors, since migration and since a phase change, are {:.2f} and "
        "{:.2f} at the real payoffs, and {:.2f} and {:.2f} at the wider gap.".format(*errors)
    )
    return _figure(
        number,
        f"agents from the {name} model",
        claims.of_agents(human, *agents.values()),
        figures.learning,
        stacked({figures.PEOPLE: human} | agents),
        caption,
    )
