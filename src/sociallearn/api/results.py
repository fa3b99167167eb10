"""Opening, comparing and exporting fits."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from sociallearn.api.ewa import public_fit
from sociallearn.api.fit import Fit
from sociallearn.results.comparison import compare_fits
from sociallearn.results.export import export_table
from sociallearn.results.saving import load_fit
from sociallearn.support.errors import InputError, wrong_kind


def load(folder: str | Path) -> Fit:
    return public_fit(load_fit(folder))


def compare(
    fits: Mapping[str, Fit | str | Path] | Sequence[Fit | str | Path],
    folds: int = 0,
    *,
    seed: int = 1,
    progress: bool = True,
) -> pd.DataFrame:
    if not isinstance(fits, Mapping):
        fits = {
            f"fit {n}" if isinstance(each, Fit) else str(each): each
            for n, each in enumerate(fits, 1)
        }
    if len(fits) < 2:
        raise InputError("Give at least two different fits to compare.")
    named = {name: each if isinstance(each, Fit) else load(each) for name, each in fits.items()}
    return compare_fits(named, folds, seed, progress)


def export(fit: Fit, what: str) -> pd.DataFrame:
    if not isinstance(fit, Fit):
        raise wrong_kind("fit", "a Fit, as from model.fit() or sl.load()", fit)
    return export_table(fit, what)
