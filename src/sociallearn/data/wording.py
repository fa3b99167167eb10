"""Users' labels and numbers, as they appear in messages and in lines of a study file."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def safe(text: str) -> str:
    """Short, and with nothing that a terminal would obey."""
    return (text if text.isprintable() else repr(text))[:60]


def quoted(label: object) -> str:
    return repr(str(label)[:60])


def listed(labels: Sequence[str] | np.ndarray, most: int = 8) -> str:
    return ", ".join(map(safe, labels[:most])) + ", ..." * (len(labels) > most)


def counted(count: int | np.integer, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def span(values: np.ndarray) -> str:
    return " to ".join(dict.fromkeys(f"{end:z.6g}" for end in (values.min(), values.max())))


def toml(value: Any) -> str:
    """A value as a study file spells it."""
    if isinstance(value, Mapping):
        pairs = (
            f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else toml(key)} = {toml(each)}"
            for key, each in value.items()
        )
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml, value))}]"
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text)
