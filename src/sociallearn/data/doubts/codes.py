"""Numbers such as 999 that stand for "not known" and were taken as measurements."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.data.doubts.customary import suspects
from sociallearn.data.doubts.doubt import Analysis, Doubt, line
from sociallearn.data.doubts.reading import Reading, first_in_file, row_of
from sociallearn.data.expressions import columns_in, in_expression
from sociallearn.data.wording import counted, span
from sociallearn.support.arrays import Bools, Floats


def in_study(reading: Reading) -> Iterator[Doubt]:
    """In the payoffs, and in whatever says what was seen."""
    return _in_columns(reading.choices, reading.spec.measure_columns)


def in_model(analysis: Analysis) -> Iterator[Doubt]:
    """In covariates. A column that the model does not use cannot change its estimates."""
    keys = analysis.choices.data_keys
    spared = {keys.get("payoff"), keys.get("trial"), keys.get("order"), *keys.get("time", ())}
    spared.update(keys.get("payoffs", {}).values())
    used = list(_in_columns(analysis.choices, (n for n in analysis.used if n not in spared)))
    yield from used
    others = (name for name in analysis.examined if name not in (*spared, *analysis.used))
    for doubt in _in_columns(analysis.choices, others):
        if doubt not in used:
            yield replace(doubt, serious=False)


def _in_columns(choices: Choices, names: Iterable[str]) -> Iterator[Doubt]:
    keys = choices.data_keys
    definitions = keys.get("columns", {})
    payoff = _origins([keys.get("payoff", "")], definitions)
    of_options = [name for name in keys.get("payoffs", {}).values() if name in choices.table]
    for name, steps in _origins(names, definitions).items():
        if name not in choices.table or choices.table[name].dtype.kind not in "iuf":
            continue
        values = choices.table[name].to_numpy(np.float64)
        if name in payoff:
            values = np.where(choices.paid, values, np.nan)
        distinct, count = np.unique(values[~np.isnan(values)], return_counts=True)
        codes = [
            code
            for code in suspects(distinct, count, name in (*payoff, *of_options))
            if not any(_handles(step, code) for step in steps)
        ]
        prizes = {code: name in payoff and _prize(choices, values, code) for code in codes}
        for code in codes if name in of_options else ():
            everywhere = all((choices.table[each] == code).any() for each in of_options)
            prizes[code] = "" if everywhere or code <= -999 else "perhaps"
        if name in payoff and distinct.tolist() == [-1, 0, 1] and count[0] < 0.05 * count.sum():
            codes, prizes = [-1], {-1: "perhaps"}  # a rare loss, or else a code among 0 and 1
        if codes := [code for code in codes if prizes[code] != "surely"]:
            doubt = _doubt(choices, name, values, codes, name in (*payoff, *of_options))
            yield replace(doubt, serious=not all(prizes[code] for code in codes))


def _origins(names: Iterable[str], definitions: dict[str, str]) -> dict[str, list[str]]:
    """The file's own columns behind `names`, each with the expressions that lead from it."""
    found: dict[str, list[str]] = {name: [] for name in names}
    for name in reversed(definitions):
        if name in found:
            steps = [*found.pop(name), definitions[name]]
            for source in columns_in(definitions[name]):
                found.setdefault(source, steps)
    return found


def _handles(expression: str, code: float) -> bool:
    """Whether an expression looks as if it dealt with the code itself."""
    named = abs(code) > 1 and f"{abs(code):.12g}" in re.findall(r"(?<![\w.])[\d.]+", expression)
    tested = re.search(
        r"[<>]=?\s*-?[01]\b|[=!]=\s*-1\b|\bmax\(" if code < 0 else r"\bmin\(", expression
    )
    guarded = "where(" in expression and re.search("[<>]", expression)
    return bool(named or tested or guarded)


def _prize(choices: Choices, values: Floats, code: float) -> str:
    """Whether a payoff is "surely" or "perhaps" real: lost payoffs do not pick their option."""
    known, won = ~np.isnan(values), values == code
    if code <= -999 or won.sum() < 3 or _whole_individuals(choices, won, known):
        return ""
    size = len(choices.options)
    chosen, wins = (np.bincount(choices.choice[rows], minlength=size) for rows in (known, won))
    chosen, wins = chosen[chosen > 0], wins[chosen > 0]
    rate, freedom = wins.sum() / chosen.sum(), len(chosen) - 1
    chi_square = ((wins - rate * chosen) ** 2 / (rate * (1 - rate) * chosen)).sum()
    if chi_square > freedom + 5 * np.sqrt(2 * freedom):
        return "surely" if (wins == 0).any() else "perhaps"
    return "perhaps" if rate > 0.25 and abs(code) < 999 else ""


def _whole_individuals(choices: Choices, won: Bools, known: Bools) -> bool:
    """Whether someone has the code on every trial, and with every option that anyone chose."""
    always = np.bincount(choices.individual, known & ~won) == 0
    theirs = choices.choice[always[choices.individual] & known]
    return len(theirs) >= 5 and len(np.unique(theirs)) == len(np.unique(choices.choice[known]))


def _doubt(choices: Choices, name: str, values: Floats, codes: list[float], paid: bool) -> Doubt:
    coded = np.isin(values, codes)
    rows, written = np.flatnonzero(coded), [_written(round(code, 4)) for code in codes]
    evidence = (
        f"{name!r} is {' or '.join(map(str, written))} in {counted(len(rows), 'row')}, first in "
        f"{row_of(choices, first_in_file(choices, rows))}. Its other values run from "
        f"{span(values[~coded & ~np.isnan(values)])}."
    )
    keys = choices.data_keys
    lines, remedy = [line("missing", _declared(keys.get("missing"), name, written))], ""
    if not paid and choices.is_trait(coded):
        rule, earlier = f"not missing({in_expression(name)})", keys.get("fit_only")
        remedy = ", and fit only those for whom it is known"
        lines.append(line("fit_only", f"({earlier}) and {rule}" if earlier else rule))
    return Doubt(
        "missing-code", evidence, f'If that means "not known", say so{remedy}:', tuple(lines)
    )


def _declared(earlier: Any, name: str, codes: list[Any]) -> Any:
    """`missing` with the codes added. One that may be real in other columns is given by column."""
    if isinstance(earlier, dict):
        table = {column: list(map(_written, each)) for column, each in earlier.items()}
        return table | {name: [*table.get(name, ()), *codes]}
    if earlier or all(code <= -99 or code >= 999 for code in codes):
        return [*map(_written, earlier or ()), *codes]
    return {name: codes}


def _written(code: Any) -> Any:
    """A number if it is one, and whole if it is."""
    try:
        number = float(code)
    except ValueError:
        return code
    return int(number) if number.is_integer() else number if np.isfinite(number) else code
