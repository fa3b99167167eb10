"""The models that the reproduction fits, beyond the named ones."""

import re
from typing import Any

import numpy as np
import pandas as pd

import sociallearn as sl
from sociallearn import EWA

MAIN = ("baseline", "contrasts", "monotonic", "gp")
RULES = ("decay", "delta", "relative", "kalman", "best-option")
SOCIAL = ("social_weight", "demonstrator_weight", "conformity", "experience_bias")
AFTER_MIGRATION = {"after_migration": 1, "after_change": 0}
AFTER_CHANGE = {"after_migration": 0, "after_change": 1}

# Figure S2: each subgroup's social weight in its first and its twentieth round in a region.
SUBGROUPS = {"drops": (0.8, 0.02), "steady": (0.4, 0.4)}
SUBGROUP_SESSIONS = 10

_VARYING = "1 + (1 | individual)"
_USUAL_PAYOFF = 15.0


def social_only(name: str) -> EWA:
    """The named monotonic or gp model, with individual learning constant over time."""
    tables = EWA.named(name).tables()
    constant = _VARYING if name == "monotonic" else "1"
    tables["formulas"] |= {"sensitivity": constant, "learning_rate": constant}
    return EWA.from_tables(tables)


def pooled(rule: str, social: str = "conformity") -> EWA:
    """One set of parameters for everyone. The paper's own rule is left as the paper has it."""
    extras: dict[str, Any] = {"stickiness": True, "forget_at": ["new_phase", "new_region"]}
    if rule in ("delta", "kalman"):
        # From 0, an untried crop would look hopeless, and forgetting would have two modes.
        extras["initial_attractions"] = _USUAL_PAYOFF
    model = EWA(learning=rule, social=[social], default="1", **({} if rule == "decay" else extras))
    if rule != "best-option":
        return model
    # Under default priors this rule has a second mode, which the named model's priors rule out.
    learner = EWA(learning=rule, social=[]).specification.model
    own = {f"{each.name}.Intercept" for each in learner.parameters}
    priors = {key: prior for key, prior in EWA.named(rule).tables()["priors"].items() if key in own}
    return EWA.from_tables(model.tables() | {"priors": priors})


def with_changes(model: EWA) -> EWA:
    """Let social weight and conformity shift after a phase change and after migration."""
    tables = model.tables()
    formulas = tables.setdefault("formulas", {})
    for name in ("social_weight", "conformity"):
        formula = formulas.get(name, formulas.get("default", _VARYING))
        present = re.findall(r"\w+", formula)
        formulas[name] = " + ".join([formula, *(x for x in AFTER_CHANGE if x not in present)])
    return EWA.from_tables(tables)


def subgroup_study(seed: int) -> pd.DataFrame:
    agents = {
        "formulas": {"default": "1", "social_weight": "1 + monotonic(experience)"},
        "typical": {"conformity": 3.3, "sensitivity": 0.13, "learning_rate": 0.72},
        "types": [
            {
                "name": name,
                "share": 1 / len(SUBGROUPS),
                "typical": {"social_weight": {"first": first, "last": last}},
            }
            for name, (first, last) in SUBGROUPS.items()
        ],
    }
    return sl.simulate(sl.designs.farming(), agents, SUBGROUP_SESSIONS, seed=seed)


def subgroup_model() -> EWA:
    return EWA(default="1", social_weight="1 + monotonic(experience) + (1 | individual)")


def subgroup_truth(kind: str, experience: pd.Series) -> pd.Series:
    """An agents file takes equal steps unless it states others."""
    return pd.Series(np.interp(experience, [1, 20], SUBGROUPS[kind]), experience.index)
