"""EWA agents replaying a real study, each row once those that it saw have been played."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sociallearn.data.choices import WHO
from sociallearn.designs.replay.rebuilding import Outcomes
from sociallearn.models.observations import demonstration_input, row_input, schema_of
from sociallearn.models.rules import Rules
from sociallearn.models.trial import trial_for
from sociallearn.simulation.ewa import EWATeam
from sociallearn.simulation.replay_task import Rerun, outcomes_of, task_of_rows
from sociallearn.simulation.sights import Sights
from sociallearn.simulation.teams import play_task
from sociallearn.support.arrays import Floats, Ints

# The engine fills these inputs of the step itself.
_OF_THE_PLAY = (
    "choice",
    "starts",
    "scored",
    "paid",
    "offered",
    "shown",
    "position",
    "payoff",
    "payoffs",
)


def replay_ewa(
    rerun: Rerun,
    rules: Rules,
    parameters: Floats,
    covariates: pd.DataFrame,
    payoff_scale: float,
    rng: np.random.Generator,
) -> Outcomes:
    """`parameters` is (parameters, rows)."""
    replay, seen = rerun.replay, rerun.seen if rerun.replay.rebuilds_what_was_seen else None
    data, rows = replay.data, np.argsort(replay.depth, kind="stable")
    schema = replace(schema_of(data, rules), payoff_scale=payoff_scale)
    if seen:
        how = {x: data.description["data"]["cues"][x].get("summary", "mean") for x in seen.cues}
        schema = replace(
            schema,
            fields=(*schema.fields, *(f"cue {name}" for name in how)),
            has_counts=False,
            cues=tuple(name for name in schema.cues if name not in how),
            summed_cues=tuple((name, f"cue {name}", summary) for name, summary in how.items()),
        )
    trial = trial_for(rules, schema)
    inputs = {
        (name, entry): row_input(data, rules, covariates, name).reshape(len(rows), -1)[
            None, rows, entry
        ]
        for name, entry in [*trial.inputs["code"], *trial.inputs["number"]]
        if name not in _OF_THE_PLAY
    }
    fields = [name for name, _ in trial.inputs["slot_number"]]
    sights, outside = _sights(rerun, rows, fields if trial.has_slots else None)
    moment_start = np.arange(len(rows) + 1)
    team = EWATeam(trial, parameters[:, None, rows], inputs, sights, moment_start, {})
    task = task_of_rows(rerun, rows, moment_start, outside)
    return outcomes_of(play_task(team, task, slice(0, 1), rng, recorded=True)[1].record, rows)


def _sights(rerun: Rerun, rows: Ints, names: list[str] | None) -> tuple[Sights, Ints]:
    """What the `rows` see, and the choices among those that are made outside the replay."""
    replay, seen, none = rerun.replay, rerun.seen, np.zeros(0, np.int64)
    if names is None or seen is None:
        return Sights(np.zeros(len(rows) + 1, np.int64), none, {}), none
    real, place = replay.data.demonstrations, rows.argsort()
    assert real is not None
    order = np.argsort(place[seen.watcher], kind="stable")
    fields, from_payoff = {}, {}
    for name in names:
        is_cue = name not in seen.attributes
        own = name.removeprefix("cue ") if is_cue else name
        stated = seen.cues if is_cue else seen.attributes
        values = demonstration_input(replay.data, WHO) if name == WHO else stated[own]
        fields[name] = values[None, order]
        from_payoff[name] = replay.rebuilder.holds_payoff(real, own, is_cue)[order]
    source = np.full(len(order), -1) if seen.source is None else seen.source[order]
    is_outside = source < 0
    slot = np.where(is_outside, len(rows) + is_outside.cumsum() - 1, place[source])
    start = np.append(0, np.diff(seen.start)[rows].cumsum())
    return Sights(start, slot, fields, from_payoff), seen.choice[order[is_outside]]
