"""Small studies, and ways into the density, for tests."""

import numpy as np
import pandas as pd

import sociallearn as sl
from sociallearn.compiler.lanes import DOUBLE
from sociallearn.inference.centring import learn_centring
from sociallearn.inference.density import Posterior
from sociallearn.inference.trade_offs import trade_offs
from sociallearn.regression.transforms.parameter_vector import constrain

QUICK = {"draws": 40, "chains": 2, "progress": False}


def random_table(seed, people=12, room_size=4, options=3, longest=14):
    """Ragged series with missed trials, in rooms, with covariates of every kind."""
    rng = np.random.default_rng(seed)
    lengths = np.append([1, longest], rng.integers(2, longest, people - 2))
    person = np.repeat(np.arange(people), lengths)
    rows = len(person)
    table = pd.DataFrame(
        {
            "person": [f"p{n:02}" for n in person],
            "room": person // room_size,
            "round": np.concatenate([np.arange(1, n + 1) for n in lengths]),
            "choice": rng.choice(list("abcdefghijkl"[:options]), rows).astype(object),
            "payoff": rng.integers(0, 10, rows).astype(float),
            "age": rng.uniform(20, 60, people)[person],
            "sex": np.array(["f", "m"])[person % 2],
            "rank": rng.integers(1, 5, rows),
            "changed": rng.integers(0, 2, rows),
        }
    )
    table.loc[
        (rng.random(rows) < 0.1) & (table["round"] != 2) & (lengths[person] > 1),
        ["choice", "payoff"],
    ] = None
    return table.assign(
        game=(table["round"] > 8) + 1, prior_a=1.5, prior_b=person / 10, prior_c=0.0
    )


def read_table(table, **keys):
    usual = {"individual": "person", "choice": "choice", "payoff": "payoff", "trial": "round"}
    social = {"group": "room", "simultaneous": True, "attributes": ["age", "rank"]}
    return sl.read(
        table, **usual | social | {"cues": {"gain": {"from": "payoff", "summary": "mean"}}} | keys
    )


def posterior_of(model, data):
    return Posterior(model.on(data).likelihood(data))


def centred(posterior, precision=DOUBLE):
    """With centring from draws that are nothing like the posterior's, which must not matter."""
    likelihood = posterior.likelihood
    draws = np.array([posterior.values(posterior.starting_point(n)) for n in range(12)])
    gradients = likelihood.gradients(draws, likelihood.buffers)[1]
    draws[:, posterior.bound.indices("sd")] *= 100  # so that no term counts as weak
    centring = learn_centring(posterior.bound, trade_offs(likelihood), draws, gradients)
    return Posterior(likelihood, centring, precision)


def log_prior(posterior, position):
    return constrain(posterior.transform, position, np.empty(len(position)))


def assert_gradient_matches_differences(posterior, seed=0):
    density = posterior.log_density()
    position = posterior.starting_point(seed)
    position[::3] *= -1  # SDs are sampled with a sign
    steps = 1e-5 * np.eye(len(position))
    slopes = [(density(position + step)[0] - density(position - step)[0]) / 2e-5 for step in steps]
    np.testing.assert_allclose(density(position)[1], slopes, rtol=1e-5, atol=1e-5)
