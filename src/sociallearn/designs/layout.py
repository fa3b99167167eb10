"""From a design to a schedule, part by part."""

from dataclasses import replace

import numpy as np

from sociallearn.designs.covariates import covariates
from sociallearn.designs.demonstrators import scripts
from sociallearn.designs.environment import environment, labelling
from sociallearn.designs.keys import DesignKeys
from sociallearn.designs.schedule import FEEDBACK, Schedule
from sociallearn.designs.seating import seating


def names_watched(design: DesignKeys) -> bool:
    glances = design.timing == "live" and design.look_at_choice < 1
    return design.network != "everyone" or any(design.by_phase("demonstrators")) or glances


def lay_out(
    design: DesignKeys, sessions: int, rng: np.random.Generator, like: Schedule | None = None
) -> Schedule:
    """`like` is another schedule of the design, whose seating is used again."""
    phases = design.all_phases
    phase = np.repeat(np.arange(len(phases)), [each.rounds for each in phases])
    fresh = np.array([True, *design.by_phase("fresh")[1:]])
    afresh = fresh[phase] & (np.diff(phase, prepend=-1) > 0)
    labels = labelling(design, sessions, fresh, rng)
    drawn = environment(design, labels, phase, afresh, rng)
    if like:
        schedule = replace(like, **drawn)
    else:
        schedule = Schedule(
            options=design.options,
            phase=phase,
            fresh=fresh,
            rewards=design.rewards,
            decimals=design.decimals,
            feedback=np.array([FEEDBACK.index(each) for each in design.by_phase("feedback")]),
            criterion=np.array([each.criterion or np.nan for each in phases]),
            criterion_window=np.array([each.window for each in phases]),
            criterion_by_individual=design.criterion_by == "individual",
            look_at_choice=design.look_at_choice,
            look_at_experience=design.look_at_experience,
            shows=tuple(dict.fromkeys(design.shows)),
            hide_payoffs=np.array(design.by_phase("hide_payoffs")),
            ties_are_chances=design.ties_are == "chances",
            names_watched=names_watched(design),
            counts_only=design.visible == "counts",
            live=design.timing == "live",
            **seating(design, phase, afresh),
            **drawn,
        )
    return replace(
        schedule,
        covariates=covariates(design, labels, phase, schedule.individual, rng),
        **scripts(design, schedule, labels, rng),
    )
