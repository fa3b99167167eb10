"""The [model] table: which rules a model combines, and so which parameters it has."""

from typing import Self

from pydantic import Field, model_validator

from sociallearn.data.spec import NAMED_SOCIAL_RULES
from sociallearn.models.learning import find_rule, forgetting
from sociallearn.models.learning.rule import LearningRule
from sociallearn.models.learning.stickiness import Stickiness
from sociallearn.models.social import conformity, demonstrators, value_shaping
from sociallearn.regression.parameters import Parameter
from sociallearn.support.settings import Settings


class Rules(Settings):
    learning: str = "decay"
    stickiness: bool = False
    forget_at: tuple[str, ...] = ()
    first_payoff_updates_all: bool = False
    initial_attractions: float | tuple[str, ...] | dict[str, str] = 0.0
    social: tuple[str, ...] = ("conformity",)  # any other name is a demonstrator's attribute
    option_cues: tuple[str, ...] = ()
    count_offset: float = Field(default=0.0, ge=0)
    social_from_trial: int = Field(default=1, ge=1)
    lapse: float = Field(default=0.0, ge=0, lt=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [parameter.name for parameter in self.parameters]
        faults = {
            f"first_payoff_updates_all does not apply to the {self.learning} rule.": (
                self.first_payoff_updates_all and not self.learners[0].can_update_all
            ),
            'option_cues need "conformity" in social, or "cues" to use them without the counts.': (
                self.option_cues and not self.by_option
            ),
            'social = ["cues"] needs option_cues, and goes instead of "conformity".': (
                "cues" in self.social and (self.by_count or not self.option_cues)
            ),
            'count_offset needs "conformity" in social.': self.count_offset and not self.by_count,
            f"a parameter appears twice among {', '.join(names)}.": len(set(names)) < len(names),
        }
        for fault, found in faults.items():
            if found:
                raise ValueError(fault)
        return self

    @property
    def learners(self) -> list[LearningRule]:
        """The learning rule, then whatever adds to its logits."""
        return [find_rule(self.learning), *[Stickiness()] * self.stickiness]

    @property
    def columns(self) -> list[str]:
        initial = self.initial_attractions
        named = initial.values() if isinstance(initial, dict) else initial
        return [*self.forget_at, *(() if isinstance(named, float) else named)]

    @property
    def by_count(self) -> bool:
        return "conformity" in self.social

    @property
    def by_option(self) -> bool:
        return self.by_count or "cues" in self.social

    @property
    def attributes(self) -> tuple[str, ...]:
        return tuple(name for name in self.social if name not in NAMED_SOCIAL_RULES)

    @property
    def copies(self) -> bool:
        return self.by_option or bool(self.attributes)

    @property
    def shapes_values(self) -> bool:
        return "value-shaping" in self.social

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (
            *[Parameter("social_weight", ("logit",))] * self.copies,
            *[demonstrators.DEMONSTRATOR_WEIGHT] * (self.by_option and bool(self.attributes)),
            *conformity.biases(self.by_count, self.option_cues),
            *map(demonstrators.attribute_bias, self.attributes),
            *[value_shaping.parameter(self.learners[0].attraction_unit)] * self.shapes_values,
            *(parameter for learner in self.learners for parameter in learner.parameters),
            *map(forgetting.parameter, self.forget_at),
        )

    @property
    def equations(self) -> list[str]:
        lines = self._choice_equations()
        lines += [value_shaping.EQUATION] * self.shapes_values
        lines += [line for learner in self.learners for line in learner.equations]
        lines += map(forgetting.equation, self.forget_at)
        lines.append(f"A starts at {self.initial_attractions}")
        lines += ["the first payoff moves every option"] * self.first_payoff_updates_all
        if self.social_from_trial > 1:
            lines.append(f"others are ignored before one's trial {self.social_from_trial}")
        return lines

    def _choice_equations(self) -> list[str]:
        social = "frequency[k]" if self.by_option else "demonstrator[k]"
        if self.by_option and self.attributes:
            social = "(1 − demonstrator_weight)·frequency[k] + demonstrator_weight·demonstrator[k]"
        lines = ["P[k] = own[k]"]
        if self.copies:
            unseen = (
                "on a first trial with nobody seen" if self.count_offset else "if nobody was seen"
            )
            lines = [
                f"P[k] = (1 − social_weight)·own[k] + social_weight·social[k], or own[k] {unseen}",
                f"social[k] = {social}",
            ]
        if self.by_option:
            lines.append(conformity.equation(self.by_count, self.count_offset, self.option_cues))
        if self.attributes:
            lines.append(demonstrators.equation(self.attributes))
        return lines + [f"P[k] ← {1 - self.lapse:g}·P[k] + {self.lapse:g}/K"] * bool(self.lapse)
