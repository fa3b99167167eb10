"""Calling a file that holds no text by its name."""

import codecs
import re
from pathlib import Path

import puremagic

from sociallearn.support.errors import InputError

FORMATS = "Give text such as CSV, or an Excel, Parquet, Feather, R, SPSS or Stata file"
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]|\x00\x00|^%PDF-")
_MARKED_TEXT = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_FROM_LABS = {  # which the signatures of puremagic lack, or take for something else
    ".mat": "a MATLAB file",
    ".h5": "an HDF5 file",
    ".hdf5": "an HDF5 file",
    ".npy": "a NumPy array",
    ".npz": "an archive of NumPy arrays",
    ".psydat": "PsychoPy's own record of a run",
    ".pkl": "a Python pickle",
    ".pickle": "a Python pickle",
    ".sas7bdat": "a SAS data set",
    ".edat2": "an E-Prime file",
    ".edat3": "an E-Prime file",
}


def refuse_binary(path: Path, top: bytes) -> None:
    """`top` is the start of the file."""
    if top.startswith(_MARKED_TEXT):
        raise UnicodeError
    if path.suffix.lower() in _FROM_LABS or _CONTROL.search(top[:512]):
        raise InputError(f"Cannot read {path}: it is {_kind(path, top)}. {FORMATS}.")
    if top[:512].count(0) > len(top[:512]) / 10:  # as in UTF-16 without its mark
        raise UnicodeError


def _kind(path: Path, top: bytes) -> str:
    if known := _FROM_LABS.get(path.suffix.lower()):
        return known
    try:
        matches = puremagic.magic_string(top, str(path))
    except puremagic.PureError:
        matches = []
    for match in matches:
        if len(match.byte_match.strip(b"\0")) >= 3 and match.name:  # fewer bytes match by chance
            return f"a binary file ({match.name})"
    return f"a binary {path.suffix} file".replace("  ", " ")
