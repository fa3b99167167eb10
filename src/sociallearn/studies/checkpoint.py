"""The folder in which finished replicates are kept, so that a run can resume."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from sociallearn.support.errors import InputError, spelt
from sociallearn.support.files import write_text
from sociallearn.support.folders import check_replaceable, holds, refuse_foreign
from sociallearn.support.progress import say
from sociallearn.support.signals import uninterrupted

FORMAT = 2  # 1 kept no tail probabilities, and its fits had other default priors
_REPLICATE = re.compile(r"[0-9a-f]{16}-\d+\.json")
_EARLIER = "format1"  # where a run of format 1 goes when it has to be made again


def digest(*parts: object) -> str:
    """Of things that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def results_of(*stems: str, rows: str) -> list[str]:
    """The files that a run leaves: a figure and its table for each stem, and `rows`."""
    figures = (f"{stem}.{ending}" for stem in stems for ending in ("csv", "png", "pdf"))
    return ["report.html", "replicates.csv", rows, *figures]


POWER = [*results_of("power", "recovery", rows="estimates.csv"), "behaviour.csv"]
RECOVERY = results_of("recovery", rows="estimates.csv")
MODEL_RECOVERY = results_of("model_recovery", rows="scores.csv")
VALIDATION = ["report.html", "validation.csv", "validation.png", "validation.pdf"]


class Checkpoint:
    """Of a reserved folder, in which the run will write `results`. Only `begin` changes it."""

    def __init__(self, folder: Path, results: Collection[str], overwrite: bool) -> None:
        self._folder, self._results = folder, results
        self._run_file, self._replicates = folder / "run.json", folder / "replicates"
        found = all(holds(self._run_file, f'"{key}": ') for key in ("format version", "design"))
        self._earlier = _read(self._run_file) if found else {}
        self._resuming = found and not overwrite
        self.waived: set[str] = set()
        ours = {"run.json", "replicates", *self._earlier_results()} if found else set()
        names = ["run.json", "replicates", *results]
        check_replaceable(folder, names, ours.__contains__, overwrite or found)
        self.format: int = self._earlier["format version"] if self._resuming else FORMAT
        if self.format > FORMAT:
            raise InputError(f"{folder} has format {self.format}. Upgrade sociallearn to read it.")

    @property
    def about(self) -> Mapping[str, Any]:
        """What the run that is being resumed depends on."""
        return self._earlier if self._resuming else {}

    def waive(self, *names: str) -> None:
        """Do not compare these entries of `about`, which format 1 worked out in another way."""
        self.waived.update(names)

    def begin(
        self, about: Mapping[str, Any], code: Mapping[str, Any], names: Iterable[str]
    ) -> None:
        """`about` and `code` hold, under the words for each, all that a replicate depends on.

        `names` are those of the replicates that are wanted.
        """
        about, code = json.loads(json.dumps([about, code]))
        if self._resuming:
            compared = about | code if self.format == FORMAT else about
            self._refuse_changes({key: compared[key] for key in compared if key not in self.waived})
        if self.format != FORMAT and all(self._path(name).exists() for name in names):
            return
        with uninterrupted():
            if self.format != FORMAT:
                self._set_aside()
            elif self._earlier and not self._resuming:
                for path in self._earlier_files():
                    path.unlink()
                self._earlier = {}
            files = sorted({*self._earlier.get("files", ()), *self._results})
            run = self._earlier | {"format version": FORMAT, **about, **code, "files": files}
            write_text(json.dumps(run, indent=1), self._run_file)

    def find(self, name: str) -> dict[str, Any] | None:
        return _read(self._path(name)) if self._path(name).exists() else None

    def keep(self, name: str, result: Mapping[str, Any]) -> None:
        write_text(json.dumps(result), self._path(name))

    def _path(self, name: str) -> Path:
        return self._replicates / f"{name}.json"

    def _refuse_changes(self, about: Mapping[str, Any]) -> None:
        for name in (name for name in about if self._earlier.get(name, about[name]) != about[name]):
            raise InputError(
                f"{self._folder} holds a run that differs in its {name}, so it cannot be resumed. "
                f"Choose another folder, or pass {spelt('overwrite', True)} to start again."
            )

    def _earlier_results(self) -> list[str]:
        if "files" in self._earlier:
            known = {*POWER, *MODEL_RECOVERY, *VALIDATION}
            return [name for name in known if name in self._earlier["files"]]
        if "agents" not in self._earlier:
            return MODEL_RECOVERY
        return POWER if holds(self._folder / "power.csv", "test,sessions,") else RECOVERY

    def _earlier_files(self) -> list[Path]:
        saved = (path for path in self._replicates.glob("*") if _REPLICATE.fullmatch(path.name))
        results = (self._folder / name for name in self._earlier_results())
        return [*saved, *filter(Path.is_file, results)]

    def _set_aside(self) -> None:
        """New replicates would not be comparable with those of format 1."""
        aside = self._folder / _EARLIER
        refuse_foreign([aside] if aside.exists() else [])
        (aside / "replicates").mkdir(parents=True)
        for path in (*self._earlier_files(), self._run_file):
            path.rename(aside / path.relative_to(self._folder))
        self._earlier, self.format = {}, FORMAT
        say(
            "The saved replicates were fitted by sociallearn 0.1.0, with other priors and tests, "
            f"so new ones cannot join them. That run is now in {aside}, and this one starts afresh."
        )


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise InputError(f"{path} is damaged. Delete it and run again.") from None
