"""Beyond the paper: other learning rules, and the paper's conclusions under a better one."""

from collections.abc import Mapping

import pandas as pd

import sociallearn as sl
from sociallearn.papers.deffner2020 import claims, figures
from sociallearn.papers.deffner2020.learning_curves import curve_errors, optimal_curves, stacked
from sociallearn.papers.deffner2020.runs import BEST, BEST_CONTRASTS, SESSIONS, Runs
from sociallearn.papers.deffner2020.sections import Plot, Section
from sociallearn.papers.tables import labelled
from sociallearn.papers.verdicts import FAILS, HOLDS, UNDECIDED

NAME = "Learning rules"

_OUTCOMES = {HOLDS: "survives", FAILS: "is reversed", UNDECIDED: "is undecided"}
_HEADS = {
    "model": "Model",
    "elpd": "LOO",
    "difference": "Difference",
    "difference_se": "Its s.e.",
    "unreliable": "Unreliable trials",
    "error_experience": "Error since migration",
    "error_phase_trial": "Error since a phase change",
}


def rules_section(runs: Runs) -> tuple[Section, pd.DataFrame]:
    """The section, and the comparison of every model in it."""
    human = optimal_curves(runs.data.groups.table)
    multilevel = {name: runs.fits[name] for name in ("baseline", BEST)}
    pooled_curves, curves = (
        {name: runs.agents(fit) for name, fit in fits.items()} for fits in (runs.rules, multilevel)
    )
    tables = {
        "pooled": _with_errors(runs.ranking, pooled_curves, human),
        "multilevel": _with_errors(sl.compare(multilevel, progress=False), curves, human),
    }
    captions = (
        "One set of parameters for everyone. Conformity is the social rule, unless value shaping "
        "replaces it. Under delta and kalman, attractions start at 15, about the mean payoff. "
        "All but decay, the paper's rule, also have stickiness and forget at a new "
        "phase or region. The best-option rule takes the named model's priors for its parameters. "
        "Differences are from the best rule with conformity.",
        "The named models, whose parameters vary by individual.",
    )
    plot = Plot(
        "learning_rules",
        figures.learning,
        stacked({figures.PEOPLE: human} | {f"Agents, {n} model": c for n, c in curves.items()}),
        f"{SESSIONS} sessions of new participants at the real payoffs, who open boxes as often as "
        "people did. The claims below come from the best-option model with after_change and "
        "after_migration added to social weight and conformity. Each is averaged over the rounds "
        "that follow one kind of change alone, so any effect of experience counts too. Value "
        "shaping is a second way to learn from others, and is not compared.",
    )
    section = Section(
        NAME,
        "beyond the paper",
        list(claims.of_conclusions(runs.fits[BEST_CONTRASTS])),
        plot,
        "A poor account of individual learning can distort the estimate of social learning, so we "
        "try others. LOO is the expected log probability of a choice left out, summed over "
        "choices; higher is better. The error is the root mean square difference between the "
        "shares of optimal choices of simulated participants and of people, over 20 rounds since "
        "migration and 25 since a phase change. The same people were fitted, but never to these "
        "curves.",
        {
            caption: table[list(_HEADS)].rename(columns=_HEADS)
            for caption, table in zip(captions, tables.values(), strict=True)
        },
    )
    return section, labelled(tables, "parameters")


def survival(runs: Runs) -> list[str]:
    """A sentence on each of the paper's two conclusions."""
    ours, papers = (claims.of_conclusions(runs.fits[n]) for n in (BEST_CONTRASTS, "contrasts"))
    return [
        f'The conclusion "{new.words.lower()}" {_OUTCOMES[new.verdict]} under the {BEST} model: '
        f"{new.measure} is {new.ours}, against {old.ours} under the paper's model."
        for new, old in list(zip(ours, papers, strict=True))[:2]
    ]


def _with_errors(
    ranking: pd.DataFrame, curves: Mapping[str, pd.Series], human: pd.Series
) -> pd.DataFrame:
    errors = pd.DataFrame({name: curve_errors(each, human) for name, each in curves.items()}).T
    # Frequencies are shares of one comparison, and this table joins two.
    ranking = ranking.drop(columns=["wins", "frequency", "protected_exceedance"])
    return ranking.join(errors.add_prefix("error_"), on="model")
