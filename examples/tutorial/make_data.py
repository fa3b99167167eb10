"""Simulate the tutorial's data: python examples/tutorial/make_data.py > lab.csv

Twelve rooms of five people choose among three decks for 50 rounds, and see what the other four
chose in the round before. The best deck pays 14 points on average and the others 10 (SD 3); it
changes after round 25. People follow EWA with the decay rule and conformity.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

ROOMS, PEOPLE, ROUNDS = 12, 5, 50
DECKS = np.array(["blue", "green", "red"])
LEARNING_RATE, SENSITIVITY, SOCIAL_WEIGHT, CONFORMITY = 0.3, 0.2, 0.35, 2.0
AGE_EFFECT = -0.04  # on the logit of the social weight, for each year above 40
SD = 0.3  # between people, on the link scale of each parameter


def play(room, rng):
    age = rng.integers(18, 63, PEOPLE)
    own = rng.normal(0, SD, (4, PEOPLE, 1))
    learning_rate = expit(logit(LEARNING_RATE) + own[0])
    sensitivity = SENSITIVITY * np.exp(own[1])
    social_weight = expit(logit(SOCIAL_WEIGHT) + AGE_EFFECT * (age[:, None] - 40) + own[2])
    conformity = CONFORMITY * np.exp(own[3])
    best = np.repeat(rng.permutation(len(DECKS))[:2], ROUNDS // 2)
    attraction, chosen = np.zeros((2, PEOPLE, len(DECKS)))
    for trial in range(ROUNDS):
        chance = softmax(sensitivity * attraction, axis=1)
        if trial:
            pull = (chosen.sum(axis=0) - chosen) ** conformity
            chance += social_weight * (pull / pull.sum(axis=1, keepdims=True) - chance)
        chosen = rng.multinomial(1, chance)
        choice = chosen.argmax(axis=1)
        payoff = rng.normal(np.where(choice == best[trial], 14, 10), 3).round().clip(0).astype(int)
        attraction += learning_rate * (chosen * payoff[:, None] - attraction)
        for seat in range(PEOPLE):
            person = f"p{room * PEOPLE + seat + 1:02}"
            yield person, f"r{room + 1:02}", trial + 1, DECKS[choice[seat]], payoff[seat], age[seat]


def simulate():
    rng = np.random.default_rng(1)
    rows = [row for room in range(ROOMS) for row in play(room, rng)]
    return pd.DataFrame(rows, columns=["person", "room", "round", "choice", "payoff", "age"])


if __name__ == "__main__":
    simulate().to_csv(sys.stdout, index=False, lineterminator="\n")
