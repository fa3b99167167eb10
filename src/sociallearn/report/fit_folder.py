"""A fit's whole folder: the draws first, then the tables and the report."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from sociallearn.data.choices import Choices
from sociallearn.models.specification import Specification
from sociallearn.results.fit import FittedModel
from sociallearn.results.fitting import fit_model
from sociallearn.results.folder import may_replace, reserve_for_fit
from sociallearn.results.saving import rescue, write_draws
from sociallearn.results.unfinished import sample_into
from sociallearn.support.files import write_table
from sociallearn.support.folders import FolderInUse
from sociallearn.support.progress import say
from sociallearn.support.signals import uninterrupted


def fit_into(
    out: Path, overwrite: bool, model: Specification, data: Choices, **settings: Any
) -> FittedModel:
    """Fit in a folder that is reserved beforehand, going on from its checkpoint if it has one."""
    with reserve_for_fit(out, may_replace(out, overwrite)) as folder:
        fit = fit_model(model, data, sampler=partial(sample_into, folder, overwrite), **settings)
        write_draws(fit, folder)
        write_results(fit, folder)
    return fit


def save(fit: FittedModel, folder: str | Path, overwrite: bool) -> None:
    with ExitStack() as stack:
        with uninterrupted():
            try:
                folder = stack.enter_context(reserve_for_fit(folder, overwrite))
            except FolderInUse as error:
                raise FolderInUse(f"{error} {rescue(fit)}") from None
            write_draws(fit, folder)
        write_results(fit, folder)


def write_results(fit: FittedModel, folder: Path) -> None:
    try:
        from sociallearn.report.fit_page import fit_page  # Matplotlib is slow to import

        write_table(fit.summary(), folder / "summary.csv")
        write_table(fit.individuals(), folder / "individuals.csv")
        fit_page(fit).write(folder / "report.html")
    except BaseException:
        say(
            f"The fit is saved in {folder / 'fit.nc'}, but its report is not. To write it, run "
            f"sl.load({str(folder)!r}).save({str(folder)!r}, overwrite=True) in Python."
        )
        raise
