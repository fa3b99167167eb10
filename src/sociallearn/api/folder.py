"""A fit's folder: saving it, and opening it again."""

from pathlib import Path

from sociallearn.api.ewa import EWA
from sociallearn.api.fit import Fit
from sociallearn.inference.sampling import Sampling
from sociallearn.results.store import StoredFit, write_fit
from sociallearn.support.files import claim_folder, write_table

_FILES = ("fit.nc", "summary.csv", "individuals.csv", "report.html")


def save(fit: Fit, folder: str | Path, overwrite: bool) -> None:
    from sociallearn.api.fit_report import fit_page

    folder = claim_folder(folder, overwrite)
    about = {
        **fit.model.stored(),
        "sampling": fit.sampling.model_dump(),
        "interval": fit.interval,
    }
    write_fit(folder / "fit.nc", fit.bound, fit.draws, fit.data, about)
    for name in _FILES[1:]:  # so that new draws never stand beside an older fit's tables
        (folder / name).unlink(missing_ok=True)
    write_table(fit.summary(), folder / "summary.csv")
    write_table(fit.individuals(), folder / "individuals.csv")
    fit_page(fit).write(folder / "report.html")


def load(folder: str | Path) -> Fit:
    """A saved fit, from its folder or its fit.nc."""
    path = Path(folder)
    stored = StoredFit(path if path.suffix == ".nc" and not path.is_dir() else path / "fit.nc")
    model = EWA.restored(stored.about, stored.choices)
    sampling = Sampling.parse(stored.about["sampling"])
    return Fit(model, stored.choices, stored.draws(model.bound), sampling, stored.about["interval"])
