"""fit.nc: draws in ArviZ's layout, with all that is needed to load the fit elsewhere.

It is written and read without xarray, which with Dask takes longer to import than either job.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.data.store import FORMAT as CHOICES_FORMAT
from sociallearn.data.store import Arrays, from_arrays, to_arrays
from sociallearn.inference.draws import Draws
from sociallearn.regression.bound_model import BoundModel
from sociallearn.support.checksum import append_checksum, checksum_matches
from sociallearn.support.errors import InputError
from sociallearn.support.files import atomic

FORMAT = 2  # 1 had no checksum
_AXES = ("chain", "draw")


def write_fit(
    path: Path, bound: BoundModel, draws: Draws, choices: Choices, about: Mapping[str, Any]
) -> None:
    chains, length, _ = draws.population.shape
    axes = _axis("chain", np.arange(chains)) | _axis("draw", np.arange(length))
    posterior = dict(axes)
    for kind in dict.fromkeys(each.kind for each in bound.quantities):
        indices = bound.indices(kind)
        posterior |= _axis(f"{kind}_name", [bound.quantities[index].name for index in indices])
        posterior[kind] = (*_AXES, f"{kind}_name"), draws.population[..., indices]
    varying = axes | _axis("draw", draws.kept)
    whole = draws.whole.reshape(chains, len(draws.kept), -1)
    for place, (name, grouping) in enumerate(bound.groupings.items()):
        varying |= _axis(f"term_{place}", [bound.quantities[sd].name for sd in grouping.sds])
        varying |= _axis(f"level_{place}", grouping.labels)
        effects = bound.varying_effects(whole, name).astype(np.float32)
        varying[f"effects_{place}"] = (*_AXES, f"term_{place}", f"level_{place}"), effects
    statistics = {name: (_AXES, values) for name, values in draws.statistics.items()}
    attributes = {
        "sociallearn_format": FORMAT,
        "sociallearn_version": draws.version,
        "ending": draws.ending,
        "stopping_rule": draws.stopping_rule,
        "about": json.dumps(about),
    }
    with atomic(path) as draft:
        with h5netcdf.File(draft, "w") as file:
            file.attrs.update(attributes)
            write_group(file.create_group("posterior"), posterior)
            write_group(file.create_group("posterior_varying"), varying)
            write_group(file.create_group("sample_stats"), axes | statistics)
            write_group(file.create_group("constant_data"), to_arrays(choices))
            file["constant_data"].attrs["choices_format"] = CHOICES_FORMAT
        append_checksum(draft)


def _axis(name: str, labels: Any) -> Arrays:
    return {name: ((name,), np.asarray(labels))}


def write_group(group: h5netcdf.Group, arrays: Arrays) -> None:
    """netCDF has no truth values, so they are marked as xarray marks them."""
    group.dimensions = {
        axis: size
        for axes, values in arrays.values()
        for axis, size in zip(axes, values.shape, strict=True)
    }
    for name, (axes, values) in arrays.items():
        if values.dtype == bool:
            group.create_variable(name, axes, data=values.astype(np.int8)).attrs["dtype"] = "bool"
        elif values.dtype.kind in "OU":
            group.create_variable(name, axes, h5py.string_dtype(), values.astype(object))
        else:
            group.create_variable(name, axes, data=values)


def read_group(group: h5py.Group) -> dict[str, Any]:
    return {
        name: each.asstr()[:]
        if each.dtype == object
        else each[:].astype(each.attrs.get("dtype", each.dtype), copy=False)
        for name, each in group.items()
    }


def _check_format(file: h5py.File, path: Path) -> None:
    if "sociallearn_format" not in file.attrs:
        raise InputError(f"{path} was not written by sociallearn.")
    number = file.attrs["sociallearn_format"].item()
    if number > FORMAT:
        raise InputError(f"{path} has format {number}. Upgrade sociallearn to read it.")
    if number != 1 and not checksum_matches(path):
        raise InputError(
            f"{path} is damaged, or another program has changed it: its checksum does not match. "
            "Use another copy, or fit the model again."
        )
    if file["constant_data"].attrs.get("choices_format") != CHOICES_FORMAT:
        raise InputError("These data were stored by another version of sociallearn. Upgrade it.")


class StoredFit:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"There is no fit at {path}.")
        try:
            with h5py.File(path) as file:
                _check_format(file, path)
                self._attributes = dict(file.attrs)
                self._groups = {name: read_group(group) for name, group in file.items()}
            self.about: dict[str, Any] = json.loads(self._attributes["about"])
            self.choices = from_arrays(self._groups["constant_data"])
        except (InputError, PermissionError):
            raise
        except (OSError, ValueError, KeyError, RuntimeError):
            raise InputError(f"{path} is damaged, or is not a fit.") from None

    def draws(self, bound: BoundModel) -> Draws:
        """Looked up by name, so the order of a bound model's unknowns is no part of the format."""
        posterior, varying = self._groups["posterior"], self._groups["posterior_varying"]
        population = np.concatenate(
            [
                posterior[each.kind][..., _places(posterior[f"{each.kind}_name"], [each.name])]
                for each in bound.quantities
            ],
            axis=2,
        )
        effects = [np.empty((len(population), len(varying["draw"]), 0), np.float32)]
        for place, grouping in enumerate(bound.groupings.values()):
            names = [bound.quantities[sd].name for sd in grouping.sds]
            terms = _places(varying[f"term_{place}"], names)
            levels = _places(varying[f"level_{place}"], grouping.labels)
            found = varying[f"effects_{place}"].take(terms, axis=2).take(levels, axis=3)
            effects.append(found.reshape(*effects[0].shape[:2], -1))
        return Draws(
            population,
            {name: each for name, each in self._groups["sample_stats"].items() if each.ndim == 2},
            varying["draw"],
            np.concatenate(effects, axis=2),
            self._attributes["ending"],
            np.asarray(self._attributes.get("stopping_rule", 1)).item(),
            str(self._attributes["sociallearn_version"]),
        )


def _places(stored: Iterable[str], wanted: Iterable[str]) -> list[int]:
    places = {name: place for place, name in enumerate(stored)}
    return [places[name] for name in wanted]
