"""A fit as it shows itself in a terminal, and in a notebook."""

import pandas as pd

from sociallearn.results.fit import FittedModel
from sociallearn.results.rounding import rounded
from sociallearn.results.validation.finding import side_by_side

_COLUMNS = ["kind", "parameter", "term", "grouping", "mean", "low", "high", "ess_bulk", "r_hat"]


def fit_text(fit: FittedModel) -> str:
    tables = (each.to_string(index=False) for each in _tables(fit))
    warning, assurance = "\n".join(fit.strangers_warning), "\n".join(_assurances(fit))
    return "\n\n".join(filter(None, [warning, str(fit.verdict), *tables, assurance, *fit.notes]))


def fit_html(fit: FittedModel) -> str:
    lines = [*fit.strangers_warning, *fit.verdict.lines, *_assurances(fit), *fit.notes]
    tables = pd.DataFrame({"verdict": lines}), *_tables(fit)
    return "".join(each.to_html(index=False) for each in tables)


def _assurances(fit: FittedModel) -> list[str]:
    return fit.strangers.lines if fit.strangers and not fit.strangers_warning else []


def _tables(fit: FittedModel) -> list[pd.DataFrame]:
    summary, typical = fit.summary(), {(x.kind, x.parameter, x.full_term) for x in fit.typical}
    keys = pd.MultiIndex.from_frame(summary[["kind", "parameter", "term"]])
    shown = summary.kind.isin(["contrast", "effect", "sd"]) | keys.isin(typical)
    tables = [rounded(summary[shown])[_COLUMNS]]
    if fit.strangers and fit.strangers.made:
        tables.append(side_by_side(fit.social.rows(fit.draws.pooled, fit.interval), fit.strangers))
    return tables
