"""An experience-weighted attraction model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sociallearn.api.model import Applied, Model
from sociallearn.models.rules import Rules
from sociallearn.models.specification import Setting, Specification
from sociallearn.support.signatures import UNSET, stated


class EWA(Model, table="model"):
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
        return EWA.from_study(None, name)


class AppliedEWA(Applied, EWA, table="model"):
    """An `EWA` that has met data."""
