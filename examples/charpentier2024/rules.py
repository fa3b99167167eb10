"""The learners of Charpentier et al. (2024), as rules of one's own. Option 1 is the orange
token."""

import numpy as np

from sociallearn.rules import (
    SOCIAL_WEIGHT,
    LearningRule,
    Parameter,
    SocialRule,
    logistic,
    maximum,
    minimum,
    register,
    where,
)


@register
class Experiential(LearningRule):
    """Learns which token is more likely to win, and remembers how much each last won."""

    name = "experiential"
    parameters = (Parameter("b_own", ("log",)), Parameter("a_own", ("logit",)), Parameter("g"))
    learns_payoffs = False

    def start(self, attractions, parameters):
        return {"attractions": np.full(2, 0.5), "magnitude": np.zeros(2)}

    def logits(self, state, parameters):
        return parameters["b_own"] * state["attractions"] + parameters["g"] * state["magnitude"]

    def quantities(self, state, chosen, payoff, parameters):
        return {"prediction_error": (payoff > 0) - state["attractions"] @ chosen}

    def learn(self, state, chosen, payoff, parameters):
        error = self.quantities(state, chosen, payoff, parameters)["prediction_error"]
        value = state["attractions"] @ chosen + parameters["a_own"] * error
        magnitude = state["magnitude"]
        return {
            "attractions": where(chosen, value, 1 - value),
            "magnitude": where(
                payoff > 0,
                where(chosen, payoff, magnitude / 2),
                where(chosen, magnitude / 2, magnitude),
            ),
        }


@register
class Observational(SocialRule):
    """Learns which box gives which token, and infers which token the partner was after."""

    name = "observational"
    parameters = (SOCIAL_WEIGHT, Parameter("b_obs", ("log",)), Parameter("a_obs", ("logit",)))
    columns = ("boxPartner", "tokPartner", "trialNbBl")

    def start(self, seen, parameters):
        return {"orange": np.full(2, 0.5), "surprise": 0.0}

    def observe(self, state, seen, parameters):
        opened = parameters["boxPartner"] == np.array([1, 2])
        orange = where(parameters["trialNbBl"] == 1, 0.5, state["orange"])
        surprise = (parameters["tokPartner"] == 1) - orange @ opened
        change = parameters["a_obs"] * surprise
        return {"orange": orange + where(opened, change, -change), "surprise": surprise}

    def probabilities(self, state, seen, parameters):
        opened = parameters["boxPartner"] == np.array([1, 2])
        lean = parameters["b_obs"] * (2 * (state["orange"] @ opened) - 1)
        return logistic(where(parameters["trialNbBl"] == 1, 0, lean) * np.array([-1, 1]))


@register
class Arbitration(SocialRule):
    """Relies more on whichever kind of learning has lately been less surprised.

    The authors' bias d is the logit of social_weight.
    """

    name = "arbitration"

    def start(self, seen, parameters):
        unseen = np.array([0.0, 1.0, 0.0])  # the latest, the smallest and the largest error
        return {"others' errors": unseen, "own errors": unseen, "points": 0.0, "last points": 0.0}

    def observe(self, state, seen, parameters):
        errors = noted(state["others' errors"], state["surprise"])
        # The points stay 0 if this trial is missed.
        return {"others' errors": errors, "last points": state["points"], "points": 0.0}

    def learn(self, state, seen, chosen, payoff, parameters):
        return {
            "own errors": noted(state["own errors"], state["prediction_error"]),
            "points": payoff,
        }

    def weight(self, state, seen, parameters):
        lean = (
            1
            - 2 * rescaled(state["others' errors"])
            + rescaled(state["own errors"])
            - state["last points"]
        )
        bias = np.log(parameters["social_weight"] / (1 - parameters["social_weight"]))
        return where(seen.position == 1, 0.5, logistic(lean + bias))


def noted(errors, error):
    _, smallest, largest = errors
    return np.stack([abs(error), minimum(smallest, abs(error)), maximum(largest, abs(error))])


def rescaled(errors):
    latest, smallest, largest = errors
    return where(largest > smallest, (latest - smallest) / (largest - smallest), 0.5)
