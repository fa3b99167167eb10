"""How often populations are reported as copying, with the strangers check and without it.

Each replicate is a simulated study, fitted with the default model. Without the check, copying
counts as reported if the social weight's whole interval is above 0.05, or, as a second reading, if
PSIS-LOO prefers the model to the asocial one by two standard errors.
"""

import argparse
import time

import pandas as pd

import sociallearn as sl

FITS = {"chains": 2, "draws": 250, "cores": 1, "progress": False}
NOTICEABLE = 0.05

FARMING = sl.designs.farming(), 6  # 48 people, with the options numbered afresh in each session
REVERSAL = sl.designs.reversal(acquisition=50, reversal=50, group_size=5, reliability=[0.8, 0.2]), 8
CERTAIN = sl.designs.reversal(acquisition=100, reversal=100, group_size=5), 12

IN_POINTS = {"sensitivity": 0.2, "learning_rate": 0.6}
IN_REWARDS = {"sensitivity": 3.0, "learning_rate": 0.3}
SDS = {"sensitivity": 0.3, "learning_rate": 0.7}


def copiers(learning):
    return {
        "typical": learning | {"social_weight": 0.25, "conformity": 1.5},
        "sd": SDS | {"social_weight": 0.6, "conformity": 0.5},
    }


def biased(learning, **biases):
    named = {f"bias_{option}": bias for option, bias in biases.items()}
    return {
        "model": {"social": [], "option_biases": list(biases)},
        "typical": learning | named,
        "sd": SDS | dict.fromkeys(named, 0.5),
    }


KALMAN = {
    "model": {"social": [], "learning": "kalman"},
    "typical": {
        "sensitivity": 4.0,
        "initial_variance": 0.3,
        "drift_variance": 0.1,
        "uncertainty_bonus": 4.0,
    },
    "sd": {"sensitivity": 0.3},
}
POPULATIONS = {
    "asocial CCM": (sl.CCM(nonsocial_rate=0.03, social_rate=0), *CERTAIN),
    "side bias": (biased(IN_REWARDS, B=1.0), *REVERSAL),
    "crop biases": (biased(IN_POINTS, potatoes=1.0, corn=0.0, rice=-0.5), *FARMING),
    "Kalman learner": (KALMAN, *CERTAIN),
    "copiers, farming": (copiers(IN_POINTS), *FARMING),
    "copiers, reversal": (copiers(IN_REWARDS), *REVERSAL),
}


def replicate(agents, design, sessions, seed):
    data = sl.read(sl.simulate(design, agents, sessions, seed=seed))
    fit = sl.EWA().fit(data, seed=seed, **FITS)
    alone = sl.EWA(social=[]).fit(data, seed=seed, **FITS | {"chains": 1})
    ranking = sl.compare({"social": fit, "alone": alone}, progress=False).set_index("model")
    weight = fit.summary().query("kind == 'typical' and parameter == 'social_weight'").iloc[0]
    return {
        "social weight": weight["mean"],
        "strangers'": fit.strangers.table["mean"][0],
        "by interval": weight.low > NOTICEABLE,
        "by LOO": ranking.difference["alone"] < -2 * ranking.difference_se["alone"],
        "by the lead alone": fit.strangers.warns and fit.strangers.passed,
        "check made": fit.strangers.made,
        # Where the check cannot be made, nothing warns the user.
        "with the check": fit.strangers.passed is not False,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=50)
    parser.add_argument("populations", nargs="*", default=list(POPULATIONS))
    options = parser.parse_args()
    for name in options.populations:
        began = time.process_time()
        seeds = range(101, 101 + options.replicates)
        means = pd.DataFrame(replicate(*POPULATIONS[name], seed) for seed in seeds).mean()
        figures = ", ".join(f"{key} {value:.3f}" for key, value in means.items())
        print(f"{name}: {figures} ({time.process_time() - began:.0f} s)", flush=True)
