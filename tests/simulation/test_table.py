from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sociallearn as sl
from sociallearn.simulation.played import Played
from sociallearn.simulation.table import choice_table


def play_at_random(design, sessions=3):
    rng = np.random.default_rng(1)
    schedule = design.schedule(sessions, rng)
    looks = rng.random((2, sessions, *schedule.neighbours.shape)) < 0.7
    choice = rng.integers(len(design.options), size=schedule.shape)
    return schedule, Played(choice, rng.random(schedule.shape), *looks)


def row_by_row(schedule, played):
    sessions, trials, members = schedule.shape
    for s in range(sessions):
        kept = [t for t in range(trials) if (played.choice[s, t] >= 0).any()]
        for number, t in enumerate(kept, 1):
            phase = schedule.phase[t]
            phase_trial = sum(schedule.phase[u] == phase for u in kept[:number])
            experience = schedule.experience[t] - (t + 1 - number)
            for m in range(members):
                labels = [*schedule.options, None]
                row = {
                    "session": s + 1,
                    "individual": s * members + m + 1,
                    "trial": number,
                    "group": schedule.group[t, m] + 1,
                    "choice": labels[played.choice[s, t, m]],
                    "payoff": played.payoff[s, t, m],
                    "optimal": labels[schedule.best[s, phase, schedule.region[t, m]]],
                    "experience": experience[m],
                    "phase": phase + 1,
                    "phase_trial": phase_trial,
                    "hard": schedule.hard[s, phase],
                    "after_change": phase_trial <= 5 < number,
                    "after_migration": experience[m] <= 5 < number,
                    "new_phase": phase_trial == 1 < number,
                    "new_region": experience[m] == 1 < number,
                    "bot": 0,
                    "options": "|".join(schedule.options),
                }
                for b, who in enumerate(schedule.neighbours[t, m]):
                    level = experience[who] if who >= 0 and number > 1 else None
                    last = labels[played.choice[s, kept[number - 2], who]]
                    shown = last if level and level > 1 else None
                    row |= {
                        f"shown_choice{b + 1}": shown,
                        f"shown_experience{b + 1}": level,
                        f"seen_choice{b + 1}": shown
                        if played.looked_at_choice[s, t, m, b]
                        else None,
                        f"seen_experience{b + 1}": level
                        if played.looked_at_experience[s, t, m, b]
                        else None,
                    }
                yield row


def assert_matches(schedule, played):
    table = choice_table(schedule, played).filter(regex="^(?!watched|.*criterion)").astype(object)
    rows = table.where(table.notna(), None).to_dict("records")
    assert rows == list(row_by_row(schedule, played))


@pytest.mark.parametrize("sessions", [1, 3])
@pytest.mark.parametrize(
    "design",
    [
        sl.designs.farming(rounds=32),
        sl.designs.farming(rounds=12, network="star"),
        sl.designs.farming_solo(),
    ],
)
def test_every_cell(design, sessions):
    schedule, played = play_at_random(design, sessions)
    if design.members > 1:
        played.choice[0, 3, 1] = -1  # a missed trial
    assert_matches(schedule, played)


def test_trials_skipped_after_a_criterion_leave_no_gap():
    design = sl.designs.reversal(
        12, 8, criterion=0.6, window=3, group_size=4, reversal_group_size=2
    )
    schedule, played = play_at_random(design)
    played.choice[0, 3:12] = played.choice[2, 9:12] = -1
    assert_matches(schedule, replace(played, skipped=played.choice < 0))


def test_columns_share_no_memory():
    table = choice_table(*play_at_random(sl.designs.farming_solo(), sessions=1))
    before = table.copy()
    table.loc[0, "trial"] = 99
    pd.testing.assert_frame_equal(table.drop(columns="trial"), before.drop(columns="trial"))
