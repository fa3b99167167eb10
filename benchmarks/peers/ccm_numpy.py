"""The Conspecific Cue Model in NumPy, vectorised over runs and agents, with Figure 3's settings.

Each tick works only on the agents that are still undecided. With two options, a tick on which
both fire rejects neither, so no flags are needed.
"""

import numpy as np

RATE, EXPLORATION, SCALE = 0.001, 0.05, 0.2


def share_correct(runs, size, social_rate, acquisition, reversal, seed):
    """(runs, trials)"""
    rng = np.random.default_rng(seed)
    value = np.zeros((2, runs * size))
    social = np.zeros((runs, size, size))
    others = 1.0 - np.eye(size)
    everyone = np.arange(runs * size)
    curves = np.empty((runs, acquisition + reversal))
    for trial in range(acquisition + reversal):
        at = _race(value, social, rng)
        choice = at[1].ravel().astype(np.intp)
        together = at.transpose(1, 2, 0) @ at.transpose(1, 0, 2)
        together *= others
        strength = value[choice, everyone] + np.einsum("rik,rik->ri", social, together).ravel()
        rewarded = choice == (trial >= acquisition)
        error = (rewarded - strength) * np.where(rewarded, 1.0, 0.5)
        value[choice, everyone] += RATE * error
        together *= social_rate * error.reshape(runs, size, 1)
        social += together
        curves[:, trial] = rewarded.reshape(runs, size).mean(axis=1)
    return curves


def _race(value, social, rng):
    """Where everyone ends up, as 0 or 1 for each (option, run, agent)."""
    runs, size, _ = social.shape
    at = np.zeros((2, runs, size))
    waiting, strength = np.arange(runs * size), value
    while len(waiting):
        u = np.maximum(strength, 0.0)
        fired = rng.random(u.shape) < EXPLORATION + (1 - EXPLORATION) * u / (u + SCALE)
        decided = fired[0] != fired[1]
        done = np.flatnonzero(decided)
        if len(done):
            at.reshape(-1)[fired[1].take(done) * (runs * size) + waiting.take(done)] = 1.0
            waiting = waiting.compress(~decided)
            weights = social.reshape(-1, size).take(waiting, axis=0)
            cues = np.einsum("ak,jak->ja", weights, at.take(waiting // size, axis=1))
            strength = value.take(waiting, axis=1) + cues
    return at
