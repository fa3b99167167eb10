"""A small study from end to end: simulate, fit, and set the truth beside the estimates."""

from functools import partial
from pathlib import Path

import pandas as pd

from sociallearn import designs
from sociallearn.api.agents import agents_for
from sociallearn.api.ewa import EWA
from sociallearn.api.fit import Fit, fit_model
from sociallearn.api.folder import write_draws, write_results
from sociallearn.api.read import read
from sociallearn.api.simulate import simulate
from sociallearn.results.folder import FILES, is_of_a_fit
from sociallearn.simulation.agents import EWAAgents
from sociallearn.studies.truth import Truth
from sociallearn.support.files import write_table
from sociallearn.support.folders import check_replaceable, holds, reserved
from sociallearn.support.progress import announcing_compilation, say

_SESSIONS = 5
_KINDS = ("typical", "sd")
_TABLES = ("recovery.csv", "choices.csv")


def demo(out: Path | None, seed: int, overwrite: bool) -> tuple[Fit, pd.DataFrame]:
    if out is None:
        return _run(seed)[:2]
    with reserved(out):
        check_replaceable(out, [*FILES, *_TABLES], partial(_ours, out), overwrite)
        fit, recovery, table = _run(seed)
        write_draws(fit, out)
        write_table(recovery, out / "recovery.csv")
        write_table(table, out / "choices.csv")
        write_results(fit, out)
    return fit, recovery


def _ours(folder: Path, name: str) -> bool:
    if name in _TABLES:  # a user's own choices.csv may look just like the demo's
        return holds(folder / "recovery.csv", "true,mean,low,high,covered")
    return is_of_a_fit(folder, name)


def _run(seed: int) -> tuple[Fit, pd.DataFrame, pd.DataFrame]:
    design = designs.farming()
    say(f"Simulating {_SESSIONS} sessions of the farming experiment, then fitting them.")
    with announcing_compilation():
        agents = agents_for(design, None, seed)
        table = simulate(design, agents, _SESSIONS, seed=seed)
        fit = fit_model(EWA.named("baseline"), read(table), simulated=True, seed=seed)
    assert isinstance(agents, EWAAgents)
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
