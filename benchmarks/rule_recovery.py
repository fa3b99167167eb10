"""Does each learning rule, with stickiness, forgetting and value shaping, find its own parameters?

python -m benchmarks.rule_recovery

One study of 25 farming sessions a rule. A parameter passes if its true value is within 3.5
posterior SDs of the estimate, and that SD is under half of its prior's.
"""

import sociallearn as sl
from sociallearn.regression.parameters import LINKS

MODEL = {"stickiness": True, "forget_at": ["new_phase"], "social": ["conformity", "value-shaping"]}
SHARED = {
    "social_weight": 0.25,
    "conformity": 2,
    "shaping": 0.4,
    "stickiness": 0.8,
    "new_phase_forgetting": 0.7,
}
RULES = {
    "decay": {"sensitivity": 0.15, "learning_rate": 0.5},
    "delta": {"sensitivity": 0.15, "learning_rate": 0.5},
    "relative": {"sensitivity": 0.5, "learning_rate": 0.5, "reference_rate": 0.3},
    "kalman": {
        "sensitivity": 0.2,
        "initial_variance": 2,
        "drift_variance": 0.2,
        "uncertainty_bonus": 1.5,
    },
    "best-option": {
        "sensitivity": 2.5,
        "payoff_gap": 3,
        "payoff_noise": 2.5,
        "doubt": 0.1,
        "recency": 0.3,
        "recency_decay": 0.6,
    },
}


def main():
    missed = 0
    for rule, own in RULES.items():
        model, truth = MODEL | {"learning": rule}, SHARED | own
        table = sl.simulate("farming", {"model": model, "typical": truth}, 25, seed=1)
        fit = sl.EWA(**model, default="1").fit(sl.read(table), progress=False)
        print(f"{rule}: {'converged' if fit.converged else fit.verdict}")
        for index, quantity in enumerate(fit.bound.quantities):
            link, draws = (
                LINKS[fit.bound.parameters[quantity.parameter].link],
                fit.draws.pooled[:, index],
            )
            gap = (draws.mean() - link.forward(truth[quantity.parameter])) / draws.std()
            width = draws.std() / fit.bound.priors[index].scale
            missed += abs(gap) > 3.5 or width > 0.5 or not fit.converged
            print(
                f"  {quantity.parameter:22} true {truth[quantity.parameter]:5.2f}, found "
                f"{link.inverse(draws).mean():5.2f}, {gap:+.1f} SDs away, "
                f"SD {width:.2f} of the prior's"
            )
    print(f"{missed} parameters missed.")
    raise SystemExit(bool(missed))


if __name__ == "__main__":
    main()
