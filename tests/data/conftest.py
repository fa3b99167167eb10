import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def lab():
    """Two rooms of three for five rounds."""
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(6), 5)
    return pd.DataFrame(
        {
            "person": [f"p{each}" for each in person],
            "room": np.where(person < 3, "east", "west"),
            "round": np.tile(np.arange(1, 6), 6),
            "choice": rng.choice(["risky", "sure"], 30),
            "payoff": rng.integers(0, 40, 30) / 4,
            "age": 20 + 3 * person,
        }
    )


@pytest.fixture
def basics():
    return {"individual": "person", "choice": "choice", "payoff": "payoff", "trial": "round"}


@pytest.fixture
def keys(basics):
    return basics | {"group": "room", "simultaneous": True}


@pytest.fixture
def assert_same():
    def compare(a, b):
        assert a.options == b.options
        pd.testing.assert_frame_equal(a.table, b.table, check_dtype=False)
        for name in ("choice", "payoff", "starts", "position", "fitted", "counts", "community"):
            np.testing.assert_array_equal(getattr(a, name), getattr(b, name))
        np.testing.assert_equal(dict(a.cues), dict(b.cues))
        np.testing.assert_equal(*(vars(each.demonstrations or compare) for each in (a, b)))

    return compare
