"""Run everything, and write the figures and the page."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from sociallearn import InputError
from sociallearn.output import check_replaceable, holds, reserved, say, write_table
from sociallearn.papers.gildea2025 import claims, figures
from sociallearn.papers.gildea2025.runs import (
    ACQUISITION,
    CAP,
    CRITERION,
    FIXED,
    RANDOM,
    RESPONSES,
    REVERSAL,
    WINDOW,
    Results,
    Simulations,
    by_rate,
)
from sociallearn.papers.tables import labelled
from sociallearn.papers.verdicts import HOLDS
from sociallearn.report import CLEAR, Figure, Page, save_figure

FEWEST_RUNS = 10

_Draw = Callable[[pd.DataFrame, str], Figure]

_SOURCES = pd.DataFrame(
    [
        ("Learning", "Rescorla–Wagner, with others' choices as cues",
         "One error for all cues at the chosen option; strengths may go negative"),
        ("Choice", "A race that depends on m, ΣV, c and a flag for rejected options",
         "Simultaneous ticks; ΣV divided by λ; both response functions"),
        ("Figure 3", "10 agents, 1,000 runs, the rates, λ, m, c, 600 and 1,000 acquisition trials",
         "The reliabilities, social rate 0.003, 600 reversal trials"),
        ("Figure 4", "Five fixed or nine random dummies, 10,000 runs",
         "Reliability [1, 0]; social rate 0 for reference"),
        ("Figure 5", "The criterion of 0.75 over 50 trials",
         f"A cap of {CAP:,} trials; reversal both in the group and alone"),
        ("The map", "Nothing", "All of it"),
    ],
    columns=["Part", "From the paper", "Our reconstruction or choice"],
)  # fmt: skip
_MEANINGS = {
    "response": "how strength turns into the chance that an option fires",
    "reliability": "the chance of a reward for the correct option, and for the other",
    "curve": "the social rate, or the control condition",
    "test": "whether the reversal is faced in the group or alone",
    "share_correct": "the share of choices of the correct option",
    "difference": "that share minus the one at social rate 0",
    "se": "the Monte Carlo standard error of the difference",
    "censored": "how many runs never met the criterion",
    "median trials": "the trials within which half of the runs met it",
    "restricted mean trials": "the mean trials to criterion, with censored runs counted at the cap",
    "restricted mean trials se": "the Monte Carlo standard error of that mean",
}
_TITLE = "Gildea et al. (2025), reconstructed"
_FILES = [
    *("report.html", "claims.csv"),
    *(
        f"{stem}_{response}.{ending}"
        for stem in ("figure[345]", "map", "trials_to_criterion")
        for response in RESPONSES
        for ending in ("csv", "png", "pdf")
    ),
]
_BANDS = f"Points are means over {WINDOW} trials; bands are two Monte Carlo standard errors."


@dataclass(frozen=True, eq=False)
class _Findings:
    fixed_length: Results
    dummies: Results
    to_criterion: Results
    benefit: pd.DataFrame


def reproduce(
    out: str | Path, runs: int = 1000, seed: int = 1, overwrite: bool = False
) -> pd.DataFrame:
    """Make the figures of Gildea et al. (2025), under our reconstruction of its model.

    Parameters
    ----------
    out : str or Path
        A folder for the figures and report.html.
    runs : int
        Runs of ten agents for each curve.
    seed : int
        For the simulations.
    overwrite : bool
        Whether to replace an earlier run.

    Returns
    -------
    DataFrame
        The verdict on each of the paper's claims.

    Examples
    --------
    >>> verdicts = reproduce("gildea", runs=100)  # doctest: +SKIP
    """
    if runs < FEWEST_RUNS:
        raise InputError(f"runs: at least {FEWEST_RUNS} are needed to judge a claim, not {runs}.")
    with reserved(out) as folder:
        earlier = holds(folder / "report.html", f"<title>{_TITLE}</title>")
        check_replaceable(folder, _FILES, lambda _: earlier, overwrite)
        return _write(folder, runs, seed)


def _write(out: Path, runs: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    findings = {response: _simulate(response, runs, rng) for response in RESPONSES}
    judged = {
        response: claims.judge(found.fixed_length.phases, found.to_criterion.phases)
        for response, found in findings.items()
    }
    verdicts = labelled(judged, "response")
    # An earlier report would describe figures that are about to go. This one marks the folder.
    unfinished = Page(_TITLE, cite=[])
    unfinished.text("This run has not finished.")
    unfinished.write(out / "report.html")
    page = Page(_TITLE, cite=["gildea2025"])
    _introduce(page, verdicts, runs, seed)
    for response, found in findings.items():
        _add_figures(page, found, response, out)
    page.heading("Every comparison")
    page.table(
        verdicts, "Share correct over the phase, and its difference from social rate 0.", _MEANINGS
    )
    write_table(verdicts, out / "claims.csv")
    page.write(out / "report.html")
    return verdicts


def tally(verdicts: pd.DataFrame) -> list[str]:
    """Count the claims that hold.

    Parameters
    ----------
    verdicts : DataFrame
        From `reproduce`.

    Returns
    -------
    list of str
        A sentence for each response function.

    Examples
    --------
    >>> lines = tally(reproduce("gildea", runs=100))  # doctest: +SKIP
    """
    lines = []
    for (claim, response), rows in verdicts.groupby(["claim", "response"], sort=False):
        counts = rows["verdict"].value_counts()
        parts = ", ".join(f"{verdict} in {count}" for verdict, count in counts.items())
        lines.append(f"{claim} ({response} response): {parts} of {len(rows)} conditions.")
    return lines


def _simulate(response: str, runs: int, rng: np.random.Generator) -> _Findings:
    simulations = Simulations(response, runs, rng)
    say(f"Simulating Figures 3, 4 and 5 with the {response} response.")
    curves = simulations.fixed_length(), simulations.dummies(), simulations.to_criterion()
    say("Mapping where group training helps.")
    return _Findings(*curves, simulations.benefit())


def _introduce(page: Page, verdicts: pd.DataFrame, runs: int, seed: int) -> None:
    page.text(
        "Only the paper's abstract and figure captions were available to us, so its equations are "
        "reconstructed from them. Every number on this page comes from that reconstruction and "
        "none from the paper. A claim that fails here may hold under the authors' own equations."
    )
    page.heading("The paper's claims")
    page.text(
        "The paper claims that training in a group brings no benefit in acquisition, but does "
        "after reversal. Each condition below sets one social rate against social rate 0, at one "
        "reliability, by the share of correct choices over the whole phase. Learning less in "
        "acquisition itself raises that share after reversal, which is why Figure 5 first trains "
        "everyone to the same criterion."
    )
    page.verdict(tally(verdicts), good=bool((verdicts["verdict"] == HOLDS).all()))
    page.text(
        f"A benefit holds if the difference is more than {CLEAR} standard errors above zero, and "
        f"fails if it is as far below. The claim of no benefit fails where a benefit holds, and "
        f"otherwise holds if a gain of {claims.NEGLIGIBLE:g} is as clearly ruled out. Anything "
        f"else is undecided, as is a comparison in which over {claims.MOST_CENSORED:.0%} of either "
        f"side's runs never met the criterion. Curves are means of {runs:,} runs of ten agents, or "
        f"{10 * runs:,} of one agent; the seed is {seed}."
    )
    page.heading("What is the paper's and what is ours")
    page.table(
        _SOURCES, "Reliability is the chance of a reward for the [correct, incorrect] option."
    )


def _add_figures(page: Page, found: _Findings, response: str, out: Path) -> None:
    def show(name: str, draw: _Draw, numbers: pd.DataFrame, caption: str) -> None:
        figure = draw(numbers, response)
        save_figure(figure, numbers, out / f"{name}_{response}")
        page.figure(figure, caption)

    groups, dummies, criterion = found.fixed_length, found.dummies, found.to_criterion
    page.heading(f"The {response} response")
    caption = f"Figure 3. Groups of ten learn A+/B− and then its reversal. {_BANDS}"
    show("figure3", figures.learning_curves, groups.table, caption)

    compared = groups.table["curve"].isin([by_rate(rate) for rate in (0, 0.001, 0.01)])
    compared &= groups.table["reliability"].isin(dummies.table["reliability"])
    caption = f"Figure 4. Lone agents with dummy cues, beside the groups of Figure 3. {_BANDS}"
    both = pd.concat([groups.table[compared], dummies.table])
    show("figure4", figures.learning_curves, both, caption)
    page.table(
        claims.controls(pd.concat([groups.phases, dummies.phases]), [FIXED, RANDOM]),
        "The control conditions against social rate 0. The captions do not say how they came out. "
        "A condition that stays near chance gains after reversal without learning faster.",
        _MEANINGS,
    )

    caption = (
        f"Figure 5. Reversal after training to {CRITERION:.0%} correct. The correct option is the "
        f"one that was not rewarded, or less often, in training. {_BANDS}"
    )
    reversal = criterion.table[criterion.table["phase"] == REVERSAL]
    show("figure5", figures.after_criterion, reversal, caption)
    trained = criterion.phases[criterion.phases["phase"] == ACQUISITION]
    trials = trained.filter(regex="^(reliability|test|curve|runs|censored)$|_trials")
    write_table(trials, out / f"trials_to_criterion_{response}.csv")
    page.table(
        trials.astype({"censored": int}).rename(columns=lambda name: name.replace("_", " ")),
        f"Trials to criterion. Censored runs had not met it after {CAP:,} trials; they count as "
        f"{CAP:,} in the restricted mean, and go on to the reversal like the rest.",
        _MEANINGS,
    )

    caption = (
        "Beyond the paper: where group training helps (blue) and hurts (red), over 600 trials of "
        f"each phase, from {found.benefit['runs'].min():,} runs a cell. Differences within {CLEAR} "
        "standard errors of zero are in brackets."
    )
    show("map", figures.benefit_map, found.benefit, caption)
