"""How much more memory this process may take."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def available_memory() -> int:
    """In bytes, under the machine's size, `ulimit`, and the limits of a container or batch job."""
    used = psutil.Process().memory_info()
    room = [limit - used.rss for limit in (psutil.virtual_memory().total, *_cgroup_limits())]
    if sys.platform != "win32":
        import resource

        for kind, field in ((resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                room.append(limit - getattr(used, field, used.rss))
    return max(0, int(min(room)))


def _cgroup_limits() -> Iterator[int]:
    """Of this process's control group and those above it, in versions 2 and 1."""
    files = {"": "memory.max", "memory": "memory.limit_in_bytes"}
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controller, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents) if controller in files else ():
            with suppress(OSError, ValueError):  # not visible from here, or "max"
                yield int((_CGROUPS / controller / folder / files[controller]).read_text())
