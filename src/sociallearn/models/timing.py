"""Each column is known before a choice or only after it, when it cannot predict that choice."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from sociallearn.data.choices import Choices
from sociallearn.data.expressions import quoted
from sociallearn.models.rules import Rules
from sociallearn.models.trial import trial_for
from sociallearn.regression.covariates import Covariates, previous_rows
from sociallearn.regression.formula import Formula
from sociallearn.support.blame import blaming
from sociallearn.support.errors import InputError

_FEWEST_ROWS = 30  # on which a column that mirrors the choice or payoff cannot do so by chance


def covariates_of(
    data: Choices, factors: Iterable[str], known: Covariates | None = None
) -> Covariates:
    definitions = data.description.get("definitions", {})
    known = known or Covariates({}, data.table[[]])
    return known.including(factors, data.table, previous_rows(data.starts), definitions)


def after_choice(covariates: Covariates, data: Choices) -> dict[str, str]:
    """The columns of the file that hold a trial's choice or payoff, and which of the two.

    That includes copies under another name or coding, such as `chose_risky` or `cents`.
    """
    keys, made = data.description.get("data", {}), data.paid
    found = {keys[role]: role for role in ("choice", "payoff") if keys.get(role)}
    for name, variable in covariates.variables.items():
        if variable.definition or name in found or made.sum() < _FEWEST_ROWS:
            continue
        values = covariates.rows[name][made]
        if _mirrors(values, data.choice[made]):
            found[name] = "choice"
        elif _rescales(values, data.payoff[made]):
            found[name] = "payoff"
    return found


def refuse_hindsight(
    rules: Rules, formulas: Mapping[str, Formula], covariates: Covariates, data: Choices
) -> None:
    """Only a parameter that acts after the choice, as a learning rate does, may use its outcome."""
    read = {f"In the formula for {name}": each.factors for name, each in formulas.items()}
    own = rules.columns
    with blaming("In [model]"):
        covariates = covariates_of(data, own, covariates)
    late = after_choice(covariates, data)
    for name, (where, factors) in zip(
        [*formulas, ""], [*read.items(), ("In [model]", own)], strict=True
    ):
        for factor in factors:
            source = next(filter(late.__contains__, covariates.same_trial([factor])), None)
            if source is None or name in trial_for(rules, len(data.options)).only_in_learning:
                continue
            made = "" if factor == source else f"{factor} is made from {source}, and "
            raise InputError(
                f"{where}: {made}{source} holds the {late[source]} of the same trial, which "
                "is known only after the choice that it would be predicting. For the previous "
                f"trial's, write lag({quoted(source)})."
            )


def _mirrors(values: pd.Series, choice: np.ndarray) -> bool:
    """Whether the values change, and the choice alone decides them."""
    codes = values.factorize()[0]
    decided = np.empty(choice.max() + 1, codes.dtype)
    decided[choice] = codes
    return bool(codes.max() > 0 and (decided[choice] == codes).all())


def _rescales(values: pd.Series, payoff: np.ndarray) -> bool:
    numbers = values.to_numpy(float) if values.dtype == float else values.cat.codes.to_numpy(float)
    with np.errstate(all="ignore"):
        return bool(abs(np.corrcoef(numbers, payoff)[0, 1]) > 1 - 1e-9)
