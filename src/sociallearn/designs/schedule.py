"""What a design comes to once its random parts are drawn: the thing that gets played."""

from dataclasses import dataclass, replace

from sociallearn.support.arrays import Bools, Floats, Ints

BY_SESSION = ("best", "mean", "sd", "hard")  # the fields that differ between sessions
SHOWABLE = ("payoff", "who")


@dataclass(frozen=True, eq=False)
class Schedule:
    """Sessions of one design. Indices count from 0.

    A phase that ends at a criterion is laid out at its cap; players skip what is left of it.
    """

    options: tuple[str, ...]
    phase: Ints  # (trials,)
    region: Ints  # (trials, members): whose payoffs apply
    group: Ints  # (trials, members): who plays together
    experience: Ints  # (trials, members): 1 on the first trial in a region
    neighbours: Ints  # (trials, members, boxes): the member in each box, or -1
    choice_shown: Bools  # (trials, members, boxes): False where the last choice is withheld
    look_at_choice: float  # the chance that a simulated player opens such a box
    look_at_experience: float  # the same, given that it opened that member's choice box
    best: Ints  # (sessions, phases, regions)
    mean: Floats  # (sessions, phases, regions, options); a probability if all_or_nothing
    sd: Floats  # (sessions, phases)
    hard: Bools  # (sessions, phases)
    all_or_nothing: bool
    criterion: Floats  # (phases,): the share correct that ends the phase early, or NaN
    criterion_window: Ints  # (phases,)
    whole_points: bool = True  # graded payoffs are rounded, and drawn again if negative
    shows: tuple[str, ...] = ()  # what else comes with a choice that is looked at

    def some(self, sessions: slice) -> "Schedule":
        """Keep some of the sessions.

        Parameters
        ----------
        sessions : slice
            Which.

        Returns
        -------
        Schedule

        Examples
        --------
        >>> first = sl.designs.farming().schedule(5, rng).some(slice(1))
        """
        return replace(self, **{name: getattr(self, name)[sessions] for name in BY_SESSION})

    @property
    def shape(self) -> tuple[int, int, int]:
        """Sessions, trials and members."""
        return len(self.best), len(self.phase), self.region.shape[1]
