"""Parameters at given values of the covariates, wherever some trial informs them.

Typical values, contrasts and curves all come from here.
"""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from sociallearn.regression.bound_model import BoundModel
from sociallearn.regression.columns import design_matrix
from sociallearn.regression.covariates import label
from sociallearn.regression.standardising import standardise
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError, unknown

_MOST_CELLS = 100
_TOLERANCE = 1e-7


class Cells(NamedTuple):
    """Each row of some settings, once for each combination of the categories that it leaves
    open."""

    settings: pd.DataFrame  # its index gives the row that each came from
    names: list[str]  # as in sex[f]:phase[2]; empty if no category was open


class Predictions:
    """`informed` marks, for each parameter, the trials whose likelihood depends on it."""

    def __init__(self, bound: BoundModel, informed: Mapping[str, Bools] | None = None) -> None:
        self.bound, self.covariates, self.informed = bound, bound.covariates, informed
        self._blind_spots: dict[str, tuple[Floats, Floats]] = {}

    def draws(
        self, parameter: str, settings: pd.DataFrame, values: Floats, levels: Mapping[str, Ints]
    ) -> Floats:
        """(draws, rows) on the natural scale, and NaN on a row that the data say nothing of."""
        rows = self.rows(parameter, settings)
        natural = self.bound.natural(parameter, rows, values, levels)
        return np.where(self.is_known(parameter, rows), natural, np.nan)

    def rows(self, parameter: str, settings: pd.DataFrame) -> pd.DataFrame:
        factors = self.bound.parameters[parameter].covariates
        return self.covariates.at(settings.reset_index(drop=True), factors).replace(
            [-np.inf, np.inf], np.nan
        )

    def cells(self, parameter: str, settings: pd.DataFrame) -> Cells:
        """A 0/1 number stays at its mean, unless only one of its two values is informed."""
        free = self.covariates.free(self.bound.parameters[parameter].covariates, settings)
        variables = {name: self.covariates.variables[name] for name in free}
        open_ = [name for name, each in variables.items() if each.levels is not None]
        cells = self._crossed(settings, open_)
        if self.is_known(parameter, self.rows(parameter, cells.settings)).any():
            return cells
        return self._crossed(
            settings, open_ + [n for n, each in variables.items() if each.two_valued]
        )

    def is_known(self, parameter: str, rows: pd.DataFrame) -> Bools:
        predictors = self.bound.parameters[parameter].predictors
        columns = [column for column, _ in predictors[0].effects] if predictors else []
        return self.is_estimable(parameter, design_matrix(columns, rows))

    def is_estimable(self, parameter: str, weights: Floats) -> Bools:
        """Whether the informative trials pin down each row's weighted sum of the effects."""
        if self.informed is None or not self.bound.parameters[parameter].predictors:
            return np.ones(len(weights), bool)
        if not weights.shape[1] or not self.informed[parameter].any():
            return np.full(len(weights), self.informed[parameter].any())
        scaling, blind = self._blind_spot(parameter)
        scaled = weights @ scaling
        left = np.linalg.norm(scaled @ blind, axis=1)
        return np.asarray(left <= _TOLERANCE * np.linalg.norm(scaled, axis=1))

    def checked(self, table: pd.DataFrame, strict: bool) -> pd.DataFrame:
        """The covariates among a user's columns. Unless `strict`, other columns are passed over."""
        covariates, known = self.covariates, self.covariates.ancestry(self.bound.factors)
        usable = covariates.same_trial(self.bound.factors)
        open_ = covariates.free(self.bound.factors, table)
        for name in (str(name) for name in table if name not in usable):
            close = get_close_matches(name.casefold(), map(str.casefold, open_), cutoff=0.8)
            if strict or (close and name not in known and name not in covariates.variables):
                raise unknown("covariate", name, usable)
        given = [name for name in usable if name in table]
        settings = covariates.on(table[given].reset_index(drop=True), None, given)
        for name in given:
            self._refuse_unusable(name, settings)
        self._refuse_undefined(settings)
        return settings

    def _refuse_unusable(self, name: str, settings: pd.DataFrame) -> None:
        covariates, values = self.covariates, settings[name]
        variable = covariates.variables[name]
        if values.isin([-np.inf, np.inf]).any() or (
            values.isna().any() and not covariates.lookback(name)
        ):
            raise InputError(f"{name} must have a finite value on every row, or be left out.")
        others = settings.drop(columns=name)
        if variable.sources and not covariates.free([name], others):
            implied = covariates.at(others, [name])[name]
            numeric = variable.levels is None
            if not (
                np.allclose(implied, values, equal_nan=True) if numeric else implied.equals(values)
            ):
                raise InputError(
                    f"{name} follows from {' and '.join(variable.sources)}, but is given another "
                    f"value. Leave {name} out."
                )

    def _refuse_undefined(self, settings: pd.DataFrame) -> None:
        covariates = self.covariates
        for submodel in self.bound.parameters.values():
            for factor in submodel.covariates:
                set_ = [name for name in covariates.same_trial([factor]) if name in settings]
                free = covariates.free([factor], settings)
                if not set_ or any(covariates.variables[name].levels for name in free):
                    continue
                values = covariates.at(settings, [factor])[factor]
                undefined = values.isna() | values.isin([-np.inf, np.inf])
                for _, row in settings[undefined][set_].dropna().iterrows():
                    where = ", ".join(f"{name} = {label(value)}" for name, value in row.items())
                    raise InputError(f"{factor} has no finite value where {where}.")
                levels = submodel.time_covariates.get(factor)
                for value in values.dropna().unique().tolist() if levels is not None else ():
                    if not np.isclose(levels, value).any():  # type: ignore[arg-type]
                        raise unknown("level", label(value), map(label, levels), factor)  # type: ignore[arg-type]

    def _crossed(self, settings: pd.DataFrame, names: list[str]) -> Cells:
        if not names:
            return Cells(settings, [""] * len(settings))
        counts = self.covariates.rows[names].value_counts().loc[lambda each: each > 0]
        combinations = counts.sort_index().index.to_frame(index=False)
        if len(combinations) > _MOST_CELLS:  # then only those next to the commonest
            combinations = combinations[(combinations != counts.idxmax()).sum(axis=1) <= 1]
        labels = [
            ":".join(f"{name}[{label(level)}]" for name, level in zip(names, cell, strict=True))
            for cell in combinations.itertuples(index=False)
        ]
        crossed = settings.iloc[np.repeat(np.arange(len(settings)), len(labels))].copy()
        for name in names:
            crossed[name] = np.tile(combinations[name].to_numpy(), len(settings))
        return Cells(crossed, labels * len(settings))

    def _blind_spot(self, parameter: str) -> tuple[Floats, Floats]:
        """The way to the standard scale, and there the directions in which no trial differs."""
        if parameter not in self._blind_spots:
            assert self.informed is not None
            submodel = self.bound.parameters[parameter]
            columns = [column for column, _ in submodel.predictors[0].effects]
            mixing, scale, _ = standardise(columns, self.covariates)
            scaling = np.linalg.inv(mixing) * scale
            rows = self.covariates.rows.loc[self.informed[parameter], submodel.covariates]
            triangle = np.linalg.qr(design_matrix(columns, rows) @ scaling, mode="r")
            _, sizes, directions = np.linalg.svd(triangle)
            rank = np.count_nonzero(sizes > _TOLERANCE * sizes[0])
            self._blind_spots[parameter] = scaling, directions[rank:].T
        return self._blind_spots[parameter]
