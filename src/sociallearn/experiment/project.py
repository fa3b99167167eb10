"""A project's folder: writing it, its secrets, and its own Python environment."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from sociallearn import InputError, designs
from sociallearn.experiment.pool import best_total, check_playable, read_layout, write_pool
from sociallearn.output import (
    as_path,
    check_replaceable,
    holds,
    reserved,
    say,
    uninterrupted,
    write_text,
)

_TEMPLATE = Path(__file__).parent / "template"
_CONTROL = Path(__file__).parent / "control.py"
_SCHEDULE = re.compile(r"\d+-\d{5}\.json")
_OTREE_PYTHONS = range(11, 15)  # the minor versions on which both oTree and our app run
_SECRETS = ("OTREE_ADMIN_PASSWORD", "OTREE_SECRET_KEY", "OTREE_REST_KEY")
_RATE, _MOST_BONUS = 0.005, 10  # for a point, unless the best play would then earn more than this
_IGNORED_BY_GIT = ".env\n.venv/\n.*.lock\n__pycache__/\ndb.sqlite3*\n*.otreezip\n"


def new(
    folder: str | Path,
    design: str | Path | designs.Design = "farming",
    *,
    schedules: int = 200,
    seed: int | None = None,
    overwrite: bool = False,
) -> Path:
    """Write an oTree project that plays a design with people.

    Parameters
    ----------
    folder : str or Path
        Where to write it.
    design : str, Path or Design
        A name, a TOML file, or a design from `sl.designs`.
    schedules : int
        How many sessions to draw payoffs for.
    seed : int, optional
        Without one a fresh one is drawn, so that no two projects share their best options.
    overwrite : bool
        Whether to replace an earlier project. One that holds a database never is.

    Returns
    -------
    Path
        The folder.

    Examples
    --------
    >>> folder = sl.experiment.new("lab", "farming", schedules=5)
    """
    design = designs.load(design)
    check_playable(design, schedules)
    with reserved(folder) as path:
        project = Project(path.resolve())
        earlier = holds(project.pool / "layout.json", '"look_at_choice":')
        names = [each.name for each in _TEMPLATE.iterdir() if each.name != "__pycache__"]
        names += ["schedules", ".gitignore", ".env"]
        check_replaceable(path, names, lambda _: earlier, overwrite)
        # oTree leaves this file even where the data go to PostgreSQL.
        if (project.folder / "db.sqlite3").exists() or (earlier and project.database_url):
            raise InputError(
                f"{folder} belongs to an experiment's database, whose data need the project as it "
                "is. Choose another folder."
            )
        seed = secrets.randbelow(10**9) if seed is None else seed
        with tempfile.TemporaryDirectory() as scratch:
            write_pool(draft := Path(scratch) / "schedules", design, schedules, seed)
            with uninterrupted():
                for old in list(project.pool.glob("*.json")):
                    if _SCHEDULE.fullmatch(old.name):
                        old.unlink()
                shutil.copytree(draft, project.pool, dirs_exist_ok=True)
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(_TEMPLATE, project.folder, ignore=skipped, dirs_exist_ok=True)
        (project.folder / ".gitignore").write_text(_IGNORED_BY_GIT, encoding="utf-8")
        _fill_in_settings(project.folder / "settings.py", best_total(design))
        project.add_missing_secrets()
    return Path(folder)


def _fill_in_settings(path: Path, points: float) -> None:
    """Completion codes of the project's own, and a rate that suits the size of its payoffs."""
    rate = _RATE if points * _RATE <= _MOST_BONUS else float(f"{0.7 * _MOST_BONUS / points:.1g}")
    text = path.read_text(encoding="utf-8").replace(f'point": {_RATE},', f'point": {rate},')
    write_text(re.sub("NEW_CODE", lambda _: secrets.token_hex(4).upper(), text), path)
    say(f"A point is worth {rate:g}, so the best play earns a bonus of about {rate * points:.2f}.")


