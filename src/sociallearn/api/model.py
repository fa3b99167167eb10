"""What every kind of model can do: be read from a study file, meet data, and be fitted."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from sociallearn.data.choices import Choices
from sociallearn.models.description import describe_model
from sociallearn.models.specification import Specification
from sociallearn.models.study_file import stated_model
from sociallearn.results.applied_model import AppliedModel
from sociallearn.support.errors import InputError, on_command_line
from sociallearn.support.files import as_path
from sociallearn.support.progress import say
from sociallearn.support.signatures import spell_checked, stated

if TYPE_CHECKING:
    from sociallearn.api.fit import Fit
    from sociallearn.results.fit import FittedModel
    from sociallearn.simulation.sources import Source

_MODULES = {"model": "ewa", "ccm": "ccm"}  # the package loads each on first use


class Model:
    """A model that can be fitted: an `EWA` or a `CCM`.

    Examples
    --------
    >>> model = sl.Model.from_study(sl.example_path().with_suffix(".toml"))
    """

    specification: Specification
    # By the table of a study file that states them: the models, and those that have met data.
    _kinds: ClassVar[dict[tuple[str, bool], Any]] = {}

    def __init_subclass__(cls, table: str = "") -> None:
        if table:
            cls._kinds[table, issubclass(cls, AppliedModel)] = cls

    @classmethod
    def from_tables(cls, tables: Mapping[str, Any]) -> Self:
        """Make a model from the tables of a study file.

        Parameters
        ----------
        tables : dict
            Any of "model" or "ccm", "formulas", "links", "priors" and "contrasts".

        Returns
        -------
        Model
            An `EWA`, or a `CCM` if there is a [ccm] table.

        Examples
        --------
        >>> model = sl.EWA.from_tables({"model": {"learning": "delta"}})
        """
        return cls._of(Specification.parse(tables))

    @classmethod
    def from_study(cls, study: str | Path | None, name: str | None = None) -> Self:
        """Read the model of a study file.

        Parameters
        ----------
        study : str, Path or None
            The TOML file. Without one, the model is the named or the default one.
        name : str, optional
            A named model, for a study file that only describes the data.

        Returns
        -------
        Model
            An `EWA`, or a `CCM` if there is a [ccm] table.

        Examples
        --------
        >>> model = sl.EWA.from_study(sl.example_path().with_suffix(".toml"))
        """
        return cls._of(stated_model(study, name))

    @property
    def agents(self) -> Source:
        """What plays when the model is given as agents: populations drawn from its priors."""
        return self.specification

    def tables(self) -> dict[str, Any]:
        """Give the model as the tables of a study file.

        Returns
        -------
        dict
            Only what was stated. `from_tables` makes the model again.

        Examples
        --------
        >>> tables = sl.EWA.named("baseline").tables()
        """
        return self.specification.tables()

    def on(self, data: Choices) -> Applied:
        """Apply the model to data, which settles its default priors.

        Parameters
        ----------
        data : Choices
            From `sl.read`.

        Returns
        -------
        Model
            Printing it lists every prior as it will be used.

        Examples
        --------
        >>> print(sl.EWA().on(data))
        """
        return _applied(AppliedModel.of(self.specification, _checked(data)))

    @spell_checked
    def fit(
        self,
        data: Choices,
        *,
        seed: int = 1,
        chains: int = 4,
        cores: int | None = None,
        draws: int | None = None,
        max_draws: int = 10_000,
        interval: float = 0.89,
        strangers: bool = True,
        progress: bool = True,
        out: str | Path | None = None,
        overwrite: bool = False,
    ) -> Fit:
        """Sample from the posterior until the chains have converged.

        Parameters
        ----------
        data : Choices
            From `sl.read`.
        seed : int
            The same seed gives the same draws.
        chains : int
            How many to run.
        cores : int, optional
            The most to use. The draws do not depend on it.
        draws : int, optional
            A fixed, quick run of so many draws a chain, converged or not.
        max_draws : int
            The cap on draws a chain.
        interval : float
            The probability in each reported interval.
        strangers : bool
            Whether to check the social estimates against those from strangers' choices, which
            nobody can have copied. It takes one short extra fit, and is kept as `fit.strangers`.
        progress : bool
            Whether to show progress, lesser doubts about the data, and a failure to converge or
            to beat the strangers.
        out : str or Path, optional
            A folder to save the fit in. If a run there was interrupted or reached its cap, the same
            call goes on with it.
        overwrite : bool
            Whether to replace an earlier fit in `out`.

        Returns
        -------
        Fit
            After Ctrl-C it holds the draws so far, and `fit.complete` is False.

        Examples
        --------
        >>> fit = sl.EWA(default="1").fit(data, draws=100)
        """
        # The sampler takes seconds to import, and a model that only plays has no need of it.
        from sociallearn.inference.sampling import Sampling
        from sociallearn.report.fit_folder import fit_into
        from sociallearn.results.fitting import fit_model

        settings = stated(locals(), Sampling)
        settings.update(interval=interval, strangers=strangers, progress=progress)
        model, data = self.specification, _checked(data)
        if out is None:
            fit = fit_model(model, data, **settings)
        else:
            fit = fit_into(as_path(out, "out"), overwrite, model, data, **settings)
        shown_later = out is not None and on_command_line()  # the command prints the whole fit
        for line in fit.doubts if progress and not shown_later else ():
            say(line)
        return public_fit(fit)

    def __repr__(self) -> str:
        return describe_model(self.specification, None)

    @classmethod
    def _of(cls, specification: Specification) -> Self:
        kind = _kind(specification, has_met_data=False)
        if not (issubclass(kind, cls) or issubclass(cls, kind)):
            raise InputError(f"That model is no {cls.__name__}. Read it with sl.{kind.__name__}.")
        model: Self = object.__new__(kind)
        model.specification = specification
        return model


class Applied(AppliedModel, Model):
    """`model.on(data)` and `fit.model`: a model that prints its priors as they are used."""


def public_fit(fitted: FittedModel) -> Fit:
    """With all that it has already worked out."""
    from sociallearn.api.fit import Fit

    fit = object.__new__(Fit)
    vars(fit).update(vars(fitted), model=_applied(fitted.model))
    return fit


def _kind(specification: Specification, has_met_data: bool) -> Any:
    import_module(f"sociallearn.api.{_MODULES[specification.table]}")
    return Model._kinds[specification.table, has_met_data]


def _applied(model: AppliedModel) -> Applied:
    applied: Applied = object.__new__(_kind(model.specification, has_met_data=True))
    vars(applied).update(vars(model))
    return applied


def _checked(data: Choices) -> Choices:
    if not isinstance(data, Choices):
        raise InputError("A model needs data from sl.read(), not a bare table or a path.")
    return data
