"""A small study from end to end: simulate, fit, and set the truth beside the estimates."""

from pathlib import Path

import pandas as pd

from sociallearn import designs
from sociallearn.api.agents import agents_for
from sociallearn.api.ewa import EWA
from sociallearn.api.fit import Fit, fit_model
from sociallearn.api.read import read
from sociallearn.api.simulate import simulate
from sociallearn.simulation.agents import Agents
from sociallearn.studies.truth import Truth
from sociallearn.support.files import claim_folder, write_table
from sociallearn.support.progress import announcing_compilation, say

_SESSIONS = 5
_KINDS = ("typical", "sd")


def demo(out: Path | None, seed: int, overwrite: bool) -> tuple[Fit, pd.DataFrame]:
    if out:
        claim_folder(out, overwrite)
    design = designs.farming()
    say(f"Simulating {_SESSIONS} sessions of the farming experiment, then fitting them.")
    with announcing_compilation():
        agents = agents_for(design, None, seed)
        table = simulate(design, agents, _SESSIONS, seed=seed)
        fit = fit_model(EWA.named("baseline"), read(table), seed=seed)
    assert isinstance(agents, Agents)
    truth = Truth(agents.types[0], fit.model.specification, fit.bound)
    true = {
        (key.kind, key.parameter): truth.of(key) for key in fit.quantities if key.kind in _KINDS
    }
    rows = fit.summary()[lambda table: table.kind.isin(_KINDS)]
    rows = rows.assign(true=[true[key] for key in zip(rows.kind, rows.parameter, strict=True)])
    recovery = rows[["kind", "parameter", "true", "mean", "low", "high"]].assign(
        covered=rows.true.between(rows.low, rows.high)
    )
    if out:
        fit.save(out, overwrite)
        write_table(table, out / "choices.csv")
        write_table(recovery, out / "recovery.csv")
    return fit, recovery
