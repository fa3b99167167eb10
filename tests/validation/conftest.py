import pytest

import sociallearn as sl

TASK = sl.designs.farming(rounds=50)
LEARNING = {"sensitivity": 0.2, "learning_rate": 0.6}
FITS = {"draws": 100, "chains": 2, "cores": 1, "progress": False, "strangers": True}


@pytest.fixture(scope="session")
def copiers():
    """A fit of agents who do copy."""
    agents = {"typical": LEARNING | {"social_weight": 0.3, "conformity": 1.5}}
    return sl.EWA(default="1").fit(sl.read(sl.simulate(TASK, agents, 4, seed=1)), **FITS)


@pytest.fixture(scope="session")
def loners():
    """The same model, fitted to agents who ignore each other and all like one crop."""
    agents = {
        "model": {"social": [], "option_biases": True},
        "typical": LEARNING | {"bias_potatoes": 2.0, "bias_corn": 0.0, "bias_rice": 0.0},
    }
    data = sl.read(sl.simulate(TASK.replace(shuffle_options=False), agents, 4, seed=1))
    return sl.EWA(default="1").fit(data, **FITS)
