"""An experience-weighted attraction model."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sociallearn.data.choices import Choices
from sociallearn.inference.likelihood import Likelihood
from sociallearn.models.binding import bind_format_1, bind_to_choices
from sociallearn.models.description import describe_model
from sociallearn.models.named import named_tables
from sociallearn.models.specification import Specification
from sociallearn.regression.bound_model import BoundModel
from sociallearn.support.errors import InputError, spelt
from sociallearn.support.progress import say
from sociallearn.support.settings import read_toml

if TYPE_CHECKING:
    from sociallearn.api.fit import Fit


class EWA:
    """Keywords are the keys of a study file's [model] table; a formula or a fixed value for any
    parameter, or `default` for all others; and `links`, `priors` and `contrasts` as dicts.

    >>> model = EWA(social=["conformity"], social_weight="1 + age + (1 | individual)")
    """

    def __init__(self, **keywords: Any) -> None:
        self.specification = Specification.from_keywords(keywords)
        self._bound: BoundModel | None = None
        self._description, self._binding = "", 2

    @classmethod
    def from_tables(cls, tables: Mapping[str, Any], where: str = "") -> EWA:
        model = cls()
        model.specification = Specification.parse(tables, where)
        return model

    @classmethod
    def named(cls, name: str) -> EWA:
        return cls.from_tables(named_tables(name), name)

    @classmethod
    def from_study(cls, study: str | Path | None, name: str | None = None) -> EWA:
        """The model of a study file, or the named one if the file only describes the data."""
        tables = read_toml(study) if study else {}
        tables = {key: table for key, table in tables.items() if key != "data" and table}
        if name and tables:
            raise InputError(
                f"{study} has a [{next(iter(tables))}] table, so leave out {spelt('model', name)}."
            )
        return cls.named(name) if name else cls.from_tables(tables, str(study))

    def tables(self) -> dict[str, Any]:
        """The model as the tables of a study file."""
        return self.specification.model_dump(mode="json", exclude_unset=True)

    def on(self, data: Choices) -> EWA:
        """This model with its default priors worked out for `data`; printing it lists them."""
        if not isinstance(data, Choices):
            raise InputError("A model needs data from sl.read(), not a bare table or a path.")
        model = EWA()
        model.specification = self.specification.meeting(data.options, data.counts is not None)
        model._bound = bind_to_choices(model.specification, data)
        return model

    def stored(self) -> dict[str, Any]:
        """What `restored` needs. `binding` is the version of the way that formulas meet data."""
        return {"model": self.tables(), "description": str(self), "binding": self._binding}

    @classmethod
    def restored(cls, about: Mapping[str, Any], data: Choices) -> EWA:
        """The model of a saved fit. It prints the priors that were used then."""
        model = cls.from_tables(about["model"], "The saved model")
        model._binding = about.get("binding", 1)
        bind = bind_format_1 if model._binding == 1 else bind_to_choices
        model._bound = bind(model.specification, data)
        model._description = about["description"]
        return model

    @property
    def bound(self) -> BoundModel:
        assert self._bound is not None, "call on(data) first"
        return self._bound

    @property
    def columns(self) -> list[str]:
        """Those of the data that a model reads, once it is `on` them."""
        return list(self.bound.covariates.variables)

    def likelihood(self, data: Choices) -> Likelihood:
        """Of the `data` that this model is `on`."""
        return Likelihood(data, self.specification.model, self.bound)

    def fit(
        self, data: Choices, *, interval: float = 0.89, progress: bool = True, **sampling: Any
    ) -> Fit:
        """Sample until converged, with `seed`, `chains`, `cores` and `max_draws`; or for a fixed
        number of `draws` a chain. Ctrl-C returns the draws so far, and `fit.complete` is False."""
        from sociallearn.api.fit import fit_model  # a fit holds its model

        fit = fit_model(self, data, interval, progress, **sampling)
        if progress and not fit.converged:
            say(str(fit.verdict))
        return fit

    def __repr__(self) -> str:
        return self._description or describe_model(self.specification, self._bound)
