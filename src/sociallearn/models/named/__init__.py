"""The named models: study files without a [data] table."""

from pathlib import Path
from typing import Any

from sociallearn.support.errors import unknown
from sociallearn.support.settings import read_toml

_FILES = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def named_tables(name: str) -> dict[str, Any]:
    if name not in _FILES:
        raise unknown("model", name, _FILES)
    return read_toml(_FILES[name])
