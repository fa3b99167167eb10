"""Parameters that belong to single options, such as bias_left or payoff_high."""

from collections.abc import Sequence
from dataclasses import replace

from sociallearn.compiler.graph import as_values
from sociallearn.models.rule import Numbers, Parameters
from sociallearn.regression.parameters import Parameter
from sociallearn.support.errors import unknown

BIAS = Parameter("bias", meaning="a preference for option {} whatever it pays")
INITIAL = Parameter(
    "initial", unit="attraction", meaning="how much more option {} is thought to be worth at first"
)
WORTH = Parameter(
    "payoff", ("log", "identity"), meaning="the factor by which payoffs from option {} are valued"
)


def parameters_for(kind: Parameter, listed: Sequence[str]) -> tuple[Parameter, ...]:
    return tuple(
        replace(kind, name=f"{kind.name}_{option}", meaning=kind.meaning.format(option))
        for option in listed
    )


def values_of(
    kind: Parameter,
    listed: Sequence[str],
    options: Sequence[str],
    parameters: Parameters,
    otherwise: float = 0.0,
) -> Numbers:
    """An entry for each option."""
    for option in (option for option in listed if option not in options):
        raise unknown("option", option, options, f"{kind.name}_{option}")
    return as_values(
        [parameters[f"{kind.name}_{k}"] if k in listed else otherwise for k in options]
    )
