"""Forgetting at announced changes, on top of any learning rule."""

from sociallearn.models.rule import Numbers, State
from sociallearn.regression.parameters import Parameter


def parameter(column: str) -> Parameter:
    meaning = f"the share of what was learnt that is forgotten where {column} is 1"
    return Parameter(f"{column}_forgetting", ("logit",), meaning=meaning)


def equation(column: str) -> str:
    return f"where {column} is 1, the state first moves {parameter(column).name} of the way back"


def forget(state: State, start: State, share: Numbers) -> State:
    return {name: known + share * (start[name] - known) for name, known in state.items()}
