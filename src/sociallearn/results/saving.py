"""A fit's draws in its folder: writing them, and opening them again."""

import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

from sociallearn.inference.sampling import Sampling
from sociallearn.results.applied_model import AppliedModel
from sociallearn.results.fit import FittedModel
from sociallearn.results.folder import FILES
from sociallearn.results.kept_data import kept_data
from sociallearn.results.store import StoredFit, write_fit
from sociallearn.results.unfinished import store_checkpoint, with_checkpoint
from sociallearn.results.validation.finding import Finding
from sociallearn.support.errors import InputError
from sociallearn.support.files import as_path
from sociallearn.support.progress import say
from sociallearn.support.signals import uninterrupted

_CHECKED_DRAWS = 4


def write_draws(fit: FittedModel, folder: Path) -> None:
    """fit.nc, from which all else can be made again, into a folder that has been reserved."""
    with uninterrupted():
        try:
            _write(fit, folder / "fit.nc")
        except (OSError, RuntimeError) as error:  # h5py raises either on a full disk
            raise OSError(f"Cannot write to {folder}: {error}. {rescue(fit)}") from None
        store_checkpoint(fit.draws, folder)
        for name in FILES.keys() - {"fit.nc"}:  # new draws never stand beside older tables
            (folder / name).unlink(missing_ok=True)


def load_fit(folder: str | Path) -> FittedModel:
    """A saved fit, from its folder or its fit.nc."""
    path = as_path(folder, "A saved fit")
    stored = StoredFit(path if path.suffix == ".nc" and not path.is_dir() else path / "fit.nc")
    model = AppliedModel.restored(stored.about, stored.choices)
    sampling = Sampling.parse(stored.about["sampling"])
    try:
        draws = with_checkpoint(stored.draws(model.bound), path if path.is_dir() else path.parent)
    except KeyError:
        if not _has_own_rule(model):
            raise
        raise _edited(model, path) from None
    strangers = Finding.restored(found) if (found := stored.about.get("strangers")) else None
    fit = FittedModel(model, stored.choices, draws, sampling, stored.about["interval"], strangers)
    if _has_own_rule(model):
        _check_rule(fit, stored.about.get("log_likelihoods"), path)
    return fit


def _write(fit: FittedModel, path: Path) -> None:
    about = {
        **fit.model.stored(),
        "sampling": fit.sampling.model_dump(),
        "interval": fit.interval,
        "strangers": fit.strangers and asdict(fit.strangers),
        "log_likelihoods": _log_likelihoods(fit) if _has_own_rule(fit.model) else None,
    }
    write_fit(path, fit.bound, fit.draws, kept_data(fit.data, fit.model.columns), about)


def rescue(fit: FittedModel) -> str:
    """The caller may be a script, whose fit would end with the error."""
    path = Path(tempfile.mkdtemp(prefix="sociallearn-fit-")) / "fit.nc"
    _write(fit, path)
    return f"So that the fit is not lost, it has been saved as {path}."


def _has_own_rule(model: AppliedModel) -> bool:
    return bool(model.specification.model.users_rules)


def _log_likelihoods(fit: FittedModel) -> list[float]:
    """A fingerprint of what the rules do, whatever their code looks like or is compiled to."""
    draws = fit.draws.spaced(_CHECKED_DRAWS)
    return [float(rows.sum()) for rows in fit.likelihood.pointwise(draws)]


def _check_rule(fit: FittedModel, saved: list[float] | None, path: Path) -> None:
    if saved is None:
        say(
            f"{path} was saved without a fingerprint of its rule. Its scores and simulations are "
            "right only if you have not edited the rule since."
        )
    elif not np.allclose(_log_likelihoods(fit), saved, rtol=1e-9, atol=1e-9, equal_nan=True):
        raise _edited(fit.model, path)


def _edited(model: AppliedModel, path: Path) -> InputError:
    names = " or ".join(repr(rule.name) for rule in model.specification.model.users_rules)
    return InputError(
        f"The rule {names} has changed since {path} was fitted, so the draws no longer belong to "
        "it. Restore the rule and give the edited one another name, or fit the model again."
    )
