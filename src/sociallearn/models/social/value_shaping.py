"""Others' choices add to one's attractions, and so outlast the trial on which they were seen."""

from sociallearn.models.rule import Numbers, Parameters, SocialRule, State
from sociallearn.models.seen import Seen
from sociallearn.regression.parameters import Parameter


class ValueShaping(SocialRule):
    """What was added is kept only if the individual goes on to choose."""

    name = "value-shaping"
    about = "Each option's attraction changed lastingly with the number seen choosing it"
    parameters = (
        Parameter(
            "shaping",
            ("identity", "log"),
            unit="attraction",
            meaning="the lasting gain in an option's attraction from each choice seen",
        ),
    )
    equations = ("before choosing, A[k] ← A[k] + shaping·(n[k] − mean of n)",)

    def bias(self, state: State, seen: Seen, parameters: Parameters) -> State:
        lead = seen.counts - seen.counts.mean()
        return {"attractions": state["attractions"] + parameters["shaping"] * lead}

    def learn(
        self, state: State, seen: Seen, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        return self.bias(state, seen, parameters)
