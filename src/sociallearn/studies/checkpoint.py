"""The folder in which finished replicates are kept, so that a run can resume."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sociallearn.support.errors import InputError
from sociallearn.support.files import claim_folder, write_text

_VERSION = 1


def digest(*parts: object) -> str:
    """Of things that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


class Checkpoint:
    """`about` holds, under the words for each, all that a replicate's result depends on."""

    def __init__(
        self, folder: Path, about: Mapping[str, Any], overwrite: bool, results: Iterable[str]
    ) -> None:
        self._folder = folder / "replicates"
        path = folder / "run.json"
        about = json.loads(json.dumps({"format version": _VERSION, **about}))
        resuming = path.is_file() and not overwrite
        earlier = _read(path) if resuming else {}
        if resuming and "format version" not in earlier:
            raise InputError(f"{path} is not the record of a run. Choose another folder.")
        for name in (name for name in about if earlier.get(name, about[name]) != about[name]):
            raise InputError(
                f"{folder} holds a run that differs in its {name}, so it cannot be resumed. "
                "Choose another folder, or pass --overwrite to start again."
            )
        if not resuming:
            claim_folder(folder, overwrite)
            for name in results:
                (folder / name).unlink(missing_ok=True)
            if self._folder.exists():
                shutil.rmtree(self._folder)
        write_text(json.dumps(earlier | about, indent=1), path)

    def find(self, name: str) -> dict[str, Any] | None:
        path = self._folder / f"{name}.json"
        return _read(path) if path.exists() else None

    def keep(self, name: str, record: Mapping[str, Any]) -> None:
        write_text(json.dumps(record), self._folder / f"{name}.json")


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise InputError(f"{path} is damaged. Delete it and run again.") from None
