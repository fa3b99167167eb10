"""Whether a fit's social estimates mean what they seem to."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from sociallearn.api.fit import Fit
from sociallearn.api.results import as_fit
from sociallearn.studies.checkpoint import VALIDATION
from sociallearn.studies.runner import Running, checkpointing
from sociallearn.studies.validation.run import Validated, refuse_unless_validatable, validate_fit
from sociallearn.support.errors import InputError
from sociallearn.support.progress import announcing_compilation
from sociallearn.support.signatures import spell_checked, stated

if TYPE_CHECKING:
    from sociallearn.report.style import Figure

_FEWEST_REPLICATES = 5


class Validation(Validated):
    """What `sl.validate` returns. Printing it shows the conclusion and every verdict.

    Attributes
    ----------
    table : DataFrame
        A row for each check and social estimate, with its mean, interval and verdict.
    passed : bool or None
        Whether the estimates beat every control that could be made; None if none could.
    checks : dict
        Each check's `passed`, `lines`, `table` and `method`, by its name.
    """

    def plot(self) -> Figure:
        """Draw each social estimate under every check.

        Returns
        -------
        Figure
            A Matplotlib figure.

        Examples
        --------
        >>> sl.validate(fit).plot().savefig("validation.pdf")  # doctest: +SKIP
        """
        from sociallearn.report.validation import validation_figure  # Matplotlib is slow to import

        return validation_figure(self)


@spell_checked
def validate(
    fit: Fit | str | Path,
    *,
    replicates: int = 16,
    seed: int = 1,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Validation:
    """Check a fit's social estimates by strangers, null replay, recovery and prior sensitivity.

    Parameters
    ----------
    fit : Fit, str or Path
        A fit or its folder.
    replicates : int
        How many replays null replay and recovery each make.
    seed : int
        The same seed gives the same results.
    workers : int, optional
        Fits at a time. The default is one for each core.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    out : str or Path, optional
        A folder for report.html and validation.csv. Each extra fit is saved there as it finishes,
        and the same call resumes a run.
    overwrite : bool
        Whether to start again in a folder that holds another run.
    progress : bool
        Whether to show it.

    Returns
    -------
    Validation
        A check that these data do not allow says why.

    Examples
    --------
    >>> validation = sl.validate(fit, out="validation")  # doctest: +SKIP
    """
    running = Running.parse(stated(locals(), Running))
    running.check_size(2)
    if running.replicates < _FEWEST_REPLICATES:
        raise InputError(f"replicates: a verdict needs at least {_FEWEST_REPLICATES}.")
    fit = as_fit(fit)
    refuse_unless_validatable(fit)
    with checkpointing(running, VALIDATION) as checkpoint:
        with announcing_compilation(progress):
            validated = validate_fit(fit, running, checkpoint)
        if running.out:
            from sociallearn.report.validation import write_validation  # slow to import

            write_validation(validated, running.out)
    return Validation(**vars(validated))
