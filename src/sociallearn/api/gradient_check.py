"""Checking a rule's gradient against differences of its density."""

from typing import Any

from sociallearn import designs
from sociallearn.api.ewa import EWA
from sociallearn.api.read import read
from sociallearn.api.simulate import simulate
from sociallearn.data.choices import PAYOFF, WHO, Choices
from sociallearn.models.registry import social_rules
from sociallearn.models.rules import Rules
from sociallearn.studies.gradient_check import gradient_error
from sociallearn.support.signatures import keywords_of


@keywords_of(Rules, open_ended=True)
def check_rule(name: str, seed: int = 1, data: Choices | None = None, **keywords: Any) -> float:
    """Check a rule's gradient against the slope of its density, at several random points.

    Parameters
    ----------
    name : str
        A learning rule or a social rule.
    seed : int
        For the points, and for the simulated data.
    data : Choices, optional
        By default, a farming session in which others' payoffs and identities are shown. A rule
        that reads columns of its own needs data that have them.
    **keywords
        The rest of the model, as `EWA` takes it.

    Returns
    -------
    float
        The largest relative error. One that is too large, or not finite, raises InputError.

    Examples
    --------
    >>> check_rule("delta", stickiness=True) < 1e-5
    True
    """
    if data is None:
        data = read(simulate(designs.farming(shows=(PAYOFF, WHO)), seed=seed))
    if name in social_rules():
        keywords["social"] = [*keywords.get("social", ()), name]
    else:
        keywords["learning"] = name
    return gradient_error(EWA(**keywords).on(data).likelihood(data), name, seed)
