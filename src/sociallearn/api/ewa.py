"""An experience-weighted attraction model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sociallearn.data.choices import Choices
from sociallearn.models.description import describe_model
from sociallearn.models.rules import Rules
from sociallearn.models.specification import Setting, Specification
from sociallearn.models.study_file import stated_model
from sociallearn.results.applied_model import AppliedModel
from sociallearn.support.errors import InputError, on_command_line
from sociallearn.support.files import as_path
from sociallearn.support.progress import say
from sociallearn.support.signatures import UNSET, spell_checked, stated

if TYPE_CHECKING:
    from sociallearn.api.fit import Fit
    from sociallearn.results.fit import FittedModel


class EWA:
    """An experience-weighted attraction model: a learning rule, social rules, and a formula for
    each of their parameters.

    The keywords are the keys of a study file's [model] table, and its other tables.

    Parameters
    ----------
    learning : str
        The learning rule. The default is "decay".
    social : list of str
        Social rules, and attributes of demonstrators that bias copying. The default is
        ["conformity"], or none for data in which nobody is seen.
    stickiness : bool, float or str
        Whether one's last choice gains a bonus. A number fixes it, and a formula models it.
    forget_at : list of str
        Columns that are 1 on the first trial after an announced change.
    first_payoff_updates_all : bool
        Whether the first payoff moves every option. The default is False.
    initial_attractions : float, str, list or dict
        A number (0 by default), a formula, or a column for each option.
    option_cues : list of str
        Cues of the options that bias copying.
    count_offset : float
        What is added to each option's count of demonstrators. The default is 0.
    social_from_trial : int
        Others are ignored before this trial of a block. The default is 1.
    best_by : str
        The cue by which the best option is picked, for rules that copy the best.
    lapse : float or str
        The chance of choosing at random: a number (0 by default), or a formula.
    option_biases : bool or list
        The options that have a bias of their own. True is all but the first.
    free_initial, free_payoffs : list
        The options whose initial attraction, or whose payoff's worth, is a parameter.
    default : str or float
        The formula of every parameter that has no other. It is "1 + (1 | individual)" unless given.
    formulas, links, priors, contrasts : dict
        The tables of those names in a study file.
    **parameters : str or float
        A formula or a fixed value, under a parameter's name.

    Examples
    --------
    >>> model = sl.EWA(social=["conformity"], social_weight="1 + trial + (1 | individual)")
    """

    def __init__(
        self,
        *,
        learning: str = UNSET,
        social: Sequence[str] = UNSET,
        stickiness: bool | float | str = UNSET,
        forget_at: Sequence[str] = UNSET,
        first_payoff_updates_all: bool = UNSET,
        initial_attractions: float | str | Sequence[str] | Mapping[str, str] = UNSET,
        option_cues: Sequence[str] = UNSET,
        count_offset: float = UNSET,
        social_from_trial: int = UNSET,
        best_by: str | None = UNSET,
        lapse: float | str = UNSET,
        option_biases: bool | Sequence[Any] = UNSET,
        free_initial: Sequence[Any] = UNSET,
        free_payoffs: Sequence[Any] = UNSET,
        default: str | float = UNSET,
        formulas: Mapping[str, str | float] = UNSET,
        links: Mapping[str, str] = UNSET,
        priors: Mapping[str, str] = UNSET,
        contrasts: Mapping[str, Sequence[Setting]] = UNSET,
        **parameters: str | float,
    ) -> None:
        keywords = stated(locals(), Rules) | stated(locals(), Specification)
        keywords |= {} if default is UNSET else {"default": default}
        self.specification = Specification.from_keywords(keywords | parameters)

    @staticmethod
    def from_tables(tables: Mapping[str, Any]) -> EWA:
        """Make a model from the tables of a study file.

        Parameters
        ----------
        tables : dict
            Any of "model", "formulas", "links", "priors" and "contrasts".

        Returns
        -------
        EWA

        Examples
        --------
        >>> model = sl.EWA.from_tables({"model": {"learning": "delta"}})
        """
        return _model(Specification.parse(tables))

    @staticmethod
    def named(name: str) -> EWA:
        """Get one of the models that come with the package.

        Parameters
        ----------
        name : str
            Such as "baseline", "contrasts", "monotonic", "gp", "asocial" or "best-option".

        Returns
        -------
        EWA

        Examples
        --------
        >>> model = sl.EWA.named("baseline")
        """
        return _model(stated_model(None, name))

    @staticmethod
    def from_study(study: str | Path | None, name: str | None = None) -> EWA:
        """Read the model of a study file.

        Parameters
        ----------
        study : str, Path or None
            The TOML file. Without one, the model is the named or the default one.
        name : str, optional
            A named model, for a study file that only describes the data.

        Returns
        -------
        EWA

        Examples
        --------
        >>> model = sl.EWA.from_study(sl.example_path().with_suffix(".toml"))
        """
        return _model(stated_model(study, name))

    def tables(self) -> dict[str, Any]:
        """Give the model as the tables of a study file.

        Returns
        -------
        dict
            Only what was stated. `EWA.from_tables` makes the model again.

        Examples
        --------
        >>> tables = sl.EWA.named("baseline").tables()
        """
        return self.specification.tables()

    def on(self, data: Choices) -> AppliedEWA:
        """Apply the model to data, which settles its default priors.

        Parameters
        ----------
        data : Choices
            From `sl.read`.

        Returns
        -------
        EWA
            Printing it lists every prior as it will be used.

        Examples
        --------
        >>> print(sl.EWA().on(data))
        """
        return AppliedEWA.of(self.specification, _checked(data))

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
        progress : bool
            Whether to show progress, lesser doubts about the data, and a failure to converge.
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
        settings.update(interval=interval, progress=progress)
        model, data = self.specification, _checked(data)
        if out is None:
            fit = fit_model(model, data, **settings)
        else:
            fit = fit_into(as_path(out, "out"), overwrite, model, data, **settings)
        shown_later = out is not None and on_command_line()  # the command prints the whole fit
        if progress and not fit.converged and not shown_later:
            say(str(fit.verdict))
        return public_fit(fit)

    def __repr__(self) -> str:
        return describe_model(self.specification, None)


class AppliedEWA(AppliedModel, EWA):
    """`model.on(data)` and `fit.model`: an `EWA` that prints its priors as they are used."""


def public_fit(fitted: FittedModel) -> Fit:
    """With all that it has already worked out."""
    from sociallearn.api.fit import Fit

    fit = object.__new__(Fit)
    vars(fit).update(vars(fitted), model=AppliedEWA(**vars(fitted.model)))
    return fit


def _model(specification: Specification) -> EWA:
    model = EWA()
    model.specification = specification
    return model


def _checked(data: Choices) -> Choices:
    if not isinstance(data, Choices):
        raise InputError("A model needs data from sl.read(), not a bare table or a path.")
    return data
