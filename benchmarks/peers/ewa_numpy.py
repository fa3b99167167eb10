"""The farming game in NumPy: one loop over trials, vectorised over members and sessions.

Sessions are the last axis throughout, so that sums over options or boxes add contiguous rows.
"""

import numpy as np
import pandas as pd

from benchmarks.peers import ewa_farming as game

NOTHING = np.int8(-1)
OPTIONS = np.arange(len(game.CROPS), dtype=np.int8)[:, None, None]
TRIAL = np.arange(game.TRIALS, dtype=np.int8)
PHASE = TRIAL // game.PHASE_LENGTH


def simulate(
    sessions: int,
    seed: int,
    typical: dict,
    sd: dict,
    look_at_choice: float,
    look_at_experience: float,
) -> pd.DataFrame:
    """Rows are ordered by trial, then member, then session."""
    rng = np.random.default_rng(seed)
    players = (game.MEMBERS, sessions)
    values = game.individual_values(typical, sd, lambda: rng.standard_normal(players))
    region, experience, neighbours = _seating()
    crops, best_mean, hard = (
        rng.permuted(np.tile(np.array(each, np.int8)[:, None], sessions), axis=0)
        for each in (OPTIONS.ravel(), game.BEST_MEANS, game.HARD)
    )
    optimal = crops[np.array(game.BEST)[PHASE[:, None], region]]
    payoff_sd = np.where(hard, game.HARD_SD, game.EASY_SD)

    choice, payoff = np.empty((2, game.TRIALS, *players), np.int8)
    shown, seen = np.full((2, game.BOXES, game.TRIALS, *players), NOTHING)
    read = np.zeros(shown.shape, bool)
    level = experience[TRIAL[:, None], neighbours][..., None]
    attraction = np.zeros((len(OPTIONS), *players))
    kept = 1 - values["learning_rate"]
    for t, phase in enumerate(PHASE):
        if t:
            # One draw opens both boxes: an experience is read only beside an opened choice box.
            glance = rng.random((game.BOXES, *players), np.float32)
            read[:, t] = glance < look_at_choice * look_at_experience
            shown[:, t] = _blank(choice[t - 1][neighbours[:, t]], level[:, t] > 1)
            seen[:, t] = _blank(shown[:, t], glance < look_at_choice)
        choice[t] = _choose(attraction, seen[:, t], level[:, t] * read[:, t], values, rng)
        mean = best_mean[phase] - np.int8(game.GAP) * (choice[t] != optimal[t])
        payoff[t] = _harvest(mean, payoff_sd[phase], rng)
        attraction *= kept
        attraction += (choice[t] == OPTIONS) * (values["learning_rate"] * payoff[t])

    columns = _schedule_columns(region, experience, sessions)
    columns |= {"payoff": payoff, "hard": hard[PHASE, None]}
    return _table(columns, choice, optimal, shown, seen, level, read)


