"""An unfinished run as named arrays, from which it goes on exactly as if it had never stopped."""

import inspect
import json
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sociallearn.inference.density import Posterior
from sociallearn.inference.draws import Checkpoint
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.run import Run, Window
from sociallearn.inference.sampler.state import State
from sociallearn.inference.sampler.transition import Tuning
from sociallearn.support.arrays import Floats
from sociallearn.support.files import atomic
from sociallearn.support.structs import Struct

FORMAT = 3  # to be raised whenever the arrays, or what the kernels make of them, change
_PLAIN = ("streams", "warm_up", "target_acceptance", "single_precision", "next_check")


class Identity:
    """What a checkpoint must share with a fit in order to serve it. Data, rules and priors are
    known by the density, so a change in any of them shows."""

    def __init__(self, likelihood: Likelihood, settings: Mapping[str, Any]) -> None:
        posterior, bound = Posterior(likelihood), likelihood.bound
        names = [f"{each.kind} {each.name}" for each in bound.quantities]
        self.text = json.dumps([FORMAT, settings, names, bound.size])
        position = posterior.starting_point(0)
        values = posterior.values(position)
        total, slopes = likelihood.gradients(values[None], likelihood.buffers)
        self.numbers: Floats = np.concatenate(
            [total, values, posterior.gradient(position, slopes[0])]
        )

    def matches(self, checkpoint: Checkpoint) -> bool:
        return str(checkpoint.get("identity")) == self.text and np.allclose(
            checkpoint["density"], self.numbers, rtol=1e-9, atol=1e-9, equal_nan=True
        )


def to_checkpoint(run: Run, identity: Identity) -> Checkpoint:
    arrays = {
        "identity": identity.text,
        "density": identity.numbers,
        "plain": json.dumps({name: getattr(run, name) for name in _PLAIN}),
        "step_sizes": run.step_sizes,
        **dict(_flattened("tuning", run.tuning)),
        **dict(_flattened("states", run.states)),
    }
    if run.length:
        arrays["population"] = np.concatenate(run.population, axis=1)
        arrays["statistics"] = np.concatenate(run.statistics, axis=1)
        arrays |= {f"varying.{draw}": effects for draw, effects in run.varying.items()}
    return {name: np.asarray(each) for name, each in arrays.items()}


def from_checkpoint(checkpoint: Checkpoint) -> Run:
    plain = json.loads(str(checkpoint["plain"]))
    plain["warm_up"] = tuple(Window(*each) for each in plain["warm_up"])
    if "population" in checkpoint:
        plain |= {name: (checkpoint[name],) for name in ("population", "statistics")}
    kept = sorted(int(name.split(".")[1]) for name in checkpoint if name.startswith("varying."))
    return Run(
        _rebuilt("tuning", Tuning, checkpoint),
        _rebuilt("states", State, checkpoint),
        checkpoint["step_sizes"],
        varying={draw: checkpoint[f"varying.{draw}"] for draw in kept},
        **plain,
    )


def write_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, **checkpoint)  # type: ignore[arg-type]


def read_checkpoint(path: Path) -> Checkpoint | None:
    """None if there is none, or if it is damaged, which the archive's checksums show."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            return dict(archive)
    except (FileNotFoundError, NotADirectoryError, zipfile.BadZipFile, ValueError, EOFError):
        return None


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, State | Struct):
        for field in inspect.get_annotations(type(value)):
            yield from _flattened(f"{name}.{field}", getattr(value, field))
    else:
        yield name, value


def _rebuilt(name: str, kind: Any, checkpoint: Checkpoint) -> Any:
    if name in checkpoint:
        return checkpoint[name] if checkpoint[name].ndim else checkpoint[name].item()
    fields = inspect.get_annotations(kind).items()
    return kind(*(_rebuilt(f"{name}.{field}", each, checkpoint) for field, each in fields))
