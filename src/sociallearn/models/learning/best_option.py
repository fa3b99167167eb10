"""A Bayesian belief about which one option is best.

The learner supposes that every option pays an unknown base plus normal noise, and that one pays
`payoff_gap` more. With a flat prior the base integrates out: under each hypothesis its posterior
is normal, around the mean payoff less the gap times the share of trials spent on that option.

People also lean towards whatever paid well just now, more than such a belief warrants. `recency`
weighs that; fixed at 0, it leaves the purely Bayesian learner.
"""

import numpy as np

from sociallearn.compiler.functions import softmax
from sociallearn.models.rule import LearningRule, Numbers, Parameters, State
from sociallearn.regression.parameters import Parameter


class BestOption(LearningRule):
    name = "best-option"
    about = (
        "Individuals held a Bayesian belief about which option was best, and were also drawn to "
        "options that had recently paid well"
    )
    parameters = (
        Parameter(
            "sensitivity",
            ("log", "identity"),
            meaning="how strongly choices favour the option that seems best",
        ),
        Parameter(
            "payoff_gap",
            ("log",),
            unit="payoff",
            meaning="how much more the best option is believed to pay",
        ),
        Parameter(
            "payoff_noise", ("log",), unit="payoff", meaning="how noisy payoffs are believed to be"
        ),
        Parameter(
            "doubt", ("logit",), meaning="the share of belief that is given up on each trial"
        ),
        Parameter(
            "recency",
            ("identity", "log"),
            unit="payoff",
            power=-1,
            meaning="how strongly recent good payoffs attract",
        ),
        Parameter("recency_decay", ("logit",), meaning="how quickly those payoffs fade"),
    )
    equations = (
        "belief = softmax(A);  own[k] = softmax(sensitivity·belief + recency·R)[k]",
        "expected[k] = mean payoff so far + payoff_gap·([k chosen] − share of n trials on k)",
        "A[k] ← A[k] − (payoff − expected[k])² / (2·payoff_noise²·(1 + 1/n))",
        "A[k] ← log((1 − doubt)·softmax(A)[k] + doubt/K)",
        "R[k] ← (1 − recency_decay)·R[k] + [k chosen]·(payoff − mean payoff, this one included)",
    )
    attraction_unit, learns_payoffs = None, False  # attractions are log beliefs

    def start(self, attractions: Numbers, parameters: Parameters) -> State:
        nothing = np.zeros(len(attractions))
        return {"attractions": attractions, "sum": 0.0, "visits": nothing, "recent": nothing}

    def logits(self, state: State, parameters: Parameters) -> Numbers:
        belief = softmax(state["attractions"])
        return parameters["sensitivity"] * belief + parameters["recency"] * state["recent"]

    def learn(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        gap, doubt = parameters["payoff_gap"], parameters["doubt"]
        logs, total, visits = state["attractions"], state["sum"], state["visits"]
        recent = (1 - parameters["recency_decay"]) * state["recent"]
        for option, paid, counts in _observations(chosen, payoff):
            trials = visits.sum()
            # n times the prediction error, which stays finite when nothing is known yet.
            error = trials * (paid - gap * option) - (total - gap * visits)
            spread = 2 * parameters["payoff_noise"] ** 2 * (trials + 1e-12) * (trials + 1)
            logs = logs - counts * error**2 / spread
            total, visits = total + counts * paid, visits + option
            recent = recent + option * (paid - total / (trials + 1))
        belief = (1 - doubt) * softmax(logs) + doubt / len(logs)
        return {
            "attractions": np.log(belief + 1e-300),
            "sum": total,
            "visits": visits,
            "recent": recent,
        }


def _observations(chosen: Numbers, payoff: Numbers) -> list[tuple[Numbers, Numbers, Numbers]]:
    """Each payoff by itself: a mark on its option, its size, and whether it was shown."""
    if not np.ndim(payoff):
        return [(chosen, payoff, 1)]
    return [(mark * chosen, payoff[k], chosen[k]) for k, mark in enumerate(np.eye(len(chosen)))]
