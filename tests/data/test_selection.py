import pytest

import sociallearn as sl

KEYS = {"individual": "person", "choice": "choice", "payoff": "payoff", "trial": "round"}
KEYS |= {"columns": {"won": "payoff > 10", "lost": "not won", "won_before": "lag(won)"}}


@pytest.mark.parametrize(
    ("rule", "doubted"),
    [
        ("payoff > 10", True),
        ("choice != 'red'", True),
        ("lost", True),
        ("round > 1 and lag(abs(payoff)) > 10", False),
        ("round > 1 and won_before", False),
        ("not missing(payoff) and round > 5", False),
        ("payoff > -5 and age > 30", False),  # only whole individuals go
    ],
)
def test_selecting_trials_by_their_own_outcome_stops_a_fit(rule, doubted):
    found = [each.name for each in sl.check(sl.example_path(), **KEYS, fit_only=rule).serious]
    assert found == ["selected-by-outcome"] * doubted
