"""EWA agents, and the step that suits what a task lets them see."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sociallearn.data.choices import PAYOFF, WHO
from sociallearn.designs.replay.rebuilding import Outcomes
from sociallearn.designs.schedule import FULL_FEEDBACK, NO_FEEDBACK, Schedule
from sociallearn.models.registry import social_rules
from sociallearn.models.rules import Rules
from sociallearn.models.schema import SMALL_PAYOFF, Schema
from sociallearn.models.trial import Trial, trial_for
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.ewa import EWATeam
from sociallearn.simulation.replay_ewa import replay_ewa
from sociallearn.simulation.replay_task import Rerun
from sociallearn.simulation.sights import EXPERIENCE, Sights, sights_of
from sociallearn.simulation.teams import Columns
from sociallearn.support.errors import InputError, blaming, unknown


@dataclass(frozen=True, eq=False)
class EWAAgents(Agents):
    source = "deffner2020"

    @property
    def rules(self) -> Rules:
        rules = self.types[0].specification.model
        assert isinstance(rules, Rules)
        return rules

    def team(self, schedule: Schedule, columns: Columns, rng: np.random.Generator) -> EWATeam:
        agents = self.starting_as_in(columns)
        sights = sights_of(schedule, self.fields(schedule))
        drawn = agents.drawn_for(schedule, columns, rng)
        sessions, trials, members = schedule.shape
        own = zip(agents.rules.columns, drawn.own_columns, strict=True)
        return EWATeam(
            agents.trial(schedule, sights),
            drawn.values.reshape(len(drawn.values), sessions, -1),
            {(f"column {name}", 0): values.reshape(sessions, -1) for name, values in own},
            sights,
            np.arange(trials + 1) * members,
            drawn.traits,
        )

    def replay(self, rerun: Rerun, rng: np.random.Generator) -> Outcomes:
        parameters, covariates, traits = self.drawn_on(rerun, rng)
        outcomes = replay_ewa(rerun, self.rules, parameters, covariates, self.payoff_scale, rng)
        return replace(outcomes, traits=traits)

    def starting_as_in(self, columns: Columns) -> Self:
        """With the initial attractions that a design gives to their seats, if it gives any."""
        named = {x.removeprefix("initial_"): x for x in columns if x.startswith("initial_")}
        if not named or self.rules.initial_attractions == named:
            return self
        if self.rules.initial_attractions or self.rules.free_initial:
            raise InputError("initial_attractions: both the design and the agents state them.")
        rules = self.rules.model_copy(update={"initial_attractions": named})
        types = [
            replace(each, specification=each.specification.model_copy(update={"model": rules}))
            for each in self.types
        ]
        return replace(self, types=types)

    def fields(self, schedule: Schedule) -> set[str]:
        """What this schedule shows of each choice that is seen."""
        return set() if schedule.counts_only else {EXPERIENCE, *schedule.shows}

    def trial(self, schedule: Schedule, sights: Sights) -> Trial:
        """The step, for what this schedule lets its players see."""
        rules, fields = self.rules, ("choice", *sorted(sights.fields))
        cues = [(name, *self.cues.get(name, (name, "mean"))) for name in rules.cues]
        for name in [*rules.needs, *(source for _, source, _ in cues)]:
            if name not in (*fields, PAYOFF, WHO, EXPERIENCE, *schedule.covariates):
                raise InputError(
                    f"{unknown('social rule', name, social_rules())} If these agents attend to "
                    f"{name}, give the design a covariate of that name, and list it in shows."
                )
        unseen = NO_FEEDBACK in schedule.feedback or schedule.hide_payoffs.any()
        if unseen and PAYOFF in [*rules.social, *(source for _, source, _ in cues)]:
            raise InputError(
                "These agents weigh every choice seen by its payoff, but the design hides some "
                'payoffs. Use a rule that passes over them, such as "others-payoffs".'
            )
        tells_apart = WHO in fields and WHO in rules.needs
        sizes = schedule.rewards if schedule.all_or_nothing else schedule.mean
        schema = Schema(
            schedule.options,
            fields,
            summed_cues=tuple(cues),
            partners=int(sights.fields[WHO].max(initial=0)) + 1 if tells_apart else 0,
            payoff_scale=self.payoff_scale,
            has_small_payoffs=bool(np.abs(sizes).mean() * abs(self.payoff_scale) <= SMALL_PAYOFF),
            limits_offer=schedule.offered is not None,
            shows_forgone=FULL_FEEDBACK in schedule.feedback,
            withholds_payoffs=NO_FEEDBACK in schedule.feedback,
            remedy='This design does not show that. Give it shows = ["{}"].',
        )
        if schedule.counts_only:  # the step sums single choices, but no rule may read them
            with blaming('This design has visible = "counts"'):
                trial_for(rules, replace(schema, fields=(), has_counts=True))
        return trial_for(rules, schema)
