"""The authors' two files, from their repository, a zip or a folder."""

import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pooch

import sociallearn as sl
from sociallearn import Choices, InputError, farming
from sociallearn.output import say, spelt

COMMIT = "e332ac948c07e7fa376b3e7318636638754adb37"
URL = f"https://raw.githubusercontent.com/DominikDeffner/Dynamic-Social-Learning/{COMMIT}/Data.zip"
SHA256 = "a3fa6f209165e1c3b9c956b8b4c064380c80ee912e45be24e14fd8d3e985eb0b"

_GROUPS, _SOLO = "data.csv", "data_Ind.csv"


class Data(NamedTuple):
    groups: Choices
    paired_by_code: Choices  # the same choices, with the other pairing of the mouse traces
    solo: Choices


def read_data(source: str | Path | None) -> Data:
    groups, solo = _files(download() if source is None else Path(source))
    data = Data(sl.read(groups), sl.read(pair_by_code(groups)), sl.read(solo))
    if data.groups.counts is None:
        raise InputError(f"{source}: {_GROUPS} lacks the columns of the other group members.")
    return data


def download() -> Path:
    """Data.zip in the user's cache. It is fetched only if no copy there has the checksum."""
    say(f"Using {URL}")
    try:
        return Path(
            pooch.retrieve(URL, f"sha256:{SHA256}", "Data.zip", pooch.os_cache("sociallearn"))
        )
    except ValueError:
        cause = "its checksum is not that of the published file"
    except OSError as error:
        cause = " ".join(str(error).split())
    raise InputError(
        f"Cannot download Data.zip: {cause}. Fetch it yourself and pass it as {spelt('data')}."
    )


def pair_by_code(raw: pd.DataFrame) -> pd.DataFrame:
    """Rows in file order, but with the mouse traces of the rows sorted by participant code."""
    by_code = raw.astype({"Session_ID": str, "id": str}).sort_values(
        ["Session_ID", "id"], kind="stable"
    )
    return raw.assign(**{farming.TRACES: by_code[farming.TRACES].to_numpy()})


def _files(source: Path) -> list[pd.DataFrame]:
    if source.is_dir():
        return [_load(source, name) for name in (_GROUPS, _SOLO)]
    if not source.exists():
        raise InputError(f"Cannot read {source}: there is no such file or folder.")
    try:
        with zipfile.ZipFile(source) as archive, tempfile.TemporaryDirectory() as folder:
            members = {Path(member).name: member for member in archive.namelist()}
            for name in sorted({_GROUPS, _SOLO} - set(members)):
                raise InputError(f"{source} does not hold {name}.")
            return [
                farming.load(archive.extract(members[name], folder)) for name in (_GROUPS, _SOLO)
            ]
    except (zipfile.BadZipFile, zlib.error):
        raise InputError(
            f"{source} is not a whole zip file. Give Data.zip, or a folder with {_GROUPS} and "
            f"{_SOLO}."
        ) from None


def _load(folder: Path, name: str) -> pd.DataFrame:
    for path in (folder / name, folder / f"{name}.gz"):
        if path.is_file():
            return farming.load(path)
    raise InputError(f"{folder} holds neither {name} nor {name}.gz.")
