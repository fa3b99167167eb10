"""Reading a study's data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sociallearn.data.choices import Choices
from sociallearn.data.files import Source
from sociallearn.data.reading import open_sheet, read_choices
from sociallearn.data.review import Review, review
from sociallearn.data.spec import DataSpec, FileSpec, Study, load_study
from sociallearn.data.starter import starter
from sociallearn.support.settings import read_toml
from sociallearn.support.signatures import UNSET, keywords_of, spell_checked, stated

_Names = str | Sequence[str]
_Labels = str | float | Sequence[str | float]


@spell_checked
def read(
    source: Source,
    study: str | Path | None = None,
    *,
    shown: bool = False,
    individual: _Names = UNSET,
    choice: str = UNSET,
    payoff: str | None = UNSET,
    payoffs: Mapping[Any, str] = UNSET,
    no_feedback: str | None = UNSET,
    offered: _Names | Mapping[Any, str] = UNSET,
    trial: str | None = UNSET,
    missed: _Labels = UNSET,
    missing: _Labels | Mapping[str, _Labels] = UNSET,
    accept: _Names = UNSET,
    payoff_scale: float = UNSET,
    options: _Labels = UNSET,
    block: _Names = UNSET,
    categorical: _Names = UNSET,
    missing_as_level: _Names = UNSET,
    letter_case: str | None = UNSET,
    keep_rows: str | None = UNSET,
    fit_only: str | None = UNSET,
    keep_columns: _Names = UNSET,
    min_trials: int = UNSET,
    group: _Names = UNSET,
    simultaneous: bool = UNSET,
    within_trial: str | None = UNSET,
    counts: Mapping[Any, str] = UNSET,
    counts_include_self: bool = UNSET,
    neighbours: Mapping[str, _Names] = UNSET,
    observed: str | None = UNSET,
    unseen_attribute: float | None = UNSET,
    audience: _Names = UNSET,
    sees_self: bool | None = UNSET,
    time: _Names = UNSET,
    time_format: str | None = UNSET,
    window: str | float | None = UNSET,
    order: str | None = UNSET,
    present: Mapping[str, str] | None = UNSET,
    attributes: _Names = UNSET,
    columns: Mapping[str, str] = UNSET,
    cues: Mapping[str, Mapping[str, Any]] = UNSET,
    sheet: str | None = UNSET,
    app: str | None = UNSET,
    encoding: str = UNSET,
    decimal: str | None = UNSET,
) -> Choices:
    """Read a study's data.

    The keywords from `individual` on are the keys of a study file's [data] table, and win over
    those in `study`. The manual's page on data has the details. Our own tables and the files of
    Deffner et al. need none. Doubts about the data never stop the reading: `sl.check` lists them,
    and a serious one stops a fit.

    Parameters
    ----------
    source : DataFrame, str, Path or list
        A table, a file, a folder, a pattern such as `data/*.csv`, or a list of files. Files may be
        text (CSV and the like), Excel, Parquet, Feather, R, SPSS or Stata.
    study : str or Path, optional
        A study file.
    shown : bool
        For our own tables and those of Deffner et al.: whether to count every box that was on
        screen, rather than those that were looked at.
    individual, choice, payoff, trial : str
        The columns that say who chose, what, for which payoff, and in which order.
    payoffs : dict
        In place of `payoff`: for each option, the column of what it was seen to pay.
    no_feedback : str
        An expression for the rows on which no payoff is learnt.
    offered : list or dict
        The columns that say which options were on offer.
    missed, missing : list
        Labels that mean no choice, and codes for "not known" in payoffs and covariates.
    accept : list of str
        The doubts that you have looked at and found to be no fault.
    payoff_scale : float
        What payoffs are multiplied by.
    options : list
        Every option, in order.
    block : list of str
        Columns whose every combination starts learning afresh.
    categorical, missing_as_level : list of str
        Numeric columns that hold codes, and categorical ones in which a blank is a level.
    keep_rows, fit_only : str
        Expressions for the rows that happened at all, and for those that add likelihood.
    keep_columns : list of str
        Further columns to store with a fit.
    min_trials : int
        Individuals with fewer choices only demonstrate.
    group, simultaneous
        Who could see whom, and whether a trial number is the same moment for all of them.
    within_trial : str
        The column that says when in its trial each choice was made. Each individual then sees
        those who chose earlier in the same trial.
    counts, counts_include_self
        A column of counts for each option, and whether they include one's own choice.
    neighbours, unseen_attribute
        Lists of columns with each neighbour's choice and attributes, and the value of an attribute
        that was not seen.
    observed : str
        An expression for the rows that are demonstrations, which `individual` watched.
    audience, sees_self, time, window, order, present
        For a log of events: who watched each, when it happened, how long it counts, how ties are
        ordered, and when each individual was there.
    attributes, cues
        What is known of each demonstrator, and of each option.
    columns : dict
        New columns, as expressions.
    sheet, app, encoding, decimal, time_format, letter_case : str
        Settle how an ambiguous file is read.

    Returns
    -------
    Choices

    Examples
    --------
    >>> choices = sl.read(sl.example_path(), sl.example_path().with_suffix(".toml"))
    """
    whole = load_study(study, stated(locals(), DataSpec))
    return read_choices(source, whole, shown, _needs_of_rules() if whole.social else {})


def _needs_of_rules() -> dict[str, list[str]]:
    from sociallearn.models import registry  # slow to load, and most readings name no rule

    return {name: registry.attributes_needed([name]) for name in registry.social_rule_names()}


@keywords_of(DataSpec)
def check(
    source: Source, study: str | Path | None = None, *, shown: bool = False, **data_keys: Any
) -> Review:
    """Read as `sl.read` does, and say what was understood and what deserves a second look.

    Parameters
    ----------
    source, study, shown
        As for `sl.read`. Doubts that depend on the model are those for the model in `study`, or for
        the default one.
    individual, choice, payoff, ...
        Every other keyword of `sl.read`.

    Returns
    -------
    Review
        Print it. `serious` holds the doubts that would stop a fit.

    Examples
    --------
    >>> print(sl.check(sl.example_path(), sl.example_path().with_suffix(".toml")))
    """
    choices = read(source, study, shown=shown, **data_keys)
    return review(choices, read_toml(study) if study else {})


@spell_checked
def starter_study(
    source: Source,
    *,
    sheet: str | None = None,
    app: str | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
) -> str:
    """Draft a commented study file for a table, with "?" wherever its columns leave a doubt.

    Parameters
    ----------
    source : DataFrame, str, Path or list
        As for `sl.read`.
    sheet : str, optional
        The sheet of a workbook, or the object of an R file.
    app : str, optional
        The app, in oTree's wide export of several.
    encoding : str
        Of a text file.
    decimal : str, optional
        "." or ",", where the numbers leave it open.

    Returns
    -------
    str
        The text of a TOML file.

    Examples
    --------
    >>> print(sl.starter_study(sl.example_path()))
    """
    keys = stated(locals(), FileSpec)
    spec = FileSpec.parse(keys)
    return starter(open_sheet(source, Study(keys)), spec)


def example_path() -> Path:
    """Find the tutorial's data: a small simulated experiment.

    Returns
    -------
    Path
        A CSV file. Its study file lies beside it, with the ending ".toml".

    Examples
    --------
    >>> study = sl.example_path().with_suffix(".toml")
    """
    return Path(__file__).parents[1] / "data" / "example" / "lab.csv"
