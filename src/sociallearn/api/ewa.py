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
        return _model(Specification.parse(tables))

    @staticmethod
    def named(name: str) -> EWA:
        return _model(stated_model(None, name))

    @staticmethod
    def from_study(study: str | Path | None, name: str | None = None) -> EWA:
        return _model(stated_model(study, name))

    def tables(self) -> dict[str, Any]:
        return self.specification.tables()

    def on(self, data: Choices) -> AppliedEWA:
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
        # The sampler takes seconds to import, and a model that only plays has no need of it.
        from sociallearn.inference.sampling import Sampling
        from sociallearn.report.fit_folder import fit_into
        from sociallearn.results.fit import fit_model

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
