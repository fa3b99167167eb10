"""Each column is known before a choice or only after it, when it cannot predict that choice."""

from collections.abc import Mapping

from sociallearn.data.choices import Choices
from sociallearn.data.expressions import in_expression
from sociallearn.data.outcomes import mirrors, rescales
from sociallearn.models.trial import Trial
from sociallearn.regression.covariates import Covariates
from sociallearn.regression.formula import Formula
from sociallearn.support.errors import InputError


def after_choice(covariates: Covariates, data: Choices) -> dict[str, str]:
    """The columns of the file that hold a trial's choice or payoff, and which of the two.

    That includes copies under another name or coding, such as `chose_risky` or `cents`.
    """
    keys, made = data.description.get("data", {}), data.paid
    found = {keys[role]: role for role in ("choice", "payoff") if keys.get(role)}
    found |= dict.fromkeys(keys.get("payoffs", {}).values(), "payoff")
    for name, variable in covariates.variables.items():
        if variable.definition or name in found:
            continue
        values = covariates.rows[name][made]
        if mirrors(values, data.choice[made]):
            found[name] = "choice"
        elif rescales(values, data.payoff[made]):
            found[name] = "payoff"
    return found


def refuse_hindsight(
    trial: Trial, formulas: Mapping[str, Formula], covariates: Covariates, late: Mapping[str, str]
) -> None:
    """Only a parameter that acts after the choice, as a learning rate does, may use its outcome."""
    rules = trial.rules
    uses = [
        (f"In the formula for {name}", name, x)
        for name, each in formulas.items()
        for x in each.factors
    ]
    for where, name, factor in uses + [("In [model]", column, column) for column in rules.columns]:
        source = next(filter(late.__contains__, covariates.same_trial([factor])), None)
        if source is None or name in trial.only_in_learning:
            continue
        made = "" if factor == source else f"{factor} is made from {source}, and "
        raise InputError(
            f"{where}: {made}{source} holds the {late[source]} of the same trial, which is known "
            "only after the choice that it would be predicting. For the previous trial's, write "
            f"lag({in_expression(source)})."
        )
