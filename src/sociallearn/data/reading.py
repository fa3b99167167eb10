"""A file or DataFrame and a study to `Choices`, recognising the layouts that need no study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sociallearn.data import choice_table, deffner, replayed
from sociallearn.data.choices import PAYOFF, REPEATED, WHO, Choices
from sociallearn.data.files import Source, load_sheet
from sociallearn.data.prepare import prepare
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec, Study
from sociallearn.support.errors import InputError, unknown

_BASICS = ("individual", "choice", "payoff")
_RESERVED = (PAYOFF, WHO, REPEATED)


def open_sheet(source: Source, study: Study) -> Sheet:
    return load_sheet(
        source, study.file, {*choice_table.COLUMNS, *deffner.COLUMNS}, study.words or _BASICS
    )


def read_choices(
    source: Source, study: Study, shown: bool, rules: Mapping[str, Sequence[str]]
) -> Choices:
    """`rules` holds, for each social rule, what it must know of demonstrators."""
    needs = tuple(dict.fromkeys(each for name in study.social for each in rules.get(name, ())))
    named = [name for name in study.social if name not in rules]
    study = replace(study, words=study.words.union(needs))
    sheet, keys = open_sheet(source, study), dict(study.keys)
    if deffner.recognises(sheet) and keys.get("choice", "choice") == "choice":
        sheet = deffner.convert(sheet)
    option_columns = []
    if replayed.recognises(sheet):
        keys = replayed.keys_for(sheet, keys)
    elif choice_table.recognises(sheet):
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
    if not option_columns:
        sheet = sheet.spelled_as(study.words - spec.columns.keys())
    if spec.layout in ("group", "log", "observed"):
        known = [*rules, PAYOFF, WHO, *sheet.columns, *spec.columns, *spec.cues]
        for name in (name for name in named if name not in known):
            error = unknown("social rule or column", name, known, "social")
            raise InputError(f"{error} A rule of your own must be loaded before the data are read.")
        columns = (name for name in needs if name not in _RESERVED)
        attributes = tuple(dict.fromkeys((*spec.attributes, *named, *columns)))
        spec = spec.model_copy(update={"attributes": attributes})
    reserved = tuple(name for name in needs if name in _RESERVED)
    return prepare(sheet, spec, study.folder, option_columns, reserved)
