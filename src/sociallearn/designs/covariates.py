"""What is settled about each individual before it plays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sociallearn.designs.dealing import deal
from sociallearn.designs.keys import DesignKeys
from sociallearn.designs.parts import Covariate, shares
from sociallearn.support.arrays import Ints


def covariates(
    design: DesignKeys, labels: Ints, phase: Ints, individual: Ints, rng: np.random.Generator
) -> dict[str, NDArray[Any]]:
    """Each is (sessions, trials or 1, members or 1). `individual` is (trials or 1, members)."""
    sessions, member = len(labels), np.arange(design.members)[None]
    seat = member % design.group_size
    units = {"individual": individual, "group": member // design.group_size, "session": member * 0}
    found = {
        name: _array(each.levels)[seat][None]
        if each.by == "seat"
        else _drawn(each, (sessions, units[each.by].max() + 1), rng)[:, units[each.by]]
        for name, each in design.covariates.items()
    }
    for name in design.all_phases[0].conditions:
        found[name] = _array([x.conditions[name] for x in design.all_phases])[phase][None, :, None]
    if design.types:
        found["type"] = _array(design.types)[seat][None]
    if design.initial_attractions:
        by_seat, places = np.array(design.initial_attractions)[seat[0]], labels.argsort(axis=2)
        places = places[:, :1] if (places == places[:, :1]).all() else places[:, phase]
        for option, name in enumerate(design.options):
            found[f"initial_{name}"] = by_seat.T[places[..., option]]
    return {name: np.broadcast_to(x, (sessions, *x.shape[1:])) for name, x in found.items()}


def _drawn(covariate: Covariate, shape: tuple[int, int], rng: np.random.Generator) -> NDArray[Any]:
    """Levels without chances are dealt equally often, as an experimenter would assign them."""
    if covariate.between:
        return rng.uniform(*covariate.between, shape)
    if not covariate.levels:
        return rng.normal(covariate.mean or 0, covariate.sd or 0, shape)
    levels = _array(covariate.levels)
    if covariate.chances:
        return levels[rng.choice(len(levels), shape, p=shares(covariate.chances, len(levels)))]
    return levels[deal(len(levels), 1, shape[0] * shape[1], rng).reshape(shape)]


def _array(values: Any) -> NDArray[Any]:
    return np.array(values, object if isinstance(values[0], str) else float)