def _python_for_otree() -> str:
    if sys.version_info[1] in _OTREE_PYTHONS:
        return sys.executable
    for minor in reversed(_OTREE_PYTHONS):
        if found := shutil.which(f"python3.{minor}"):
            return found
    raise InputError(
        f"oTree does not run on Python 3.{sys.version_info[1]}. Install Python "
        f"3.{_OTREE_PYTHONS[-1]} beside it, so that `python3.{_OTREE_PYTHONS[-1]}` starts it."
    )


@dataclass(frozen=True)
class Project:
    folder: Path

    @classmethod
    def open(cls, folder: str | Path) -> "Project":
        project = cls(as_path(folder, "An experiment's folder").resolve())
        if not (project.pool / "layout.json").is_file():
            raise InputError(
                f"{folder} is not an experiment. `sociallearn experiment new` writes one."
            )
        project.add_missing_secrets()
        if project.database_url and not project.database_url.startswith("postgres"):
            # oTree would take any SQLite address to mean db.sqlite3.
            raise InputError("DATABASE_URL must start with postgresql://. Unset it to use SQLite.")
        return project

    @property
    def pool(self) -> Path:
        return self.folder / "schedules"

    @property
    def layout(self) -> dict[str, Any]:
        return read_layout(self.pool)

    @property
    def database_url(self) -> str:
        return self.variables().get("DATABASE_URL", "")

    @property
    def database_name(self) -> str:
        return "PostgreSQL (DATABASE_URL)" if self.database_url else str(self.folder / "db.sqlite3")

    @property
    def has_sqlite_data(self) -> bool:
        path = self.folder / "db.sqlite3"
        return path.is_file() and path.stat().st_size > 0

    def variables(self) -> dict[str, str]:
        """The environment for oTree: ours, and under it the project's .env."""
        path = self.folder / ".env"
        lines = path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []
        pairs = [line.split("=", 1) for line in lines if "=" in line and not line.startswith("#")]
        stored = {name.strip(): value.strip() for name, value in pairs}
        given = [*stored.items(), *os.environ.items()]
        # The first two would show oTree our packages, and the last would keep its data in memory.
        barred = ("PYTHONPATH", "PYTHONHOME", "OTREE_IN_MEMORY")
        return {name: value for name, value in given if value and name not in barred}

    def add_missing_secrets(self) -> None:
        missing = [name for name in _SECRETS if name not in self.variables()]
        if missing:
            path = self.folder / ".env"
            path.touch(mode=0o600)
            with path.open("a", encoding="utf-8") as file:
                file.writelines(f"\n{name}={secrets.token_hex(16)}" for name in missing)
                file.write("\n")

    def control(self, *arguments: object) -> list[str]:
        """The command that runs control.py, once the environment is set up."""
        return [str(self.python()), "-P", str(_CONTROL), *map(str, arguments)]

    def python(self) -> Path:
        """oTree's pins conflict with ours, so it is installed in the project's own .venv."""
        venv = (self.folder / ".venv").resolve()  # `venv` refuses a link to a folder
        python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        wanted, installed = self.folder / "requirements.txt", venv / "installed.txt"
        with FileLock(self.folder / ".install.lock"):
            if python.exists() and installed.exists():
                if installed.read_bytes() == wanted.read_bytes():
                    return python
            else:
                say(f"Installing oTree in {venv}. This is done once.")
                self.call("Making the environment", [_python_for_otree(), "-m", "venv", str(venv)])
            pip = [str(python), "-m", "pip", "--disable-pip-version-check"]
            self.call("Installing oTree", [*pip, "install", "--quiet", "-r", str(wanted)])
            shutil.copyfile(wanted, installed)
        return python

    def call(self, purpose: str, command: list[str]) -> None:
        done = subprocess.run(
            command, cwd=self.folder, env=self.variables(), capture_output=True, check=False
        )
        if done.returncode:
            say((done.stdout + done.stderr).decode(errors="replace").rstrip())
            raise InputError(f"{purpose} failed, for the reason above.")
