"""Data in which nobody can have copied."""

from pydantic import Field

from sociallearn.api.model import Model
from sociallearn.data.choices import Choices
from sociallearn.results.validation.strangers import strangers_for
from sociallearn.support.errors import wrong_kind
from sociallearn.support.settings import Settings


class _Matching(Settings):
    seed: int = Field(ge=0)


def with_strangers(data: Choices, model: Model, *, seed: int = 1) -> Choices:
    """Replace what each individual saw by what a matched individual of another group saw.

    A fit makes a short fit of such data by default. Use this for a full one.

    Parameters
    ----------
    data : Choices
        From `sl.read`. If they have no fair strangers, InputError says why.
    model : EWA or CCM
        The one that is to be fitted. Strangers are matched on the conditions in its formulas.
    seed : int
        For choosing among strangers who match equally well.

    Returns
    -------
    Choices

    Examples
    --------
    >>> control = fit.model.fit(sl.with_strangers(data, fit.model), draws=100, strangers=False)
    """
    if not isinstance(data, Choices):
        raise wrong_kind("data", "Choices, from sl.read()", data)
    if not isinstance(model, Model):
        raise wrong_kind("model", "an EWA or a CCM", model)
    return strangers_for(model.on(data), data, _Matching.parse({"seed": seed}).seed).data
