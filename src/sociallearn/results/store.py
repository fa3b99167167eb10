"""fit.nc: draws in ArviZ's layout, with all that is needed to load the fit elsewhere."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xarray as xr

from sociallearn.data.choices import Choices
from sociallearn.data.store import from_dataset, to_dataset
from sociallearn.inference.draws import Draws
from sociallearn.regression.bound_model import BoundModel
from sociallearn.support.checksum import append_checksum, checksum_matches
from sociallearn.support.errors import InputError
from sociallearn.support.files import atomic
from sociallearn.support.version import __version__

FORMAT = 2  # 1 had no checksum


def write_fit(
    path: Path, bound: BoundModel, draws: Draws, choices: Choices, about: Mapping[str, Any]
) -> None:
    chains, length, _ = draws.population.shape
    axes = {"chain": np.arange(chains), "draw": np.arange(length)}
    posterior = xr.Dataset(coords=axes)
    for kind in dict.fromkeys(each.kind for each in bound.quantities):
        indices = bound.indices(kind)
        posterior.coords[f"{kind}_name"] = [bound.quantities[index].name for index in indices]
        posterior[kind] = ("chain", "draw", f"{kind}_name"), draws.population[..., indices]
    varying = xr.Dataset(coords=axes | {"draw": draws.kept})
    whole = draws.whole.reshape(chains, len(draws.kept), -1)
    for place, (name, grouping) in enumerate(bound.groupings.items()):
        varying.coords[f"term_{place}"] = [bound.quantities[sd].name for sd in grouping.sds]
        varying.coords[f"level_{place}"] = grouping.labels
        effects = bound.varying_effects(whole, name).astype(np.float32)
        varying[f"effects_{place}"] = ("chain", "draw", f"term_{place}", f"level_{place}"), effects
    statistics = {name: (("chain", "draw"), values) for name, values in draws.statistics.items()}
    attributes = {
        "sociallearn_format": FORMAT,
        "sociallearn_version": __version__,
        "ending": draws.ending,
        "stopping_rule": draws.stopping_rule,
        "about": json.dumps(about),
    }
    groups = {
        "/": xr.Dataset(attrs=attributes),
        "posterior": posterior,
        "posterior_varying": varying,
        "sample_stats": xr.Dataset(statistics, coords=axes),
        "constant_data": to_dataset(choices),
    }
    with atomic(path) as draft:
        xr.DataTree.from_dict(groups).to_netcdf(draft, engine="h5netcdf")
        append_checksum(draft)


def _checked_format(path: Path) -> int:
    with h5py.File(path) as file:
        stored = file.attrs.get("sociallearn_format")
    if stored is None:
        raise InputError(f"{path} was not written by sociallearn.")
    number = int(np.ravel(stored)[0])
    if number > FORMAT:
        raise InputError(f"{path} has format {number}. Upgrade sociallearn to read it.")
    if number != 1 and not checksum_matches(path):
        raise InputError(
            f"{path} is damaged, or another program has changed it: its checksum does not match. "
            "Use another copy, or fit the model again."
        )
    return number


class StoredFit:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"There is no fit at {path}.")
        try:
            self.format = _checked_format(path)
            with xr.open_datatree(path, engine="h5netcdf") as tree:
                self._tree = tree.load()
            self.about: dict[str, Any] = json.loads(self._tree.attrs["about"])
            self.choices = from_dataset(self._tree["constant_data"].to_dataset())
        except (InputError, PermissionError):
            raise
        except (OSError, ValueError, KeyError, RuntimeError):
            raise InputError(f"{path} is damaged, or is not a fit.") from None

    def draws(self, bound: BoundModel) -> Draws:
        """Looked up by name, so the order of a bound model's unknowns is no part of the format."""
        posterior, varying, statistics = (
            self._tree[group].to_dataset()
            for group in ("posterior", "posterior_varying", "sample_stats")
        )
        population = np.stack(
            [
                posterior[each.kind].sel({f"{each.kind}_name": each.name})
                for each in bound.quantities
            ],
            axis=2,
        )
        effects = [np.empty((len(population), varying.sizes["draw"], 0), np.float32)]
        for place, grouping in enumerate(bound.groupings.values()):
            terms = [bound.quantities[sd].name for sd in grouping.sds]
            found = varying[f"effects_{place}"].sel(
                {f"term_{place}": terms, f"level_{place}": grouping.labels}
            )
            effects.append(found.to_numpy().reshape(*effects[0].shape[:2], -1))
        return Draws(
            population,
            {str(name): values.to_numpy() for name, values in statistics.items()},
            varying["draw"].to_numpy(),
            np.concatenate(effects, axis=2),
            self._tree.attrs["ending"],
            int(self._tree.attrs.get("stopping_rule", 1)),
        )
