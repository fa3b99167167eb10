"""The farming game's constants and Table 1's agents, for the Mesa and NumPy simulators."""

import numpy as np
from scipy.special import expit, logit

CROPS = ("wheat", "potatoes", "corn", "rice")
GROUP_SIZE = 4
MEMBERS = 2 * GROUP_SIZE
BOXES = GROUP_SIZE - 1
TRIALS = 100
PHASE_LENGTH = 25
MIGRATE_EVERY = 5
EARLY = 5  # trials that count as just after a change or a migration
BEST = ((0, 1), (2, 3), (1, 0), (3, 2))  # by phase and region, among the shuffled crops
BEST_MEANS = (13, 15, 17, 19)
GAP = 3
HARD = (True, True, False, False)
HARD_SD, EASY_SD = 3.0, 1.5

TYPICAL = {
    "sensitivity": 0.13,
    "learning_rate": 0.72,
    "social_weight": 0.29,
    "conformity": 3.30,
    "experience_bias": 0.50,
    "demonstrator_weight": 0.21,
}
SD = {
    "sensitivity": 0.30,
    "learning_rate": 2.42,
    "social_weight": 0.76,
    "conformity": 0.50,
    "experience_bias": 0.33,
    "demonstrator_weight": 1.67,
}


def individual_values(typical: dict, sd: dict, draw_normal) -> dict:
    """Natural-scale parameters. `draw_normal()` gives a standard normal number, or an array."""
    values = {}
    for name in TYPICAL:
        effect = sd[name] * draw_normal()
        if name in ("sensitivity", "conformity"):
            values[name] = typical[name] * np.exp(effect)
        elif name == "experience_bias":
            values[name] = typical[name] + effect
        else:
            values[name] = expit(logit(typical[name]) + effect)
    return values
