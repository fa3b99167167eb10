"""A checksum at the end of a file, where readers of HDF5 do not look.

It covers every byte, and is checked before a library can stumble over damaged ones.
"""

import hashlib
import mmap
import os
from pathlib import Path

_LABEL = b"\nsha256 "
_LENGTH = len(_LABEL) + 64


def append_checksum(path: Path) -> None:
    with path.open("r+b") as file:
        file.write(_LABEL + hashlib.file_digest(file, "sha256").hexdigest().encode())
        file.flush()
        os.fsync(file.fileno())  # a power cut must not leave an empty file in an older one's place


def checksum_matches(path: Path) -> bool:
    with (
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        memoryview(content) as view,
    ):
        return content[-_LENGTH:] == _LABEL + hashlib.sha256(view[:-_LENGTH]).hexdigest().encode()
