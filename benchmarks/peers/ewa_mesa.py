"""The farming game as a plain Mesa model: an object for each farmer, a model for each session."""

import math

import mesa
import numpy as np
import pandas as pd

from benchmarks.peers import ewa_farming as game

OPTIONS = range(len(game.CROPS))
COLUMNS = [
    *("session", "individual", "trial", "group", "choice", "payoff", "optimal", "experience"),
    *("phase", "phase_trial", "hard", "after_change", "after_migration"),
    *(
        f"{kind}{box + 1}"
        for box in range(game.BOXES)
        for kind in ("shown_choice", "shown_experience", "seen_choice", "seen_experience")
    ),
]


class Farmer(mesa.Agent):
    def __init__(self, model: "Farming", region: int, values: dict) -> None:
        super().__init__(model)
        self.region = region
        self.values = {name: float(value) for name, value in values.items()}
        self.experience = 1
        self.attractions = [0.0 for _ in OPTIONS]
        self.choice = None
        self.payoff = None
        self.boxes = []
        self.seen = []

    def look(self) -> None:
        """Open boxes. An experience is read only beside a choice box that was opened."""
        model = self.model
        self.boxes, self.seen = [], []
        if model.steps == 1:
            self.boxes = [None] * (4 * game.BOXES)
            return
        for other in model.groups[self.region]:
            if other is self:
                continue
            shown = game.CROPS[other.choice] if other.experience > 1 else None
            looked = self.random.random() < model.look_at_choice
            read = looked and self.random.random() < model.look_at_experience
            self.boxes += [shown, other.experience]
            self.boxes += [shown if looked else None, other.experience if read else None]
            if looked and shown:
                self.seen.append((other.choice, other.experience if read else 0))

    def plant(self) -> None:
        self.choice = self.random.choices(OPTIONS, self.probabilities())[0]
        self.payoff = self.model.harvest(self.region, self.choice)
        rate = self.values["learning_rate"]
        self.attractions = [(1 - rate) * attraction for attraction in self.attractions]
        self.attractions[self.choice] += rate * self.payoff

    def probabilities(self) -> list[float]:
        values = self.values
        own = _softmax([values["sensitivity"] * attraction for attraction in self.attractions])
        if not self.seen:
            return own
        counts, pulls = [0 for _ in OPTIONS], [0.0 for _ in OPTIONS]
        shares = _softmax([values["experience_bias"] * level for _, level in self.seen])
        for (choice, _), share in zip(self.seen, shares, strict=True):
            counts[choice] += 1
            pulls[choice] += share
        most = max(counts)
        powers = [(count / most) ** values["conformity"] for count in counts]
        total = sum(powers)
        sigma, kappa = values["social_weight"], values["demonstrator_weight"]
        return [
            (1 - sigma) * own[k] + sigma * ((1 - kappa) * powers[k] / total + kappa * pulls[k])
            for k in OPTIONS
        ]


class Farming(mesa.Model):
    def __init__(
        self,
        session: int,
        seed: int,
        typical: dict,
        sd: dict,
        look_at_choice: float,
        look_at_experience: float,
    ) -> None:
        super().__init__(seed=seed)
        self.session = session
        self.look_at_choice = look_at_choice
        self.look_at_experience = look_at_experience
        crops = self.random.sample(OPTIONS, len(OPTIONS))
        self.best = [[crops[place] for place in regions] for regions in game.BEST]
        self.best_mean = self.random.sample(game.BEST_MEANS, len(game.BEST))
        self.hard = self.random.sample(game.HARD, len(game.BEST))
        self.groups = [
            [
                Farmer(self, region, game.individual_values(typical, sd, self.random.gauss))
                for _ in range(game.GROUP_SIZE)
            ]
            for region in (0, 1)
        ]
        self.phase = 0
        self.rows = []  # plain tuples, which are quicker than a DataCollector

    def step(self) -> None:
        self.phase = (self.steps - 1) // game.PHASE_LENGTH
        self.agents.do("look")
        self.agents.do("plant")
        for farmer in self.agents:
            self.record(farmer)
            farmer.experience += 1
        if self.steps % game.MIGRATE_EVERY == 0:
            self.migrate(seat=(self.steps // game.MIGRATE_EVERY - 1) % game.GROUP_SIZE)

    def harvest(self, region: int, crop: int) -> int:
        mean = self.best_mean[self.phase] - game.GAP * (crop != self.best[self.phase][region])
        sd = game.HARD_SD if self.hard[self.phase] else game.EASY_SD
        while (payoff := round(self.random.gauss(mean, sd))) < 0:
            pass
        return payoff

    def migrate(self, seat: int) -> None:
        first, second = self.groups
        first[seat], second[seat] = second[seat], first[seat]
        for region, group in enumerate(self.groups):
            group[seat].region = region
            group[seat].experience = 1

    def record(self, farmer: Farmer) -> None:
        phase_trial = self.steps - self.phase * game.PHASE_LENGTH
        self.rows.append(
            (
                self.session + 1,
                self.session * game.MEMBERS + farmer.unique_id,
                self.steps,
                farmer.region + 1,
                game.CROPS[farmer.choice],
                farmer.payoff,
                game.CROPS[self.best[self.phase][farmer.region]],
                farmer.experience,
                self.phase + 1,
                phase_trial,
                self.hard[self.phase],
                phase_trial <= game.EARLY < self.steps,
                farmer.experience <= game.EARLY < self.steps,
                *farmer.boxes,
            )
        )


def simulate(
    sessions: int,
    seed: int,
    typical: dict,
    sd: dict,
    look_at_choice: float,
    look_at_experience: float,
) -> pd.DataFrame:
    rows = []
    for session, state in enumerate(np.random.SeedSequence(seed).generate_state(sessions)):
        model = Farming(session, int(state), typical, sd, look_at_choice, look_at_experience)
        for _ in range(game.TRIALS):
            model.step()
        rows += model.rows
    return pd.DataFrame(rows, columns=COLUMNS)


def _softmax(scores: list[float]) -> list[float]:
    top = max(scores)
    weights = [math.exp(score - top) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]
