"""Running independent jobs on this machine's cores, or on a Dask cluster."""

import pickle
import sys
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import cloudpickle
from joblib import Parallel, cpu_count, delayed, parallel_config

from sociallearn.models.registry import register
from sociallearn.models.rule import Rule
from sociallearn.support.errors import InputError
from sociallearn.support.progress import say

Json = dict[str, Any]
Result = TypeVar("Result")

_IDLE_SECONDS = 20  # after which a worker leaves, as it must if its run was killed


@dataclass(frozen=True, eq=False)
class Job:
    """A piece of work that any worker can do alone. It must pickle."""

    name: str
    work: Callable[[], Json]
    rules: Sequence[type[Rule]]  # those that the user registered, which a worker has never heard of

    def __call__(self) -> tuple[str, Json]:
        for rule in self.rules:
            register(rule)
        return self.name, self.work()


def on_cores(
    jobs: Sequence[Callable[[], Result]], workers: int | None
) -> Generator[Result, None, None]:
    """Results as they finish. One worker is this process itself."""
    count = max(1, min(workers or cpu_count(), len(jobs)))
    with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=_IDLE_SECONDS):
        pool = Parallel(count, return_as="generator_unordered", batch_size=1)
    yield from pool(delayed(job)() for job in jobs)


def on_cluster(jobs: Sequence[Job], scheduler: str) -> Generator[tuple[str, Json], None, None]:
    """Results as they finish. The jobs' rules need not be installed on the workers."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install 'dask[distributed]'") from None
    parcels = _pack(jobs)
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler: cannot reach {scheduler}: {error}") from None
    with client:
        if not client.nthreads():
            say(f"Waiting for workers to join {scheduler}.")
        futures = client.map(_unpack_and_run, parcels, pure=False)
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
            future.release()  # or Dask would compute it again if its worker died


def _pack(jobs: Sequence[Job]) -> list[bytes]:
    carried = {rule.__module__ for job in jobs for rule in job.rules}
    names = carried - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return [cloudpickle.dumps(job) for job in jobs]
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _unpack_and_run(parcel: bytes) -> Any:
    return pickle.loads(parcel)()
