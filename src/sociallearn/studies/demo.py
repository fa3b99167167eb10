"""A small study from end to end: simulate, fit, and set the truth beside the estimates."""

from pathlib import Path

import pandas as pd

from sociallearn import designs
from sociallearn.designs.played_design import with_design
from sociallearn.models.study_file import stated_model
from sociallearn.results.fit import FittedModel
from sociallearn.results.fitting import fit_model
from sociallearn.results.folder import is_of_a_fit
from sociallearn.simulation.play import play_design, read_simulated
from sociallearn.simulation.sources import agents_for
from sociallearn.studies.truth import Truth
from sociallearn.support.folders import holds
from sociallearn.support.progress import announcing_compilation, say

_SESSIONS = 5
_KINDS = ("typical", "sd")
TABLES = ("recovery.csv", "choices.csv")


def is_of_the_demo(folder: Path, name: str) -> bool:
    if name in TABLES:  # a user's own choices.csv may look just like the demo's
        return holds(folder / "recovery.csv", "true,mean,low,high,covered")
    return is_of_a_fit(folder, name)


def run_demo(seed: int) -> tuple[FittedModel, pd.DataFrame, pd.DataFrame]:
    """The fit, and the contents of `TABLES`."""
    design = designs.farming()
    say(f"Simulating {_SESSIONS} sessions of the farming experiment, then fitting them.")
    with announcing_compilation():
        agents = agents_for(design, None, seed)
        table = with_design(play_design(design, agents, _SESSIONS, seed), design)
        model, data = stated_model(None, "baseline"), read_simulated(table)
        fit = fit_model(model, data, simulated=True, strangers=True, seed=seed)
    truth = Truth(agents.types[0], fit.model.specification, fit.bound)
    true = {
        (key.kind, key.parameter): truth.of(key) for key in fit.quantities if key.kind in _KINDS
    }
    rows = fit.summary()[lambda table: table.kind.isin(_KINDS)]
    rows = rows.assign(true=[true[key] for key in zip(rows.kind, rows.parameter, strict=True)])
    recovery = rows[["kind", "parameter", "true", "mean", "low", "high"]].assign(
        covered=rows.true.between(rows.low, rows.high)
    )
    return fit, recovery, table
