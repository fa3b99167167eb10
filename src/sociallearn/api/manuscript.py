"""What a paper needs of a fit: tables, figures and a methods paragraph."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from sociallearn.api.fit import Fit
from sociallearn.api.results import as_fit
from sociallearn.regression.covariates import label
from sociallearn.report import typesetting
from sociallearn.results.methods import Methods, methods_of
from sociallearn.results.overview import condition_table
from sociallearn.support.errors import InputError, wrong_kind
from sociallearn.support.files import claim_file

if TYPE_CHECKING:
    from sociallearn.report.style import Figure


def conditions(fit: Fit | str | Path, by: str | Sequence[str] = ()) -> pd.DataFrame:
    """Estimate the typical value of each parameter in each condition, on the natural scale.

    Parameters
    ----------
    fit : Fit, str or Path
        A fit, or its folder.
    by : str or list of str, optional
        The columns that make the conditions, each of which must be in some formula. By default
        they are the model's categories and its numbers with only two values.

    Returns
    -------
    DataFrame
        A row for each parameter that depends on them, in each combination that the data have.

    Examples
    --------
    >>> model = sl.EWA(default="1", social_weight="1 + factor(phase)")
    >>> table = sl.conditions(model.fit(data, draws=100), "phase")
    """
    return condition_table(as_fit(fit), [by] if isinstance(by, str) else by)


def methods(fit: Fit | str | Path) -> Methods:
    """Write a paragraph that says what was fitted and how, with the references that it cites.

    Parameters
    ----------
    fit : Fit, str or Path
        A fit, or its folder.

    Returns
    -------
    Methods
        With `text` and `references`. Printing it shows both.

    Examples
    --------
    >>> print(sl.methods(fit))
    """
    return methods_of(as_fit(fit))


def plot_priors(fit: Fit | str | Path) -> Figure:
    """Draw the prior behind the posterior of each typical value, effect and SD.

    Parameters
    ----------
    fit : Fit, str or Path
        A fit, or its folder.

    Returns
    -------
    Figure

    Examples
    --------
    >>> sl.plot_priors(fit).savefig("priors.pdf")
    """
    from sociallearn.report.priors import priors_figure, with_priors  # slow to import

    fitted = as_fit(fit)
    return priors_figure(fitted, with_priors(fitted))


def plot_individuals(
    fit: Fit | str | Path, individuals: str | int | Sequence[str | int] = ()
) -> Figure:
    """Draw each individual's choices above the probabilities that the model gave each option.

    Parameters
    ----------
    fit : Fit, str or Path
        A fit, or its folder.
    individuals : list, optional
        Their labels in the data, at most 60. By default, everyone is drawn.

    Returns
    -------
    Figure

    Examples
    --------
    >>> figure = sl.plot_individuals(fit, fit.data.individuals[:2])
    """
    from sociallearn.report.individuals import individuals_figure  # slow to import

    fitted = as_fit(fit)
    named = [individuals] if pd.api.types.is_scalar(individuals) else list(individuals)  # type: ignore[arg-type]
    return individuals_figure(
        fitted, [*dict.fromkeys(map(label, named))] or fitted.data.individuals
    )


def typeset(
    content: pd.DataFrame | Methods, path: str | Path, caption: str = "", overwrite: bool = False
) -> None:
    """Write a table or a methods paragraph as a LaTeX or Word file.

    Parameters
    ----------
    content : DataFrame or Methods
        Estimates are rounded to the digits that their intervals bear. A table may have 2,000 rows.
    path : str or Path
        It ends in .tex or .docx, or for a paragraph also in .txt. A .tex file is a piece to
        `\\input`, and its first line names any packages that it needs.
    caption : str
        Of a table.
    overwrite : bool
        Whether a file there may be replaced.

    Examples
    --------
    >>> sl.typeset(sl.export(fit, "estimates"), "table1.tex", "Posterior means and intervals.")
    >>> sl.typeset(sl.methods(fit), "methods.docx")
    """
    if isinstance(content, Methods):
        if caption:
            raise InputError("caption: only a table has one.")
        path = claim_file(path, (*typesetting.ENDINGS, ".txt"), overwrite)
        typesetting.write_document_text([content.text, *content.references], path)
    elif isinstance(content, pd.DataFrame):
        path = claim_file(path, typesetting.ENDINGS, overwrite)
        typesetting.write_document_table(content, caption, path)
    else:
        raise wrong_kind("content", "a DataFrame, or what sl.methods gives", content)
