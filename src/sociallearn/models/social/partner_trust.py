"""A weight for each partner, learnt from their payoffs or from their agreement with oneself."""

import numpy as np

from sociallearn.data.choices import PAYOFF, WHO
from sociallearn.models.rule import SOCIAL_WEIGHT, Numbers, Parameters, SocialRule, State
from sociallearn.models.seen import Demonstration, Seen
from sociallearn.regression.parameters import Parameter


class PartnerTrust(SocialRule):
    name, share = "partner-trust", "trust_weight"
    about = "Individuals could copy a partner, favouring those whose payoffs had been high"
    parameters = (
        SOCIAL_WEIGHT,
        Parameter(
            "trust_rate", ("logit",), meaning="how far one payoff moves the trust in a partner"
        ),
        Parameter(
            "trust_bias",
            unit="payoff",
            power=-1,
            meaning="how strongly trusted partners are preferred",
        ),
    )
    needs = (PAYOFF, WHO)
    equations = (
        "for each payoff seen, T[partner] ← T[partner] + trust_rate·(payoff − T[partner]), from 0",
        "partner-trust[k] ∝ Σ over the d who chose k of exp(trust_bias·T[d])",
    )

    def start(self, seen: Seen, parameters: Parameters) -> State:
        return {"trust": np.zeros(seen.partners)}

    def observe(self, state: State, seen: Seen, parameters: Parameters) -> State:
        def step(trust: Numbers, other: Demonstration) -> Numbers:
            return _moved(trust, other, other.payoff, other.has_payoff * parameters["trust_rate"])

        return {"trust": seen.in_order(step, state["trust"])}

    def probabilities(self, state: State, seen: Seen, parameters: Parameters) -> Numbers:
        return seen.copy_one(lambda other: parameters["trust_bias"] * (state["trust"] @ other.who))


class PartnerAgreement(SocialRule):
    name, share = "partner-agreement", "agreement_weight"
    about = "Individuals could copy a partner, favouring those who had chosen as they did"
    parameters = (
        SOCIAL_WEIGHT,
        Parameter(
            "agreement_rate",
            ("logit",),
            meaning="how far one trial moves the record of a partner's agreement",
        ),
        Parameter(
            "agreement_bias", meaning="how strongly partners who tend to agree are preferred"
        ),
    )
    needs = (WHO,)
    equations = (
        "after choosing, G[partner] moves by agreement_rate towards 1 if they chose the same, else "
        "0",
        "partner-agreement[k] ∝ Σ over the d who chose k of exp(agreement_bias·G[d]); G starts at "
        "1/K",
    )

    def start(self, seen: Seen, parameters: Parameters) -> State:
        return {"agreement": np.full(seen.partners, 1 / seen.options)}

    def probabilities(self, state: State, seen: Seen, parameters: Parameters) -> Numbers:
        return seen.copy_one(
            lambda other: parameters["agreement_bias"] * (state["agreement"] @ other.who)
        )

    def learn(
        self, state: State, seen: Seen, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        def step(agreement: Numbers, other: Demonstration) -> Numbers:
            return _moved(agreement, other, chosen @ other.chosen, parameters["agreement_rate"])

        return {"agreement": seen.in_order(step, state["agreement"])}


def _moved(weights: Numbers, other: Demonstration, target: Numbers, rate: Numbers) -> Numbers:
    return weights + other.who * (rate * (target - weights @ other.who))
