"""Reading a study's data."""

from pathlib import Path
from typing import Any

from sociallearn.data.choices import Choices
from sociallearn.data.files import Source
from sociallearn.data.reading import open_sheet, read_choices
from sociallearn.data.review import Review, review
from sociallearn.data.spec import FileSpec, Study, load_study
from sociallearn.data.starter import starter
from sociallearn.support.settings import read_toml


def read(
    source: Source, study: str | Path | None = None, *, shown: bool = False, **data_keys: Any
) -> Choices:
    """Read a DataFrame, a file, or several: a folder, a pattern such as "data/*.csv" or a list.

    Files may be text (CSV and the like), Excel, Parquet, Feather, R, SPSS or Stata. Doubts about
    the data never stop the reading; `check` lists them, and a serious one stops a fit.

    `data_keys` are the keys of a study file's [data] table, and win over those in `study`.
    Our own tables and the files of Deffner et al. need neither; for them, `shown=True` counts
    every box that was on screen rather than those that were looked at.
    """
    stated = load_study(study, data_keys)
    return read_choices(source, stated, shown, _needs_of_rules() if stated.social else {})


def _needs_of_rules() -> dict[str, list[str]]:
    from sociallearn.models import registry  # slow to load, and most readings name no rule

    return {name: registry.attributes_needed([name]) for name in registry.social_rule_names()}


def check(
    source: Source, study: str | Path | None = None, *, shown: bool = False, **data_keys: Any
) -> Review:
    """Read as `read` does, and say what was understood and what deserves a second look.

    Doubts that depend on the model are those for the model in `study`, or for the default one.
    """
    choices = read(source, study, shown=shown, **data_keys)
    return review(choices, read_toml(study) if study else {})


def starter_study(source: Source, **file_keys: Any) -> str:
    """The text of a commented study file for these columns, with "?" where they leave a doubt.

    `file_keys` are `sheet`, `app`, `encoding` and `decimal`, where the file needs them.
    """
    spec = FileSpec.parse(file_keys)
    return starter(open_sheet(source, Study(file_keys)), spec)


def example_path() -> Path:
    """A small simulated experiment (person, room, round, choice, payoff, age), as a CSV file.

    Its study file lies beside it, at `example_path().with_suffix(".toml")`.
    """
    return Path(__file__).parents[1] / "data" / "example" / "lab.csv"
