"""What a family of models provides, so that it can be fitted, compared, reported and played."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from sociallearn.data.choices import Choices
from sociallearn.models.rule import Rule
from sociallearn.regression.parameters import Parameter
from sociallearn.support.arrays import Bools, Floats
from sociallearn.support.settings import Settings

Table = dict[str, Any]


class Family(Settings):
    """The structure of one model: all but its formulas and priors.

    Each family also has a step, in models/trial.py, that records the arithmetic of one trial.
    """

    table: ClassVar[str]  # of a study file

    @classmethod
    @abstractmethod
    def separated(cls, table: Table, formulas: Table) -> tuple[Table, Table]:
        """The two tables, once any formula or value of a parameter has moved to the second."""

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]: ...

    @property
    @abstractmethod
    def social_parameters(self) -> list[str]:
        """The names of those that an asocial learner lacks."""

    @property
    @abstractmethod
    def needs(self) -> list[str]:
        """What must be known of each demonstrator, beyond its choice."""

    @property
    @abstractmethod
    def equations(self) -> list[str]: ...

    @property
    @abstractmethod
    def account(self) -> list[str]:
        """Whole sentences for a methods paragraph."""

    @property
    @abstractmethod
    def sources(self) -> list[str]:
        """The references that `account` cites."""

    @abstractmethod
    def asocial(self, option_biases: bool) -> Table:
        """The table of the same learner on its own, with biases for options if it can have any."""

    @abstractmethod
    def meeting(self, options: Sequence[str], sees_others: bool) -> Table:
        """The keys of its table that the task settles."""

    @abstractmethod
    def meeting_data(self, data: Choices) -> Table:
        """The keys that the data settle. It refuses data that it cannot be fitted to."""

    @property
    def defaults(self) -> Mapping[str, str | float]:
        """The formulas or values of those parameters that do not take the default formula."""
        return {}

    @property
    def needs_order(self) -> bool:
        """Whether it can be fitted only where it is known who chose first within a trial."""
        return False

    @property
    def columns(self) -> list[str]:
        """Those of one's own row that the step reads."""
        return []

    @property
    def cues(self) -> list[str]:
        return []

    @property
    def users_rules(self) -> list[type[Rule]]:
        return []

    @property
    def of_choices(self) -> Self:
        """The same model with a likelihood of the choices alone, which any rival also has."""
        return self

    def has_parameter(self, name: str) -> bool:
        """Now, or once the options are known."""
        return any(each.name == name for each in self.parameters)

    def rows_reading(self, column: str, values: Floats, data: Choices) -> Bools:
        """The rows on which one of `columns` matters. It refuses values that make no sense."""
        return data.scored
