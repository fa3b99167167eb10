"""Ranking fits by how well they predict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from sociallearn.data.choices import Choices
from sociallearn.inference.sampling import sample
from sociallearn.results import scores
from sociallearn.results.by_individual import EVERYONE, conditions, individual_tables
from sociallearn.results.fit import FittedModel
from sociallearn.results.scores import Score
from sociallearn.support.arrays import Ints
from sociallearn.support.errors import InputError
from sociallearn.support.progress import say

QUESTIONS = {
    "loo": "how well is one more choice of a known individual predicted? (PSIS-LOO by trial. The "
    "choice left out still shapes later attractions, so this is not a forecast.) The column "
    "unreliable counts trials whose Pareto k is too high.",
    "kfold": "how well is a new individual's whole series predicted? (Held out by K-fold, with "
    "their effects integrated out.) The column unreliable counts individuals whose integral is "
    "rough.",
}
_BY_INDIVIDUAL = ["wins", "frequency", "protected_exceedance"]


@dataclass(frozen=True, eq=False, repr=False)
class Compared:
    ranking: pd.DataFrame  # a row for each score and model
    scores: pd.DataFrame  # for each score, condition, individual and model
    frequencies: pd.DataFrame  # for each score, condition and model

    @property
    def warnings(self) -> list[str]:
        doubtful = not self.ranking.converged.all()
        return ["Do not trust this ranking yet: some fits did not converge."] * doubtful

    def __repr__(self) -> str:
        parts = self.warnings
        for score, rows in self.ranking.groupby("score", sort=False):
            totals = rows.drop(columns=["score", *_BY_INDIVIDUAL]).dropna(axis=1, how="all")
            parts += [
                f"{score}: {QUESTIONS[score]}",
                totals.to_string(index=False, float_format="{:.2f}".format),
                "By individual: how many each model predicts best, its estimated frequency in the "
                "population, and the chance that it is the most frequent.",
                for_reading(self, score).to_string(index=False),
            ]
        return "\n\n".join(parts)


def for_reading(compared: Compared, score: str) -> pd.DataFrame:
    """One score's frequencies, as text."""
    rows = compared.frequencies[compared.frequencies.score == score]
    table = rows[["condition", "model", "wins"]].assign(
        frequency=[f"{x.frequency:.2f} [{x.low:.2f}, {x.high:.2f}]" for x in rows.itertuples()],
        protected_exceedance=rows.protected_exceedance.map("{:.3f}".format),
    )
    return table.drop(columns="condition") if (rows.condition == EVERYONE).all() else table


def compare_fits(
    named: Mapping[str, FittedModel], folds: int = 0, seed: int = 1, progress: bool = False
) -> pd.DataFrame:
    """A row for each score and fit, best first."""
    return score_fits(named, folds, seed, progress).ranking


def score_fits(
    named: Mapping[str, FittedModel], folds: int, seed: int, progress: bool, by: str | None = None
) -> Compared:
    """`by` is a column of conditions, each of which gets model frequencies of its own."""
    _check_comparable(named)
    for note in _notes(named) if progress else ():
        say(note)
    first = next(iter(named.values()))
    data, condition = first.data, conditions([x.data for x in named.values()], by, bool(folds))
    if folds and not 2 <= folds <= len(data.individuals):
        raise InputError(f"folds must lie between 2 and the {len(data.individuals)} individuals.")
    converged = {name: fit.converged for name, fit in named.items()}
    unit, cluster = scores.clusters(data)
    by_trial = {
        name: scores.leave_one_trial_out(
            fit.likelihood.of_choices, fit.draws.whole, fit.sampling.cores
        )
        for name, fit in named.items()
    }
    owner, cluster = data.individual[data.scored], cluster[data.scored]

    def tables(kind: str, found: Mapping[str, Score], units: Ints) -> list[pd.DataFrame]:
        """`units` says which of the scored choices stands for each of a model's scores."""
        ranking = _ranking(found, converged, cluster[units])
        elpd = {name: found[name].elpd for name in ranking.model}
        tabulate = partial(individual_tables, data, elpd, owner[units], interval=first.interval)
        overall = tabulate(conditions([data], None, False)[units])
        ranking = ranking.assign(clustered_by=unit).join(overall[1][_BY_INDIVIDUAL])
        parts = ranking, *(tabulate(condition[units]) if by else overall)
        return [each.assign(score=kind)[["score", *each]] for each in parts]

    every = [tables("loo", by_trial, np.arange(len(owner)))]
    if folds:
        fold = np.random.default_rng(seed).permutation(len(data.individuals)) % folds
        by_individual = {}
        for name, fit in named.items():
            by_individual[name], converged[name] = _cross_validate(name, fit, fold, seed, progress)
        every.append(tables("kfold", by_individual, np.unique(owner, return_index=True)[1]))
    return Compared(*(pd.concat(each, ignore_index=True) for each in zip(*every, strict=True)))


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
    found: Mapping[str, Score], converged: Mapping[str, bool], cluster: Ints
) -> pd.DataFrame:
    names = sorted(found, key=lambda name: -found[name].elpd.sum())
    rows = []
    for name in names:
        score = found[name]
        gap = score.elpd - found[names[0]].elpd
        rows.append(
            {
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
