"""Whether a design pays in the units that a fit's agents learnt from."""

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.designs import Schedule
from sociallearn.support.errors import InputError

MOST_FOLD = 4


def refuse_other_units(data: Choices, schedule: Schedule) -> None:
    """A sensitivity is per unit of payoff, so in other units it would be another strategy.

    Sizes are root mean squares. Zeros are left out, being the same in any units.
    """
    payoffs = data.payoff[data.paid] / data.payoff_scale
    if not payoffs.any():
        return
    learnt = float(np.sqrt(np.mean(payoffs[payoffs != 0] ** 2)))
    low, high = _sizes(schedule)
    if low / MOST_FOLD <= learnt <= high * MOST_FOLD:
        return
    raise InputError(
        f"The fit and the design have payoffs in different units: their typical size is "
        f"{learnt:.3g} in the fitted data, before any payoff_scale, and "
        f"{low if learnt < low else high:.3g} in the design. Give the design payoffs in the data's "
        "units (whole_points = false allows fractions), or fit payoffs that are in the design's "
        "units and leave any rescaling to payoff_scale."
    )


def _sizes(schedule: Schedule) -> tuple[float, float]:
    """For players who always choose the option with the smallest payoffs, and with the largest."""
    if schedule.all_or_nothing:
        return 1.0, 1.0
    squares = schedule.mean**2 + schedule.sd[:, :, None, None] ** 2
    smallest = np.where(squares > 0, squares, squares.max()).min(axis=-1)
    return float(np.sqrt(smallest.mean())), float(np.sqrt(squares.max(axis=-1).mean()))
