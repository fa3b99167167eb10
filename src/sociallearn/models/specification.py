"""A model as the user states it: rules, formulas, links and priors, before it meets data."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import field_validator, model_validator

from sociallearn.models.rules import Rules
from sociallearn.regression.formula import Formula, parse_formula
from sociallearn.regression.parameters import LINKS, Parameter
from sociallearn.regression.priors import PriorBook
from sociallearn.support.errors import InputError, unknown
from sociallearn.support.settings import Settings

DEFAULT_FORMULA = "1 + (1 | individual)"
Setting = dict[str, float | str]  # a value for some covariates


def flatten(table: Any) -> Any:
    """TOML reads an unquoted `a.b = 1` as a table inside a table."""
    if not isinstance(table, Mapping):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        inner = flatten(value) if isinstance(value, Mapping) else {None: value}
        flat |= {key if name is None else f"{key}.{name}": each for name, each in inner.items()}
    return flat


class Specification(Settings):
    model: Rules = Rules()
    formulas: dict[str, str | float] = {}  # noqa: RUF012 (pydantic copies defaults)
    links: dict[str, str] = {}  # noqa: RUF012
    priors: dict[str, str] = {}  # noqa: RUF012
    contrasts: dict[str, tuple[Setting, Setting]] = {}  # noqa: RUF012

    _flatten = field_validator("priors", mode="before")(flatten)

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [parameter.name for parameter in self.model.parameters]
        for table, keys in (("formulas", set(self.formulas) - {"default"}), ("links", self.links)):
            for key in sorted(set(keys) - set(names)):
                raise unknown("parameter", key, names, table)
        for parameter in self.model.parameters:
            if self.link(parameter) not in parameter.links:
                allowed = " or ".join(parameter.links)
                raise ValueError(f"links: {parameter.name} can only have the {allowed} link.")
            try:
                self.formula(parameter)
            except InputError as error:
                raise ValueError(f"formulas: {parameter.name}: {error}") from None
        PriorBook(self.priors)
        return self

    def link(self, parameter: Parameter) -> str:
        return self.links.get(parameter.name, parameter.links[0])

    def text(self, parameter: Parameter) -> str | float:
        return self.formulas.get(parameter.name, self.formulas.get("default", DEFAULT_FORMULA))

    def formula(self, parameter: Parameter) -> Formula | float:
        """The parameter's formula, or the value that it is fixed at."""
        text = self.text(parameter)
        if isinstance(text, str):
            return parse_formula(text)
        lowest = min(LINKS[link].lowest for link in parameter.links)
        highest = max(LINKS[link].highest for link in parameter.links)
        if not lowest <= text <= highest:
            raise InputError(f"a fixed value must lie between {lowest:g} and {highest:g}.")
        return text
