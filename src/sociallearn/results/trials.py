"""What the model says about each trial."""

import numpy as np
import pandas as pd

from sociallearn.data.choices import MISSED, Choices
from sociallearn.inference.likelihood import Likelihood
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError

_PER_OPTION = ("attraction", "own", "social", "probability")
_ROWS_AT_ONCE = 10_000  # few enough to stay in the cache


def row_labels(choices: Choices) -> pd.DataFrame:
    return choices.table[["individual", "trial"]].assign(row=choices.source_row)


def trials_table(likelihood: Likelihood, whole: Floats) -> pd.DataFrame:
    """Posterior means. `copied` is the share of the choice's probability that is social."""
    parts = [_means(part, whole) for part in likelihood.in_parts(_ROWS_AT_ONCE)]
    choices = likelihood.choices
    labels = row_labels(choices).assign(
        choice=pd.Categorical.from_codes(choices.choice, choices.options)
    )
    return pd.concat([labels, pd.concat(parts, ignore_index=True)], axis=1)


def _means(likelihood: Likelihood, whole: Floats) -> pd.DataFrame:
    choices, options = likelihood.choices, len(likelihood.choices.options)
    rows, choice = np.arange(len(choices)), np.maximum(choices.choice, 0)
    total, copied = np.zeros((len(choices), 4 * options + 1)), np.zeros(len(choices))
    for details in likelihood.details(whole):
        total += details
        social, overall = (details[rows, part * options + choice] for part in (2, 3))
        copied += details[:, -1] * social / np.maximum(overall, np.finfo(float).tiny)
    mean = total / len(whole)
    mean[mean[:, -1] == 0, 2 * options : 3 * options] = np.nan  # there was nothing to copy
    names = [f"{part}[{option}]" for part in _PER_OPTION for option in choices.options]
    numbers = pd.DataFrame(mean, columns=[*names, "social_weight"])
    numbers["copied"] = np.where(choices.choice == MISSED, np.nan, copied / len(whole))
    if names := list(likelihood.trial.published):
        for name in set(names) & {*numbers, "individual", "trial", "row", "choice"}:
            raise InputError(f"A rule publishes {name!r}, which the table of trials has already.")
        numbers[names] = sum(likelihood.published(whole)) / len(whole)
    return numbers
