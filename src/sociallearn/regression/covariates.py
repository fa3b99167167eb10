"""What a model's formulas read, frozen when the model meets its data.

Means, SDs, levels and the definitions of derived columns are worked out once, here. Whatever rows
come later, be they a subset, a contrast or a simulated design, are read with these.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.expressions import Previous, evaluate_frozen, freeze, lag_of, variables_in
from sociallearn.regression.factors import read_call
from sociallearn.support.errors import InputError, unknown


@dataclass(frozen=True)
class Variable:
    """A column of the data, a derived column, or a call such as log(x)."""

    definition: str = ""  # an expression without means or SDs; empty for a column of the file
    sources: tuple[str, ...] = ()  # the variables that the definition reads
    lag: int = 0  # above 0, it reads its sources that many trials earlier
    levels: tuple[str, ...] | None = None  # None for a number; the first is the reference
    mean: float = np.nan
    two_valued: bool = False


@dataclass(frozen=True, eq=False)
class Covariates:
    variables: Mapping[str, Variable]
    rows: pd.DataFrame = field(repr=False)  # every variable, on the rows that it was frozen on

    def including(
        self,
        factors: Iterable[str],
        table: pd.DataFrame,
        previous: Previous,
        definitions: Mapping[str, str],
    ) -> "Covariates":
        """With these factors frozen too. `definitions` are those of the table's derived columns."""
        if not (factors := [each for each in factors if each not in self.variables]):
            return self
        variables, rows = dict(self.variables), dict(self.rows.items())

        def add(name: str) -> None:
            if name in variables:
                return
            if name in table:
                definition, values, reference = definitions.get(name, ""), table[name], None
            elif name.endswith(")"):
                call = read_call(name)
                definition, reference = freeze(call.expression, table, previous), call.reference
                values = evaluate_frozen(definition, table, previous)
                values = values.astype("category") if call.is_category else values
            else:
                raise unknown("column", name, table.columns)
            reads, lag = (name == definition and lag_of(name)) or (definition, 0)
            sources = tuple(variables_in(reads)) if reads else ()
            for source in sources:
                add(source)
            variables[name] = _describe(name, values, definition, sources, lag, reference)
            rows[name] = _typed(name, values, variables[name])

        for factor in factors:
            add(factor)
        return Covariates(variables, pd.DataFrame(rows, index=table.index))

    def on(self, table: pd.DataFrame, previous: Previous, names: Iterable[str]) -> pd.DataFrame:
        """The named variables on other trials, worked out wherever `table` does not hold them."""
        rows = pd.DataFrame(index=table.index)
        for name in self.ancestry(names, given=table):
            variable = self.variables[name]
            values = (
                table[name]
                if name in table
                else evaluate_frozen(variable.definition, rows, previous)
            )
            rows[name] = _typed(name, values, variable)
        return rows

    def at(self, settings: pd.DataFrame, factors: Iterable[str]) -> pd.DataFrame:
        """The factors where some variables are set and the rest are at their mean.

        What is made from other variables follows them. A category that is not set is left missing.
        """
        if not (factors := list(factors)):
            return settings[[]]
        typical = settings.copy()
        for name in self.free(factors, settings):
            typical[name] = self.variables[name].mean
        return self.on(typical, None, factors)

    def free(self, factors: Iterable[str], given: Collection[str]) -> list[str]:
        """The variables that the factors depend on, beyond those `given`."""

        def walk(name: str, set_: Collection[str]) -> Iterator[str]:
            variable = self.variables[name]
            if name in set_:
                return
            follows = any(each in set_ for each in self.same_trial([name]))
            if variable.lag or not variable.sources or (self._is_discrete(name) and not follows):
                yield name
            else:
                for source in variable.sources:
                    yield from walk(source, set_)

        factors = list(factors)
        found = [each for factor in factors for each in walk(factor, given)]
        # Once a category is set, what is made from it must agree with it.
        categories = [name for name in found if self.variables[name].levels is not None]
        found = [each for factor in factors for each in walk(factor, {*given, *categories})]
        return list(dict.fromkeys([*categories, *found]))

    def ancestry(self, names: Iterable[str], given: Collection[str] = ()) -> list[str]:
        """The variables, each after all that it is made from; but not those behind a `given`
        one."""
        found: dict[str, None] = {}
        for name in names:
            sources = () if name in given else self.variables[name].sources
            found |= dict.fromkeys([*self.ancestry(sources, given), name])
        return list(found)

    def same_trial(self, names: Iterable[str]) -> list[str]:
        """`ancestry`, leaving out what is read only through lag()."""
        return self.ancestry(names, [name for name, each in self.variables.items() if each.lag])

    def lookback(self, name: str) -> int:
        """How many earlier trials the variable needs."""
        variable = self.variables[name]
        return variable.lag + max(map(self.lookback, variable.sources), default=0)

    def _is_discrete(self, name: str) -> bool:
        """Such a variable has no sensible value at its sources' means, so it takes its own."""
        variable, made_from = self.variables[name], self.same_trial([name])
        roots = (self.variables[each] for each in made_from)
        numbers = [each for each in roots if each.levels is None and (each.lag or not each.sources)]
        return variable.levels is not None or variable.two_valued or not numbers


def label(level: Any) -> str:
    if isinstance(level, float):
        return str(int(level)) if level.is_integer() else f"{level:.12g}"
    return str(level)


def _describe(
    name: str,
    values: pd.Series,
    definition: str,
    sources: tuple[str, ...],
    lag: int,
    reference: str | None,
) -> Variable:
    if pd.api.types.is_numeric_dtype(values):
        known = values.to_numpy(float, na_value=np.nan)
        known = known[np.isfinite(known)]
        if not len(known):
            return Variable(definition, sources, lag)
        two_valued = bool(((known == known.min()) | (known == known.max())).all())
        return Variable(definition, sources, lag, None, float(known.mean()), two_valued)
    present = values.astype("category").drop_duplicates().dropna().sort_values()
    levels = list(dict.fromkeys(map(label, present)))
    if reference is not None:
        if reference not in levels:
            raise unknown("level", reference, levels, name)
        levels.sort(key=lambda level: level != reference)
    return Variable(definition, sources, lag, tuple(levels))


def _typed(name: str, values: pd.Series, variable: Variable) -> pd.Series:
    """As floats, or as a categorical with the variable's levels."""
    if variable.levels is None:
        try:
            return values.astype(float)
        except (ValueError, TypeError):
            words = values[pd.to_numeric(values.astype(object), errors="coerce").isna()].dropna()
            raise InputError(f"{name} is a number, not {words.iloc[0]!r}.") from None
    codes, found = values.factorize()
    labels = list(map(label, found.tolist()))
    places = pd.Index(variable.levels).get_indexer(labels)
    if (places < 0).any():
        raise unknown("level", labels[places.argmin()], variable.levels, name)
    typed = pd.Categorical.from_codes(np.append(places, -1)[codes], variable.levels)
    return pd.Series(typed, index=values.index)
