"""A model as the user states it: rules, formulas, links and priors, before it meets data."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any, Self

from pydantic import (
    SerializeAsAny,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from sociallearn.data.choices import Choices
from sociallearn.models.ccm.rules import CueRules
from sociallearn.models.family import Family, Table
from sociallearn.models.rules import Rules
from sociallearn.regression.formula import Formula, parse_formula
from sociallearn.regression.parameters import LINKS, Parameter
from sociallearn.regression.priors import PriorBook
from sociallearn.support.errors import InputError, blaming, unknown
from sociallearn.support.settings import Settings

DEFAULT_FORMULA = "1 + (1 | individual)"
FAMILIES: dict[str, type[Family]] = {each.table: each for each in (Rules, CueRules)}
_TABLES = ("formulas", "links", "priors", "contrasts")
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


def family_of(tables: Mapping[str, Any]) -> type[Family]:
    """The one whose table is among these, or else EWA."""
    stated = [name for name in FAMILIES if name in tables]
    if len(stated) > 1:
        raise InputError(f"[{stated[0]}] and [{stated[1]}] each state a model. Keep one.")
    return FAMILIES[stated[0]] if stated else Rules


def _with_family(tables: Mapping[str, Any]) -> dict[str, Any]:
    """With the family's table as `model`, and every formula under `formulas`."""
    family, found = family_of(tables), dict(tables)
    table, formulas = found.pop(family.table, {}), found.get("formulas", {})
    if isinstance(table, Mapping) and isinstance(formulas, Mapping):
        table, formulas = family.separated(dict(table), dict(formulas))
        found |= {"formulas": formulas} if formulas else {}
    if isinstance(table, Family):
        return found | {"model": table}
    stated = table or family.table in tables
    return found | {"model": family.parse(table, family.table)} if stated else found


class Specification(Settings):
    model: SerializeAsAny[Family] = Rules()
    formulas: dict[str, str | float] = {}  # noqa: RUF012 (pydantic copies defaults)
    links: dict[str, str] = {}  # noqa: RUF012
    priors: dict[str, str] = {}  # noqa: RUF012
    contrasts: dict[str, tuple[Setting, Setting]] = {}  # noqa: RUF012

    _flatten = field_validator("priors", mode="before")(flatten)

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any], family: type[Family] = Rules) -> Self:
        """The family's keys, other tables by name, and a formula or value for any parameter."""
        tables = {name: keywords[name] for name in _TABLES if name in keywords}
        own = {key: value for key, value in keywords.items() if key in family.model_fields}
        formulas = {key: value for key, value in keywords.items() if key not in {*own, *tables}}
        tables |= {family.table: own, "formulas": tables.get("formulas", {}) | formulas}
        model = _with_family(tables)["model"]
        for key in sorted(set(formulas) - {"default"}):
            if not model.has_parameter(key):
                valid = ["default", *(each.name for each in model.parameters)]
                raise unknown("parameter or setting", key, [*valid, *family.model_fields, *_TABLES])
        return cls.parse(tables)

    def meeting(self, options: Sequence[str], sees_others: bool) -> Self:
        """With what depends on the task filled in. Where nobody is seen, the default is asocial."""
        return self._settled(self.model.meeting(options, sees_others))

    def meeting_data(self, data: Choices) -> Self:
        return self._settled(self.model.meeting_data(data))

    def asocial(self, option_biases: bool = False) -> Self:
        """The same learner with nothing social, and with what was stated of its own parameters."""
        social, tables = set(self.model.social_parameters), self.tables()
        kept: dict[str, Any] = {
            name: {
                key: each for key, each in tables[name].items() if not social & {*key.split(".")}
            }
            for name in ("formulas", "links", "priors")
            if name in tables
        }
        return self.parse({self.table: self.model.asocial(option_biases), **kept})

    def _settled(self, keys: Table) -> Self:
        """A formula that the user gave wins over a value among these keys."""
        keys = {key: value for key, value in keys.items() if key not in self.formulas}
        if not keys:
            return self
        tables = self.tables()
        return self.parse(tables | {self.table: tables.get(self.table, {}) | keys})

    @classmethod
    def parse(cls, table: Mapping[str, Any], where: str = "") -> Self:
        with blaming(where) if where else nullcontext():
            tables = _with_family(table) if isinstance(table, Mapping) else table
        return super().parse(tables, where)

    @model_serializer(mode="wrap")
    def _under_its_table(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {self.table if key == "model" else key: each for key, each in dump(self).items()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [parameter.name for parameter in self.model.parameters]
        for table, keys in (("formulas", set(self.formulas) - {"default"}), ("links", self.links)):
            for key in sorted(key for key in keys if not self.model.has_parameter(key)):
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
        return self.model.table

    def tables(self) -> dict[str, Any]:
        """As the tables of a study file."""
        return self.model_dump(mode="json", exclude_unset=True)

    def link(self, parameter: Parameter) -> str:
        return self.links.get(parameter.name, parameter.links[0])

    def text(self, parameter: Parameter) -> str | float:
        stated = {**self.model.defaults, **self.formulas}
        return stated.get(parameter.name, stated.get("default", DEFAULT_FORMULA))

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
