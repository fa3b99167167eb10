"""Whether a task pays in the units that a fit's agents learnt from."""

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError

MOST_FOLD = 4


def refuse_other_units(data: Choices, by_option: Floats) -> None:
    """A sensitivity is per unit of payoff, so in other units it would be another strategy.

    `by_option` holds the task's typical payoffs. Sizes are root mean squares. Zeros are left out,
    being the same in any units.
    """
    payoffs = data.payoff[data.paid] / data.payoff_scale
    if not (payoffs.any() and by_option.any()):
        return
    squares = np.where(by_option == 0, np.nan, by_option**2)[by_option.any(axis=1)]
    low, high = (np.sqrt(end(squares, axis=1).mean()) for end in (np.nanmin, np.nanmax))
    learnt = float(np.sqrt(np.mean(payoffs[payoffs != 0] ** 2)))
    if low / MOST_FOLD <= learnt <= high * MOST_FOLD:
        return
    raise InputError(
        f"The fit and the design have payoffs in different units: their typical size is "
        f"{learnt:.3g} in the fitted data, before any payoff_scale, and "
        f"{low if learnt < low else high:.3g} in the design. Give the design payoffs in the data's "
        "units (whole_points = false allows fractions), or fit payoffs that are in the design's "
        "units and leave any rescaling to payoff_scale."
    )
