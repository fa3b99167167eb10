"""A model in words: its equations, formulas, links and priors."""

import numpy as np

from sociallearn.models.specification import Specification
from sociallearn.regression.bound_model import LEVEL_TERMS, BoundModel
from sociallearn.regression.priors import Prior, default

_BEFORE_DATA = [
    "defaults, once covariates are centred, and they, payoffs and cues are on a standard scale:",
    "  effects ~ Normal(0, 1), sd ~ Exponential(1), correlation ~ LKJ(4), steps ~ Dirichlet(2),",
    "  gp log_eta2 and log_s2 ~ Normal(-2, 1), gp log_rho2 ~ Normal(0, 1)",
    "print(model.on(data)) or print(fit.model) lists each in the data's units",
]


def describe_model(specification: Specification, bound: BoundModel | None) -> str:
    formulas = []
    for parameter in specification.model.parameters:
        text = specification.text(parameter)
        linked = f"{specification.link(parameter)}({parameter.name}) ~ {text}"
        formulas.append(linked if isinstance(text, str) else f"{parameter.name} = {text:g}")
    stated = [f"{key} ~ {prior}" for key, prior in specification.priors.items()]
    sections = {
        "Equations": specification.model.equations,
        "Formulas and links": formulas,
        "Priors, on the link scale": prior_lines(bound) if bound else stated + _BEFORE_DATA,
    }
    return "\n\n".join("\n  ".join([title, *lines]) for title, lines in sections.items())


def prior_lines(bound: BoundModel) -> list[str]:
    lines, shifted = [], _shifted_priors(bound)
    for index, prior in bound.priors.items():
        quantity, text = bound.quantities[index], str(prior)
        if index in shifted and quantity.term in LEVEL_TERMS:
            text += ", with covariates at their mean"
        elif index in shifted:
            text = f"{shifted[index]}, jointly with the other effects"
        lines.append(f"{'sd.' * (quantity.kind == 'sd')}{quantity.name} ~ {text}")
    for name, submodel in bound.parameters.items():
        lines += [f"steps.{name} ~ {submodel.monotonic.prior}"] if submodel.monotonic else []
    for name, grouping in bound.groupings.items():
        lines.append(f"varying.{name} ~ {grouping.distribution}")
        lines += [
            f"correlation.{name} ~ {each.correlation}"
            for each in grouping.blocks
            if len(each.terms) > 1
        ]
    return lines


def _shifted_priors(bound: BoundModel) -> dict[int, Prior]:
    """The marginal prior of each effect whose default depends on other effects."""
    place = {index: place for place, index in enumerate(bound.indices("effect"))}
    means = np.array([bound.priors[index].location for index in place])
    factor = np.diag([bound.priors[index].scale for index in place])
    for effect, other, weight in bound.centring:
        means[place[effect]] -= weight * means[place[other]]
        factor[place[effect]] -= weight * factor[place[other]]
    sds = np.linalg.norm(factor, axis=1)
    means[np.abs(means) < 1e-9 * sds] = 0
    return {
        effect: default("Normal", mean=means[place[effect]], sd=sds[place[effect]])
        for effect, _, _ in bound.centring
    }
