"""Others' choices change one's attractions, and so outlast the trial on which they were seen."""

from sociallearn.models.learning.rule import Numbers, Parameters, State
from sociallearn.regression.parameters import Parameter

EQUATION = "before choosing, A[k] ← A[k] + shaping·(n[k] − mean of n)"


def parameter(attraction_unit: str | None) -> Parameter:
    return Parameter("shaping", ("identity", "log"), unit=attraction_unit)


def shape(state: State, counts: Numbers, parameters: Parameters) -> State:
    lead = counts - counts.sum() / len(counts)
    return state | {"attractions": state["attractions"] + parameters["shaping"] * lead}
