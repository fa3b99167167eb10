"""What the trials of a study or a design hold, and what a model lacks in them."""

from dataclasses import dataclass

MOST_PARTNERS = 64
SMALL_PAYOFF = 2  # the largest mean size of payoffs that are of about ±1


@dataclass(frozen=True)
class Schema:
    options: tuple[str, ...]
    # What is known of each demonstration, "choice" included. It is empty if there are only counts.
    fields: tuple[str, ...] = ()
    has_counts: bool = False  # ready-made; otherwise they are summed from the demonstrations
    cues: tuple[str, ...] = ()  # ready-made
    # Cues to be summed from the demonstrations: a name, a field, and "mean" or "sum".
    summed_cues: tuple[tuple[str, str, str], ...] = ()
    partners: int = 0  # the most that anyone sees in a block
    payoff_scale: float = 1.0
    has_small_payoffs: bool = True  # once scaled, they are of about ±1
    limits_offer: bool = False  # some options are not always on offer
    shows_forgone: bool = False  # payoffs are shown for options that were not chosen
    withholds_payoffs: bool = False  # some choices have no feedback
    remedy: str = ""  # how its owner can make more known, with {} for the field
