"""A model once it has met data: its formulas are bound to columns, and its priors have units."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from sociallearn.data.choices import Choices
from sociallearn.inference.likelihood import Likelihood
from sociallearn.models.binding import bind_format_1, bind_to_choices
from sociallearn.models.description import describe_model
from sociallearn.models.specification import Specification
from sociallearn.regression.bound_model import BoundModel


@dataclass(eq=False, repr=False)
class AppliedModel:
    specification: Specification
    bound: BoundModel
    description: str = ""  # of a saved fit, with the priors that were used then
    binding: int = 2  # the version of the way that formulas meet data

    @classmethod
    def of(cls, specification: Specification, data: Choices) -> Self:
        specification = specification.meeting_data(data)
        return cls(specification, bind_to_choices(specification, data))

    @classmethod
    def restored(cls, about: Mapping[str, Any], data: Choices) -> Self:
        """From what `stored` gave."""
        specification = Specification.parse(about["model"], "The saved model")
        binding = about.get("binding", 1)
        bind = bind_format_1 if binding == 1 else bind_to_choices
        return cls(specification, bind(specification, data), about["description"], binding)

    def stored(self) -> dict[str, Any]:
        tables = self.specification.tables()
        return {"model": tables, "description": str(self), "binding": self.binding}

    @property
    def columns(self) -> list[str]:
        """Those of the data that the model reads."""
        return list(self.bound.covariates.variables)

    def likelihood(self, data: Choices) -> Likelihood:
        """Of the data that the model was applied to."""
        return Likelihood(data, self.specification.model, self.bound)

    def __repr__(self) -> str:
        return self.description or describe_model(self.specification, self.bound)
