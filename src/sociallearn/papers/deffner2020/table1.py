"""Table 1: the paper's numbers beside ours, for both pairings of the mouse traces."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sociallearn import Fit, describe_draws
from sociallearn.papers.tables import labelled

AGREES, DIFFERS = "agrees", "differs"
ROUNDING, TOLERANCE = 0.005, 0.5  # the second in posterior SDs

KINDS = {
    "typical": "Typical value",
    "sd": "SD across individuals",
    "payoff_correlation": "Correlation with payoff",
}
# The typical value with its interval, the SD and the correlation.
_PAPER = {
    "social_weight": ((0.29, 0.27, 0.32), 0.76, 0.35),
    "demonstrator_weight": ((0.21, 0.07, 0.36), 1.67, 0.05),
    "conformity": ((3.30, 2.21, 4.35), 0.50, 0.01),
    "experience_bias": ((0.50, 0.10, 0.96), 0.33, 0.07),
    "sensitivity": ((0.13, 0.12, 0.14), 0.30, 0.27),
    "learning_rate": ((0.72, 0.64, 0.79), 2.42, 0.18),
}


def as_defined(fit: Fit) -> pd.DataFrame:
    """The summary, with the paper's correlation with payoff: among the participants themselves,
    draw by draw. Ours is that of the population from which they were sampled."""
    summary, data = fit.summary(), fit.data
    payoffs = pd.Series(data.payoff)[data.scored].groupby(data.individual[data.scored]).mean()
    rows = []
    for name in _PAPER:
        with np.errstate(invalid="ignore", divide="ignore"):
            draws = pd.DataFrame(fit.individual_draws(name).T).corrwith(payoffs).to_numpy()
        about = {"kind": "payoff_correlation", "parameter": name}
        rows.append(about | describe_draws(draws, fit.interval))
    numbers = dict.fromkeys(("mean", "sd", "low", "high"), float)
    return pd.concat(
        [summary[summary.kind != "payoff_correlation"], pd.DataFrame(rows)[[*about, *numbers]]]
    ).astype(numbers)


def table1(summaries: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each of the paper's numbers and each pairing's summary of the baseline model."""
    paper = pd.DataFrame(
        {"kind": kind, "parameter": parameter}
        | dict(
            zip(("paper", "paper_low", "paper_high"), np.atleast_1d(values[place]), strict=False)
        )
        for place, kind in enumerate(KINDS)
        for parameter, values in _PAPER.items()
    )
    ours = labelled(summaries, "pairing")
    table = paper.merge(ours[["kind", "parameter", "pairing", "mean", "sd", "low", "high"]])
    close = (table["mean"] - table["paper"]).abs() <= ROUNDING + TOLERANCE * table["sd"]
    return table.assign(verdict=np.where(close, AGREES, DIFFERS))


def side_by_side(table: pd.DataFrame) -> pd.DataFrame:
    lines: dict[tuple[str, str], dict[str, str]] = {}
    for row in table.itertuples():
        interval = f" [{row.paper_low:.2f}, {row.paper_high:.2f}]" * (row.kind == "typical")
        labels = {"": KINDS[row.kind], "Parameter": row.parameter}
        line = lines.setdefault((row.kind, row.parameter), labels)
        line["Paper"] = f"{row.paper:.2f}{interval}"
        mark = f" {DIFFERS}" * (row.verdict == DIFFERS)
        line[f"Ours, {row.pairing}"] = f"{row.mean:.2f} [{row.low:.2f}, {row.high:.2f}]{mark}"
    return pd.DataFrame(lines.values())


def tally(table: pd.DataFrame) -> list[str]:
    return [
        f"Table 1, {pairing}: {(rows['verdict'] == AGREES).sum()} of {len(rows)} numbers agree "
        "with the paper's."
        for pairing, rows in table.groupby("pairing", sort=False)
    ]


def following(table: pd.DataFrame) -> tuple[float, float]:
    """How often people matched a choice that they looked at, and one that they did not."""
    shown, seen = (table.filter(like=f"{state}_choice") for state in ("shown", "seen"))
    matched = shown.to_numpy() == table[["choice"]].to_numpy()
    looked = seen.notna().to_numpy()
    return matched[looked].mean(), matched[shown.notna().to_numpy() & ~looked].mean()
