"""A file or DataFrame and a study to `Choices`, recognising the layouts that need no study."""

from sociallearn.data import choice_table, deffner
from sociallearn.data.choices import Choices
from sociallearn.data.files import Source, load_sheet
from sociallearn.data.prepare import prepare
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec, Study
from sociallearn.support.errors import InputError

_BASICS = ("individual", "choice", "payoff")


def open_sheet(source: Source, study: Study) -> Sheet:
    return load_sheet(
        source, study.file, {*choice_table.COLUMNS, *deffner.COLUMNS}, study.words or _BASICS
    )


def read_choices(source: Source, study: Study, shown: bool = False) -> Choices:
    sheet, keys = open_sheet(source, study), dict(study.keys)
    if deffner.recognises(sheet) and keys.get("choice", "choice") == "choice":
        sheet = deffner.convert(sheet)
    option_columns = []
    if choice_table.recognises(sheet):
        sheet = choice_table.spelled(sheet)
        keys = choice_table.keys_for(sheet, keys, shown)
        option_columns = choice_table.option_columns(sheet)
    elif shown:
        raise InputError("shown applies only to our own tables and those of Deffner et al.")
    elif not any(key in keys for key in _BASICS):
        raise InputError(
            f"{sheet.name} needs a study file that names its individual, choice and payoff "
            "columns. `sociallearn init` writes one to start from."
        )
    spec = DataSpec.parse(keys, study.where)
    if spec.layout in ("group", "log", "observed"):
        attributes = tuple(dict.fromkeys((*spec.attributes, *study.social)))
        spec = spec.model_copy(update={"attributes": attributes})
    if not option_columns:
        sheet = sheet.spelled_as(study.words - spec.columns.keys())
    return prepare(sheet, spec, study.folder, option_columns)
