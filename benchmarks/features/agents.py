"""Simulating agents, replaying studies, and the studies that are built on those."""

from functools import cache, partial

import numpy as np

import sociallearn as sl
from benchmarks.features.feature import Work
from sociallearn.rules import SOCIAL_WEIGHT, Parameter, SocialRule, register

TYPICAL = {"social_weight": 0.3, "conformity": 2, "sensitivity": 0.1, "learning_rate": 0.4}
AGENTS = {"typical": TYPICAL, "sd": dict.fromkeys(TYPICAL, 0.5)}
FARMING, REVERSAL = sl.designs.farming(), sl.designs.reversal(50, 50, group_size=4)
CCM = sl.CCM(nonsocial_rate=0.05, social_rate=0.02)
SHORT = {"draws": 40, "chains": 1, "progress": False}
FEW = {"replicates": 2, "workers": 1, **SHORT}
FEWER = 10  # times as few individuals, where the work is mostly the sampler's


@register
class Trust(SocialRule):
    """The rule of docs/rules.md."""

    name, needs = "my-trust", ("payoff", "who")
    parameters = (SOCIAL_WEIGHT, Parameter("trust_rate", ("logit",)), Parameter("trust_bias"))

    def start(self, seen, parameters):
        return {"trust": np.zeros(seen.partners)}

    def observe(self, state, seen, parameters):
        def update(trust, other):
            return trust + other.who * (parameters["trust_rate"] * (other.payoff - trust))

        return {"trust": seen.in_order(update, state["trust"])}

    def probabilities(self, state, seen, parameters):
        return seen.copy_one(lambda other: parameters["trust_bias"] * (state["trust"] @ other.who))


OWN_RULE = {
    "model": {"social": ["my-trust"]},
    "typical": {x: TYPICAL[x] for x in TYPICAL if x != "conformity"}
    | {"trust_rate": 0.4, "trust_bias": 0.6},
}
LAGGED = AGENTS | {
    "formulas": {"social_weight": "1 + lag(payoff) + (1 | individual)"},
    "effects": {"social_weight.lag(payoff)": -0.05},
}


def sessions_for(design, individuals):
    """As many as give 100 trials to that many individuals, and at least two for each condition."""
    conditions = len(design.variants)
    wanted = round(individuals * 100 * conditions / design.size(conditions)[1])
    return max(wanted, 2 * conditions)


@cache
def data_of(individuals):
    return sl.read(sl.simulate(FARMING, AGENTS, sessions_for(FARMING, individuals), seed=1))


@cache
def fit_of(individuals):
    return sl.EWA().fit(data_of(individuals), strangers=False, **SHORT)


def saved_fit(folder, individuals):
    if not (path := folder / f"fit-{individuals}").exists():
        fit_of(individuals).save(path)
    return path


def out(folder, name):
    return "--out", folder / name, "--overwrite"


def simulating(design, agents, folder, individuals):
    return Work(partial(sl.simulate, design, agents, sessions_for(design, individuals), seed=1))


def simulating_to(ending, folder, individuals):
    work, sessions = simulating(FARMING, None, folder, individuals), individuals // 8
    file = out(folder, f"simulated.{ending}")
    return work._replace(command=["simulate", "farming", "--sessions", sessions, *file])


def from_priors(folder, individuals):
    return simulating(FARMING, sl.EWA.from_study(None, "gp"), folder, individuals)


def from_a_fit(folder, individuals):
    return simulating(FARMING, fit_of(24), folder, individuals)


def replaying(agents, folder, individuals):
    return Work(partial(sl.simulate, sl.replay(data_of(individuals)), agents, seed=1))


def replaying_races(folder, individuals):
    table = sl.simulate(REVERSAL, CCM, sessions_for(REVERSAL, individuals), seed=1)
    return Work(partial(sl.simulate, sl.replay(sl.read(table)), CCM, seed=1))


def curves(folder, individuals):
    return Work(partial(CCM.curves, REVERSAL, individuals * 25, seed=1))


def sweep(folder, individuals):
    vary = {"social_rate": [0, 0.01, 0.02], "group_size": [2, 4, 8]}
    return Work(partial(CCM.sweep, REVERSAL, vary, individuals // 4, seed=1))


def checks(folder, individuals, **keywords):
    return Work(partial(sl.predictive_checks, fit_of(individuals), studies=20, **keywords))


def prior_checks(folder, individuals):
    return Work(partial(sl.prior_checks, sl.EWA(), data_of(individuals), studies=20))


def what_if(folder, individuals):
    others = {"pairs": FARMING.replace(group_size=2)}
    return Work(partial(sl.what_if, AGENTS, others, FARMING, sessions=individuals // 8, studies=20))


def power_of_behaviour(folder, individuals):
    keys = {"test": "share_correct[phase == 2] > 0.25", "sessions": individuals // 8}
    options = [word for key, value in keys.items() for word in (f"--{key}", value)]
    return Work(
        partial(sl.power, FARMING, **keys, replicates=20, workers=1, progress=False),
        ["power", "farming", *options, "--replicates", 20, *out(folder, "behaviour")],
    )


def power(folder, individuals):
    sessions = sessions_for(FARMING, individuals // FEWER)
    options = "--test", "conformity > 1", "--sessions", sessions, "--replicates", 2, "--draws", 40
    return Work(
        partial(sl.power, FARMING, test="conformity > 1", sessions=sessions, **FEW),
        ["power", "farming", *options, *out(folder, "power")],
        status=(0, 3),
    )


def recovering(recover, folder, individuals):
    sessions = sessions_for(FARMING, individuals // FEWER)
    return Work(partial(recover, FARMING, sessions=sessions, **FEW))


def validate(folder, individuals):
    fit = saved_fit(folder, individuals // FEWER)
    return Work(
        partial(sl.validate, fit, replicates=5, progress=False),
        ["validate", fit, "--replicates", 5, *out(folder, "validation")],
        status=(0, 3),
    )


FEATURES = {
    **{f"simulate {x}": partial(simulating, sl.designs.load(x), AGENTS) for x in sl.designs.NAMES},
    "simulate live choices": partial(simulating, FARMING.replace(timing="live"), AGENTS),
    "simulate the CCM": partial(simulating, REVERSAL, CCM),
    "simulate a rule of one's own": partial(
        simulating, FARMING.replace(shows=["payoff", "who"]), OWN_RULE
    ),
    "simulate with lag(payoff)": partial(simulating, FARMING, LAGGED),
    "simulate from priors": from_priors,
    "simulate from a fit": from_a_fit,
    "simulate, by command to CSV": partial(simulating_to, "csv"),
    "simulate, by command to Parquet": partial(simulating_to, "parquet"),
    "replay": partial(replaying, AGENTS),
    "replay with lag(payoff)": partial(replaying, LAGGED),
    "replay by the CCM": replaying_races,
    "CCM curves, 25 runs an individual": curves,
    "CCM sweep of 9 cells": sweep,
    "predictive checks, 20 studies": checks,
    "predictive checks by phase, 20 replays": partial(checks, by="phase"),
    "prior checks, 20 studies": prior_checks,
    "what_if, 20 studies of 2 designs": what_if,
    "power of a test of behaviour, 20 replicates": power_of_behaviour,
    "power, 2 short fits of a tenth the size": power,
    "recover, 2 short fits of a tenth the size": partial(recovering, sl.recover),
    "recover_models, 4 short fits of a tenth the size": partial(
        recovering, partial(sl.recover_models, agents={"social": None})
    ),
    "validate, 5 replicates of a tenth the size": validate,
}
