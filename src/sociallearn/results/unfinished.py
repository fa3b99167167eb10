"""The checkpoint that a fit's folder holds for as long as its run could go on."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from sociallearn.inference.checkpoint import read_checkpoint, write_checkpoint
from sociallearn.inference.draws import Draws
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.sampling import Sampling, can_resume, sample
from sociallearn.results.folder import CHECKPOINT
from sociallearn.support.errors import InputError, spelt


def sample_into(
    folder: Path, overwrite: bool, likelihood: Likelihood, settings: Sampling, progress: bool
) -> Draws:
    """`sample`, going on from the checkpoint in a reserved folder if it is this very fit's."""
    path = folder / CHECKPOINT
    found = read_checkpoint(path)
    if found is None or not can_resume(likelihood, settings, found):
        if not overwrite and ((folder / "fit.nc").exists() or "population" in (found or {})):
            raise InputError(
                f"{folder} already holds draws that this fit cannot go on from: the data, model, "
                f"seed, chains and {spelt('draws')} must be as they were, and the checkpoint "
                f"whole. Choose another name, or pass {spelt('overwrite', True)}."
            )
        found = None
    return sample(likelihood, settings, progress, found, partial(write_checkpoint, path=path))


def store_checkpoint(draws: Draws, folder: Path) -> None:
    if draws.checkpoint is None:
        (folder / CHECKPOINT).unlink(missing_ok=True)
    else:
        write_checkpoint(draws.checkpoint, folder / CHECKPOINT)


def with_checkpoint(draws: Draws, folder: Path) -> Draws:
    return (
        draws if draws.finished else replace(draws, checkpoint=read_checkpoint(folder / CHECKPOINT))
    )
