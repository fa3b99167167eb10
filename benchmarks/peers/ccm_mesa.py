"""The Conspecific Cue Model as a plain Mesa model, tick by tick, with Figure 3's settings."""

import mesa
import numpy as np

RATE, EXPLORATION, SCALE = 0.001, 0.05, 0.2
OPTIONS = (0, 1)


class Learner(mesa.Agent):
    def __init__(self, model):
        super().__init__(model)
        self.value = [0.0 for _ in OPTIONS]
        self.social = {}
        self.choice = None
        self.live = OPTIONS

    def start(self):
        self.choice, self.live = None, OPTIONS

    def strength(self, option):
        total = self.value[option]
        for other in self.model.occupants[option]:
            total += self.social[other]
        return total

    def tick(self):
        fired = []
        for option in self.live:
            u = max(self.strength(option), 0.0)
            if self.random.random() < EXPLORATION + (1 - EXPLORATION) * u / (u + SCALE):
                fired.append(option)
        if len(fired) == 1:
            self.choice = fired[0]
        elif fired:
            self.live = fired

    def learn(self):
        rewarded = self.choice == self.model.best
        error = (rewarded - self.strength(self.choice)) * (1.0 if rewarded else 0.5)
        self.value[self.choice] += RATE * error
        for other in self.model.occupants[self.choice]:
            if other is not self:
                self.social[other] += self.model.social_rate * error


class Group(mesa.Model):
    def __init__(self, size, social_rate, acquisition, seed):
        super().__init__(seed=seed)
        self.social_rate, self.acquisition = social_rate, acquisition
        self.share_correct = []
        Learner.create_agents(self, size)
        for agent in self.agents:
            agent.social = dict.fromkeys(self.agents, 0.0)

    def step(self):
        self.best = int(self.steps > self.acquisition)
        self.occupants = [[] for _ in OPTIONS]
        self.agents.do("start")
        waiting = list(self.agents)
        while waiting:
            for agent in waiting:
                agent.tick()
            for agent in waiting:
                if agent.choice is not None:
                    self.occupants[agent.choice].append(agent)
            waiting = [agent for agent in waiting if agent.choice is None]
        self.agents.do("learn")
        self.share_correct.append(len(self.occupants[self.best]) / len(self.agents))


def share_correct(runs, size, social_rate, acquisition, reversal, seed):
    """(runs, trials)"""
    curves = []
    for run in range(runs):
        group = Group(size, social_rate, acquisition, seed=seed * runs + run)
        for _ in range(acquisition + reversal):
            group.step()
        curves.append(group.share_correct)
    return np.array(curves)
