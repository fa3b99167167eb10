"""A model's parameters, and the links between their natural scale and the scale of formulas."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit


class Link(NamedTuple):
    forward: Callable[[Any], Any]
    inverse: Callable[[Any], Any]
    lowest: float
    highest: float


LINKS = {
    "identity": Link(np.positive, np.positive, -np.inf, np.inf),
    "log": Link(np.log, np.exp, 0.0, np.inf),
    "logit": Link(logit, expit, 0.0, 1.0),
}


@dataclass(frozen=True)
class Parameter:
    """`links` are those that keep it valid; the first is the default.

    It is measured in `unit`^`power`, which default priors allow for: a bonus added to payoffs has
    unit "payoff" and power 1, and a factor that multiplies them has power -1. `centre` and `width`
    are the mean and SD of its typical value's default prior, on the standard scale. `meaning`
    explains it in reports, in a few words.
    """

    name: str
    links: tuple[str, ...] = ("identity",)
    unit: str | None = None
    power: int = 1
    centre: float = 0.0
    meaning: str = field(default="", compare=False)
    width: float = 1.0
