"""A model as the user states it: rules, formulas, links and priors, before it meets data."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import field_validator, model_validator

from sociallearn.models.rules import Rules
from sociallearn.regression.formula import Formula, parse_formula
from sociallearn.regression.parameters import LINKS, Parameter
from sociallearn.regression.priors import PriorBook
from sociallearn.support.errors import InputError, unknown
from sociallearn.support.settings import Settings

DEFAULT_FORMULA = "1 + (1 | individual)"
_TABLES = ("formulas", "links", "priors", "contrasts")
_SWITCHES = ("stickiness", "lapse", "initial_attractions")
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


def _with_switches(tables: Mapping[str, Any]) -> dict[str, Any]:
    """A formula for one of these turns its key on, whichever of the two tables it is given in."""
    model, formulas = tables.get("model", {}), tables.get("formulas", {})
    if not (isinstance(model, Mapping) and isinstance(formulas, Mapping)):
        return dict(tables)
    model, formulas = dict(model), dict(formulas)
    for name in _SWITCHES:
        given = model.get(name, False)
        if isinstance(given, str) or (name == "stickiness" and not isinstance(given, bool)):
            model[name], formulas[name] = True, given
    if unset := [name for name in _SWITCHES if name in formulas and name not in model]:
        taken = [each.name for each in Rules.parse(model).parameters]  # by a user's own rule
        model |= {name: True for name in unset if name not in taken}
    return {
        **tables,
        **{
            key: each
            for key, each in (("model", model), ("formulas", formulas))
            if each or key in tables
        },
    }


class Specification(Settings):
    model: Rules = Rules()
    formulas: dict[str, str | float] = {}  # noqa: RUF012 (pydantic copies defaults)
    links: dict[str, str] = {}  # noqa: RUF012
    priors: dict[str, str] = {}  # noqa: RUF012
    contrasts: dict[str, tuple[Setting, Setting]] = {}  # noqa: RUF012

    _flatten = field_validator("priors", mode="before")(flatten)

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Keys of [model], the other tables by name, and a formula or value for any parameter."""
        tables = {name: keywords[name] for name in _TABLES if name in keywords}
        model = {key: value for key, value in keywords.items() if key in Rules.model_fields}
        formulas = {key: value for key, value in keywords.items() if key not in {*model, *tables}}
        tables = _with_switches(
            tables | {"model": model, "formulas": tables.get("formulas", {}) | formulas}
        )
        valid = ["default", *(each.name for each in Rules.parse(tables["model"]).parameters)]
        for key in sorted(set(formulas) - set(valid)):
            if not (model.get("option_biases") is True and key.startswith("bias_")):
                raise unknown("parameter or setting", key, [*valid, *Rules.model_fields, *_TABLES])
        return cls.parse(tables)

    def meeting(self, options: Sequence[str], sees_others: bool) -> Self:
        """With what depends on the task filled in. Where nobody is seen, the default is asocial."""
        if sees_others and self.model.option_biases is not True:
            return self
        tables = self.model_dump(mode="json", exclude_unset=True)
        model = ({} if sees_others else {"social": []}) | tables.get("model", {})
        if self.model.option_biases is True:
            model["option_biases"] = list(options[1:])
        return self.parse(tables | {"model": model})

    @model_validator(mode="before")
    @classmethod
    def _switch_on(cls, tables: Any) -> Any:
        return _with_switches(tables) if isinstance(tables, Mapping) else tables

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [parameter.name for parameter in self.model.parameters]
        for table, keys in (("formulas", set(self.formulas) - {"default"}), ("links", self.links)):
            for key in sorted(set(keys) - set(names)):
                if not (self.model.option_biases is True and key.startswith("bias_")):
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

    @property
    def table(self) -> str:
        """The table of a study file that states this family of models."""
        return "model"

    def tables(self) -> dict[str, Any]:
        """As the tables of a study file."""
        return self.model_dump(mode="json", exclude_unset=True)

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
