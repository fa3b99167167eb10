"""What the model says about each trial."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from sociallearn.compiler.lanes import LANES
from sociallearn.data.choices import Choices
from sociallearn.data.spec import texts_in
from sociallearn.inference.draws import Draws
from sociallearn.inference.likelihood import Likelihood
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError

_PER_OPTION = ("attraction", "own", "social", "probability")
_ROWS_AT_ONCE = 10_000  # few enough to stay in the cache
_DRAWS_FOR_FIGURES = 200
_OWN_KEYS = ("individual", "group", "block", "trial", "time", "order", "payoff")


def trials_table(likelihood: Likelihood, whole: Floats, cores: int | None) -> pd.DataFrame:
    """Posterior means. `copied` is the share of the choice's probability that is social."""
    pieces = likelihood.in_parts(_ROWS_AT_ONCE)
    parts = [_means(next(pieces), whole)]  # by itself, since it may have to compile
    parts += Parallel(cores or -1, "threading")(delayed(_means)(each, whole) for each in pieces)
    choices = likelihood.choices
    labels = choices.table[["individual", "trial"]].assign(
        row=choices.source_row, choice=pd.Categorical.from_codes(choices.choice, choices.options)
    )
    numbers = pd.concat(parts, ignore_index=True)
    own = _own_columns(choices, {*labels, *numbers})
    return pd.concat([labels, own, numbers], axis=1)


def choice_probabilities(likelihood: Likelihood, draws: Draws) -> Floats:
    """(rows, options), averaged over enough of the posterior for a figure."""
    options = len(likelihood.choices.options)
    some = draws.spaced(min(len(draws.whole), _DRAWS_FOR_FIGURES))
    total = sum(each[:, 3 * options : 4 * options] for each in likelihood.packed_details(some))
    return likelihood.packing.unpack(np.asarray(total) / len(some))


def _own_columns(choices: Choices, taken: Collection[str]) -> pd.DataFrame:
    """The data's keys and payoff under the user's names, so that the two tables can be joined."""
    keys, table, columns = choices.data_keys, choices.table, {}
    dated = keys.get("time", ()) if choices.description.get("dates") else ()
    for name in texts_in([keys.get(key) for key in _OWN_KEYS]):
        stored = "individual_in_file" if name == "individual" else name
        if stored in table and name != "trial":
            values = table[stored]
            if [name] == list(dated):
                values = pd.to_datetime((values * 1e6).round(), unit="us")
            columns[f"{name}_in_file" if name in taken else name] = _as_in_file(values)
    return pd.DataFrame(columns, index=table.index)


def _as_in_file(values: pd.Series) -> pd.Series:
    """Labels that were whole numbers are numbers again."""
    if isinstance(values.dtype, pd.CategoricalDtype) and values.notna().all():
        labels = values.cat.categories.astype(str)
        if labels.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
            return pd.Series(labels.astype(np.int64)[values.cat.codes], index=values.index)
    return values


def _means(likelihood: Likelihood, whole: Floats) -> pd.DataFrame:
    choices, options = likelihood.choices, len(likelihood.choices.options)
    packing = likelihood.packing
    step, lane = np.indices(packing.row.shape)
    shape, choice = (len(packing.row), 4 * options + 1, LANES), np.maximum(choices.choice, 0)
    social = np.ravel_multi_index((step, 2 * options + choice[packing.row], lane), shape)
    overall = social + options * LANES
    total, copied = np.zeros(shape), np.zeros(packing.row.shape)
    for details in likelihood.packed_details(whole):
        total += details
        chance = np.maximum(details.take(overall), np.finfo(float).tiny)
        copied += details[:, -1] * details.take(social) / chance
    mean, copied = packing.unpack(total) / len(whole), copied[packing.step, packing.lane]
    mean[mean[:, -1] == 0, 2 * options : 3 * options] = np.nan  # there was nothing to copy
    names = [f"{part}[{option}]" for part in _PER_OPTION for option in choices.options]
    numbers = pd.DataFrame(mean, columns=[*names, "social_weight"])
    numbers["copied"] = np.where(choices.made, copied / len(whole), np.nan)
    if names := list(likelihood.trial.published):
        for name in set(names) & {*numbers, "individual", "trial", "row", "choice"}:
            raise InputError(f"A rule publishes {name!r}, which the table of trials has already.")
        numbers[names] = sum(likelihood.published(whole)) / len(whole)
    return numbers
