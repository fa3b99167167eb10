"""Ranking fits by how well they predict."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sociallearn.data.choices import Choices
from sociallearn.inference.sampling import sample
from sociallearn.results import scores
from sociallearn.results.fit import FittedModel
from sociallearn.results.scores import Score
from sociallearn.support.arrays import Ints
from sociallearn.support.errors import InputError
from sociallearn.support.progress import say

_FEWEST_CLUSTERS = 5


def compare_fits(
    named: Mapping[str, FittedModel], folds: int = 0, seed: int = 1, progress: bool = False
) -> pd.DataFrame:
    """A row for each score and fit, best first."""
    _check_comparable(named)
    for note in _notes(named) if progress else ():
        say(note)
    data = next(iter(named.values())).data
    if folds and not 2 <= folds <= len(data.individuals):
        raise InputError(f"folds must lie between 2 and the {len(data.individuals)} individuals.")
    converged = {name: fit.converged for name, fit in named.items()}
    unit, cluster = clusters(data)
    by_trial = {
        name: scores.leave_one_trial_out(
            fit.likelihood.of_choices, fit.draws.whole, fit.sampling.cores
        )
        for name, fit in named.items()
    }
    tables = [_ranking("loo", by_trial, converged, cluster[data.scored])]
    if folds:
        fold = np.random.default_rng(seed).permutation(len(data.individuals)) % folds
        by_individual = {}
        for name, fit in named.items():
            by_individual[name], converged[name] = _cross_validate(name, fit, fold, seed, progress)
        tables.append(_ranking("kfold", by_individual, converged, cluster[data.first_rows]))
    return pd.concat(tables, ignore_index=True).assign(clustered_by=unit)


def _check_comparable(named: Mapping[str, FittedModel]) -> None:
    (first, wanted), *others = ((name, _rows(fit.data)) for name, fit in named.items())
    for name, rows in others:
        if difference := _difference({first: wanted, name: rows}):
            raise InputError(
                f"{first} and {name} were fitted to different rows, so their scores cannot be "
                f"compared: {difference}."
            )
    for name in (name for name, fit in named.items() if not fit.complete):
        raise InputError(f"{name} was interrupted. Fit it again before comparing it.")


def _notes(named: Mapping[str, FittedModel]) -> list[str]:
    notes = []
    timed = [name for name, fit in named.items() if fit.likelihood.of_choices is not fit.likelihood]
    if timed:
        notes.append(
            f"Every model is scored on the choices alone. The ticks inform the estimates of "
            f"{' and '.join(timed)}, but how well they are predicted is not scored."
        )
    live = [name for name, fit in named.items() if fit.data.tick is not None]
    if 0 < len(live) < len(named):
        notes.append(
            f"Only {' and '.join(live)} knew who had chosen earlier in the same trial, which can "
            "explain a lead. To give every model the same information, read all the data with the "
            "same within_trial."
        )
    return notes


def _rows(data: Choices) -> pd.DataFrame:
    rows = (
        data.table[["individual", "trial"]]
        .astype(object)
        .assign(choice=np.array(data.options)[data.choice])
    )
    return rows[data.scored].reset_index(drop=True)


def _difference(tables: Mapping[str, pd.DataFrame]) -> str:
    one, other = tables.values()
    if len(one) != len(other):
        return " and ".join(f"{name} has {len(rows):,} choices" for name, rows in tables.items())
    for place in np.flatnonzero((one != other).any(axis=1))[:1]:
        found = {name: rows.iloc[place] for name, rows in tables.items()}
        return "where " + ", ".join(
            f"{name} has {row.individual} choosing {row.choice} on trial {row.trial}"
            for name, row in found.items()
        )
    return ""


def clusters(data: Choices) -> tuple[str, Ints]:
    if data.community is not None and len(np.unique(data.community)) >= _FEWEST_CLUSTERS:
        return "session", data.community
    return "individual", data.individual


def _cross_validate(
    name: str, fit: FittedModel, fold: Ints, seed: int, progress: bool
) -> tuple[Score, bool]:
    """The score of each individual, and whether every fit converged."""
    score, converged = Score(np.empty(len(fold)), np.empty(len(fold), bool)), True
    for number in range(fold.max() + 1):
        if progress:
            say(f"Fitting {name} without fold {number + 1} of {fold.max() + 1}.")
        held = fold == number
        draws = sample(fit.likelihood.part(~held), fit.sampling, progress)
        refit = replace(fit, draws=draws)
        if not refit.complete:
            raise KeyboardInterrupt
        converged &= refit.converged
        rng = np.random.default_rng([seed, number])
        part = scores.held_out_individuals(fit.likelihood.part(held).of_choices, draws.whole, rng)
        score.elpd[held], score.unreliable[held] = part.elpd, part.unreliable
    return score, converged


def _ranking(
    kind: str, found: Mapping[str, Score], converged: Mapping[str, bool], cluster: Ints
) -> pd.DataFrame:
    names = sorted(found, key=lambda name: -found[name].elpd.sum())
    rows = []
    for name in names:
        score = found[name]
        gap = score.elpd - found[names[0]].elpd
        rows.append(
            {
                "score": kind,
                "model": name,
                "elpd": score.elpd.sum(),
                "se": scores.clustered_error(score.elpd, cluster),
                "difference": gap.sum(),
                "difference_se": scores.clustered_error(gap, cluster),
                "unreliable": score.unreliable.sum(),
                "max_pareto_k": np.nan if score.pareto_k is None else score.pareto_k.max(),
                "converged": converged[name],
            }
        )
    return pd.DataFrame(rows)
