"""What people did in the farming game: the numbers of Figure 2 in Deffner et al. (2020)."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

TIME_COVARIATES = ("experience", "phase_trial")
OPTIMAL, CHOICE_BOXES, EXPERIENCE_BOXES = "optimal", "choice boxes", "experience boxes"

_NUMBERS = ("trial", *TIME_COVARIATES, "after_change", "after_migration")


def has_farming_columns(table: pd.DataFrame) -> bool:
    return {"individual", "choice", "optimal", *_NUMBERS} <= set(table) and all(
        is_numeric_dtype(table[name]) for name in _NUMBERS
    )


def scored_rounds(table: pd.DataFrame) -> pd.DataFrame:
    """Keep people's rounds with a choice, from the second on.

    Parameters
    ----------
    table : DataFrame
        A choice table. Bots' rounds are kept only if it has no people.

    Returns
    -------
    DataFrame
        In which `optimal` is 1 where the best option was chosen, and 0 elsewhere.

    Examples
    --------
    >>> share = sl.farming.scored_rounds(data.table)["optimal"].mean()
    """
    kept = (table["trial"] > 1) & table["choice"].notna() & table["optimal"].notna()
    if "bot" in table and (people := table["bot"] == 0).any():
        kept &= people
    rows = table[kept]
    return rows.assign(optimal=chose_best(rows))


def chose_best(table: pd.DataFrame) -> pd.Series:
    """Mark the choices of the best option.

    Parameters
    ----------
    table : DataFrame
        A choice table.

    Returns
    -------
    Series
        1 or 0 for each row.

    Examples
    --------
    >>> share = sl.farming.chose_best(data.table).mean()
    """
    return (table["choice"].astype(object) == table["optimal"].astype(object)).astype(float)


def box_views(rows: pd.DataFrame) -> pd.DataFrame:
    """Find the share of the others' boxes that were opened, among those that held something.

    Parameters
    ----------
    rows : DataFrame
        Of a choice table.

    Returns
    -------
    DataFrame
        With the columns `CHOICE_BOXES` and `EXPERIENCE_BOXES`, unless people played alone.

    Examples
    --------
    >>> shares = sl.farming.box_views(data.table).mean()
    """
    shares = pd.DataFrame(index=rows.index)
    for measure, kind in ((CHOICE_BOXES, "choice"), (EXPERIENCE_BOXES, "experience")):
        seen, shown = (rows.filter(regex=rf"^{state}_{kind}\d+$") for state in ("seen", "shown"))
        if seen.shape[1] and shown.notna().to_numpy().any():
            shares[measure] = seen.notna().sum(axis=1) / shown.notna().sum(axis=1)
    return shares


def behaviour_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Work out the numbers of Figure 2 in Deffner et al., for any table of the farming game.

    Parameters
    ----------
    table : DataFrame
        A choice table.

    Returns
    -------
    DataFrame
        Means and standard errors over participants, by measure, time covariate (`clock`),
        difficulty and round. Experience is left out where nobody migrates, and difficulty is "all"
        where it never varies.

    Examples
    --------
    >>> numbers = sl.farming.behaviour_numbers(data.table)
    """
    rows = scored_rounds(table)
    measures = box_views(rows).assign(**{OPTIMAL: rows["optimal"]})
    difficulty = pd.Series("all", rows.index, dtype="category")
    if "hard" in rows and set(rows["hard"].unique()) == {0, 1}:
        difficulty = rows["hard"].astype("category").cat.rename_categories(["easy", "hard"])
    migrates = bool((rows["experience"] < rows["trial"]).any())
    parts = []
    for clock in TIME_COVARIATES if migrates else TIME_COVARIATES[1:]:
        keys = [difficulty.rename("difficulty"), rows[clock].rename("round"), rows["individual"]]
        people = measures.groupby(keys, observed=True).mean()
        for measure, shares in people.items():
            levels = shares.dropna().groupby(["difficulty", "round"], observed=True)
            part = levels.agg(mean="mean", sem="sem", participants="count").reset_index()
            parts.append(pd.DataFrame({"measure": measure, "clock": clock}, part.index).join(part))
    numbers = pd.concat(parts, ignore_index=True)
    return numbers.assign(chance=np.where(numbers["measure"] == OPTIMAL, _chance(table), np.nan))


def _chance(table: pd.DataFrame) -> float:
    if "options" in table:
        return 1 / len(str(table["options"].iloc[0]).split("|"))
    return 1 / len(table["choice"].astype("category").cat.categories)
