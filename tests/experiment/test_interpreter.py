import pytest

import sociallearn as sl
from sociallearn.experiment import project


def test_a_python_that_otree_refuses_gives_way_to_another(monkeypatch):
    installed = {"python3.12": "older", "python3.14": "newer"}
    monkeypatch.setattr(project, "sys", type("sys", (), {"version_info": (3, 15)}))
    monkeypatch.setattr("shutil.which", installed.get)
    assert project._python_for_otree() == "newer"
    installed.clear()
    with pytest.raises(sl.InputError, match=r"not run on Python 3\.15\. Install Python 3\.14"):
        project._python_for_otree()
