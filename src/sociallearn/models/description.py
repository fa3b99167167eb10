"""A model in words: its equations, formulas, links and priors."""

from sociallearn.models.specification import Specification
from sociallearn.regression.bound_model import BoundModel

_BEFORE_DATA = [
    "defaults, once payoffs, covariates and cues are on a standard scale:",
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
        "Priors, on the link scale": _priors(bound) if bound else stated + _BEFORE_DATA,
    }
    return "\n\n".join("\n  ".join([title, *lines]) for title, lines in sections.items())


def _priors(bound: BoundModel) -> list[str]:
    centred = {intercept for intercept, _, centre in bound.centring if centre}
    lines = []
    for index, prior in bound.priors.items():
        quantity = bound.quantities[index]
        where = ", with covariates at their mean" * (index in centred)
        lines.append(f"{'sd.' * (quantity.kind == 'sd')}{quantity.name} ~ {prior}{where}")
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
