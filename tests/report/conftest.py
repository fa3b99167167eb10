import pytest
from studies import QUICK, random_table, read_table

import sociallearn as sl


@pytest.fixture(scope="package")
def table():
    """With labels in other scripts, and some that are long or mean something to LaTeX."""
    table = random_table(3, people=16, longest=30)
    return table.assign(
        choice=table.choice.replace({"a": "小麦", "b": "50% & more_"}),
        sex=table.sex.map({"f": "女性", "m": "a very long label, as survey tools write them"}),
        site=table.room % 2,
    )


@pytest.fixture(scope="package")
def fit(table):
    model = sl.EWA(
        social_weight="1 + sex + changed + (1 | individual)",
        learning_rate="monotonic(rank)",
        sensitivity=0.3,
        priors={"conformity": "Normal(0.5, 0.25)"},
    )
    return model.fit(read_table(table), **QUICK)


@pytest.fixture(scope="package")
def folder(fit, tmp_path_factory):
    fit.save(folder := tmp_path_factory.mktemp("awkward"))
    return folder