def _seating() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Region and experience by (trial, member), and the member in each (box, trial, member)."""
    seats = np.arange(game.MEMBERS).reshape(2, game.GROUP_SIZE)
    others = np.array([np.delete(seats[0], seat) for seat in seats[0]]).T
    region, experience = np.ones((2, game.TRIALS, game.MEMBERS), np.int8)
    neighbours = np.empty((game.BOXES, game.TRIALS, game.MEMBERS), np.intp)
    for t in range(game.TRIALS):
        if t:
            experience[t] = experience[t - 1] + 1
        if t and t % game.MIGRATE_EVERY == 0:
            seat = (t // game.MIGRATE_EVERY - 1) % game.GROUP_SIZE
            seats[:, seat] = seats[::-1, seat]
            experience[t, seats[:, seat]] = 1
        for place, group in enumerate(seats):
            region[t, group] = place
            neighbours[:, t, group] = group[others]
    return region, experience, neighbours


def _choose(
    attraction: np.ndarray,
    seen: np.ndarray,
    level: np.ndarray,
    values: dict,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw from the mixture in two steps, so that only those who copy need the social terms."""
    source, uniform = rng.random((2, *attraction.shape[1:]))
    score = attraction * values["sensitivity"]
    score -= score.max(axis=0)
    choice = _draw(np.exp(score, out=score), uniform)

    copies = (source < values["social_weight"]) & (seen.max(axis=0) >= 0)
    follows = source < values["social_weight"] * values["demonstrator_weight"]
    seen, level = seen.reshape(game.BOXES, -1), level.reshape(game.BOXES, -1)

    who = np.flatnonzero(copies & ~follows)
    counts = (seen.take(who, axis=1) == OPTIONS).sum(axis=1, dtype=np.int8)
    share = np.maximum(counts, 1) / counts.max(axis=0)
    weight = np.exp(values["conformity"].take(who) * np.log(share)) * (counts > 0)
    choice.put(who, _draw(weight, uniform.take(who)))

    who = np.flatnonzero(copies & follows)
    boxes = seen.take(who, axis=1)
    pull = np.where(boxes >= 0, values["experience_bias"].take(who) * level[:, who], -np.inf)
    box = _draw(np.exp(pull - pull.max(axis=0)), uniform.take(who))
    choice.put(who, boxes[box, np.arange(len(who))])
    return choice


def _draw(weight: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """An index along the first axis, in proportion to `weight`, which is overwritten."""
    for k in range(1, len(weight)):  # far quicker than cumsum along so short an axis
        weight[k] += weight[k - 1]
    return (weight[:-1] <= uniform * weight[-1]).sum(axis=0, dtype=np.int8)


def _harvest(mean: np.ndarray, sd: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    payoff = np.rint(mean + sd * rng.standard_normal(mean.shape))
    while payoff.min() < 0:
        again = np.divmod(np.flatnonzero(payoff < 0), payoff.shape[1])
        payoff[again] = np.rint(rng.normal(mean[again], sd[again[1]]))
    return payoff


def _blank(codes: np.ndarray, keep: np.ndarray) -> np.ndarray:
    return (codes + 1) * keep - 1


def _schedule_columns(region: np.ndarray, experience: np.ndarray, sessions: int) -> dict:
    session = np.arange(sessions, dtype=np.int32)
    trial = TRIAL[:, None, None] + 1
    phase_trial = (trial - 1) % game.PHASE_LENGTH + 1
    return {
        "session": session + 1,
        "individual": session * game.MEMBERS + np.arange(game.MEMBERS, dtype=np.int32)[:, None] + 1,
        "trial": trial,
        "group": region[..., None] + 1,
        "experience": experience[..., None],
        "phase": PHASE[:, None, None] + 1,
        "phase_trial": phase_trial,
        "after_change": (phase_trial <= game.EARLY) & (trial > game.EARLY),
        "after_migration": (experience[..., None] <= game.EARLY) & (trial > game.EARLY),
    }


def _table(
    numbers: dict,
    choice: np.ndarray,
    optimal: np.ndarray,
    shown: np.ndarray,
    seen: np.ndarray,
    level: np.ndarray,
    read: np.ndarray,
) -> pd.DataFrame:
    def flat(array: np.ndarray) -> np.ndarray:
        full = array if array.shape == choice.shape else np.broadcast_to(array, choice.shape)
        return full.ravel()

    def crops(codes: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(codes.ravel(), game.CROPS, validate=False)

    def levels(box: int, missing: np.ndarray) -> pd.arrays.IntegerArray:
        return pd.arrays.IntegerArray(flat(level[box]), flat(missing))

    columns = {name: flat(array) for name, array in numbers.items()}
    columns |= {"choice": crops(choice), "optimal": crops(optimal)}
    for box in range(game.BOXES):
        columns |= {
            f"shown_choice{box + 1}": crops(shown[box]),
            f"shown_experience{box + 1}": levels(box, TRIAL[:, None, None] == 0),
            f"seen_choice{box + 1}": crops(seen[box]),
            f"seen_experience{box + 1}": levels(box, ~read[box]),
        }
    return pd.DataFrame(columns, copy=False)
