"""Priors: reading them, finding the one for a quantity, and drawing from them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from sociallearn.support.errors import InputError, unknown

# For each kind of quantity, its families and their arguments. Only a mean may be 0 or negative.
_REAL = {"Normal": ("mean", "sd"), "StudentT": ("df", "mean", "scale"), "Cauchy": ("mean", "scale")}
FAMILIES: dict[str, dict[str, tuple[str, ...]]] = {
    "effect": _REAL,
    "gp": _REAL,
    "sd": {
        "Exponential": ("rate",),
        "HalfNormal": ("sd",),
        "HalfStudentT": ("df", "scale"),
        "HalfCauchy": ("scale",),
    },
    "correlation": {"LKJ": ("eta",), "none": ()},
    "varying": {"Normal": (), "StudentT": ("df",)},
    "steps": {"Dirichlet": ("concentration",)},
}
_CALL = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*")


@dataclass(frozen=True)
class Prior:
    family: str
    arguments: Mapping[str, float]
    is_default: bool = False

    def __str__(self) -> str:
        numbers = ", ".join(f"{number + 0:.4g}" for number in self.arguments.values())
        return f"{self.family}({numbers})" if numbers else self.family

    @property
    def location(self) -> float:
        return self.arguments.get("mean", 0.0)

    @property
    def scale(self) -> float:
        given = self.arguments
        return given.get("sd") or given.get("scale") or 1 / given.get("rate", 1.0)

    @property
    def standard(self) -> tuple[str, float]:
        """The form of (value − location)/scale, and its degrees of freedom."""
        if "rate" in self.arguments:
            return "exponential", 0.0
        if self.family.endswith("Normal"):
            return "normal", 0.0
        return "student", self.arguments.get("df", 1.0)

    def draw(self, rng: np.random.Generator, size: int) -> Any:
        form, df = self.standard
        if form == "exponential":
            return rng.exponential(self.scale, size)
        standard = rng.standard_t(df, size) if form == "student" else rng.normal(size=size)
        folded = np.abs(standard) if self.family.startswith("Half") else standard
        return self.location + self.scale * folded


def default(family: str, **arguments: float) -> Prior:
    return Prior(family, arguments, is_default=True)


def parse_prior(key: str, text: str) -> Prior:
    families = FAMILIES[_kind(key)]
    call = _CALL.fullmatch(text)
    if not call or call[1] not in families:
        raise unknown("prior", call[1] if call else text, families, f"priors: {key}")
    names = families[call[1]]
    try:
        arguments = dict(zip(names, map(float, call[2].split(",") if call[2] else []), strict=True))
    except ValueError:
        raise InputError(
            f"priors: {key}: write {call[1]}({', '.join(names)}), not {text!r}."
        ) from None
    for name, number in arguments.items():
        if not np.isfinite(number) or (name != "mean" and number <= 0):
            wanted = "finite" if name == "mean" else "above 0"
            raise InputError(f"priors: {key}: the {name} of {text!r} must be {wanted}.")
    return Prior(call[1], arguments)


def _kind(key: str) -> str:
    first = key.split(".")[0]
    return first if first in FAMILIES else "effect"


class PriorBook:
    """The user's priors by key. The key that spells out most of a quantity's name wins."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._priors = {key: parse_prior(key, text) for key, text in texts.items()}
        self._unused = dict.fromkeys(texts)
        self._names: list[str] = []

    def find(self, parts: Sequence[str], otherwise: Prior) -> Prior:
        names = [".".join(parts[:end]) for end in range(1, len(parts) + 1)]
        self._names += names
        keys = [
            key
            for key in self._priors
            if _kind(key) == _kind(parts[0]) and any(_matches(name, key) for name in names)
        ]
        for key in keys:
            self._unused.pop(key, None)
        return self._priors[max(reversed(keys), key=_spelt_out)] if keys else otherwise

    def refuse_unused(self) -> None:
        for key in self._unused:
            if key not in FAMILIES:  # a bare "sd" is harmless in a model without any
                raise unknown("name", key, self._names, "priors")


def _matches(name: str, key: str) -> bool:
    return fnmatchcase(name, re.sub(r"[\[?]", r"[\g<0>]", key))


def _spelt_out(key: str) -> list[bool | int]:
    exact = ["*" not in part for part in key.split(".")]
    return [sum(exact), *exact, len(key)]
