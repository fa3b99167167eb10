"""Reading a study's data."""

from pathlib import Path
from typing import Any

from sociallearn.data.choices import Choices
from sociallearn.data.files import Source
from sociallearn.data.reading import read_choices
from sociallearn.data.spec import load_study


def read(
    source: Source, study: str | Path | None = None, *, shown: bool = False, **data_keys: Any
) -> Choices:
    """Read a CSV, TSV, Excel or Parquet file, or a DataFrame.

    `data_keys` are the keys of a study file's [data] table, and win over those in `study`.
    Our own tables and the files of Deffner et al. need neither; for them, `shown=True` counts
    every box that was on screen rather than those that were looked at.
    """
    return read_choices(source, load_study(study, data_keys), shown)
