"""The [model] table: which rules a model combines, and so which parameters it has."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, StrictBool, model_validator

from sociallearn.data.choices import MISSED, PAYOFF, Choices
from sociallearn.data.spec import Labels
from sociallearn.models import registry
from sociallearn.models.family import Family, Table
from sociallearn.models.learning import by_option, forgetting
from sociallearn.models.learning.option_biases import OptionBiases
from sociallearn.models.learning.stickiness import Stickiness
from sociallearn.models.rule import SOCIAL_WEIGHT, LearningRule, Rule, SocialRule
from sociallearn.models.social.demonstrators import Demonstrators
from sociallearn.regression.parameters import Parameter
from sociallearn.support.arrays import Bools, Floats
from sociallearn.support.citations import cited
from sociallearn.support.errors import InputError, unknown

# Each is a key of [model] too, where `true` or a formula makes it a parameter.
LAPSE = Parameter("lapse", ("logit",), centre=-3.0, meaning="the chance of choosing at random")
INITIAL_ATTRACTIONS = Parameter(
    "initial_attractions",
    unit="attraction",
    meaning="what every option is thought to be worth at first",
)


class Rules(Family):
    table = "model"

    learning: str = "decay"
    stickiness: bool = False
    forget_at: tuple[str, ...] = ()
    first_payoff_updates_all: bool = False
    initial_attractions: StrictBool | float | tuple[str, ...] | dict[str, str] = 0.0
    social: tuple[str, ...] = ("conformity",)  # a name that is no rule's is an attribute
    option_cues: tuple[str, ...] = ()
    count_offset: float = Field(default=0.0, ge=0)
    social_from_trial: int = Field(default=1, ge=1)
    best_by: str | None = None
    lapse: StrictBool | Annotated[float, Field(ge=0, lt=1)] = 0.0  # True makes it a parameter
    option_biases: StrictBool | Labels = (
        False  # True: every option but the first, once they are known
    )
    free_initial: Labels = ()
    free_payoffs: Labels = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        names, columns = [parameter.name for parameter in self.parameters], self.columns
        for name in (name for name in names if names.count(name) > 1 or name in columns):
            raise ValueError(f"{name} is the name of two parameters or columns. Rename one.")
        if self.first_payoff_updates_all and not self.learners[0].can_update_all:
            raise ValueError(
                f"first_payoff_updates_all does not apply to the {self.learning} rule."
            )
        used = {key for rule in self.every for key in rule.settings}
        for key in set(self.model_dump(exclude_defaults=True)) - used:
            if users := [
                name for name, each in registry.social_rules().items() if key in each.settings
            ]:
                raise ValueError(f"{key} needs {' or '.join(map(repr, users))} in social.")
        return self

    @classmethod
    def separated(cls, table: Table, formulas: Table) -> tuple[Table, Table]:
        """A formula for a switch turns it on, whichever of the two tables it is given in."""
        switches = ("stickiness", LAPSE.name, INITIAL_ATTRACTIONS.name)
        for name in switches:
            given = table.get(name, False)
            if isinstance(given, str) or (name == "stickiness" and not isinstance(given, bool)):
                table[name], formulas[name] = True, given
        if unset := [name for name in switches if name in formulas and name not in table]:
            taken = [each.name for each in cls.parse(table).parameters]  # by a user's own rule
            table |= {name: True for name in unset if name not in taken}
        return table, formulas

    def has_parameter(self, name: str) -> bool:
        is_bias = self.option_biases is True and name.startswith("bias_")
        return is_bias or super().has_parameter(name)

    def meeting(self, options: Sequence[str], sees_others: bool) -> Table:
        keys: Table = {} if sees_others or "social" in self.model_fields_set else {"social": []}
        return keys | ({"option_biases": list(options[1:])} if self.option_biases is True else {})

    def meeting_data(self, data: Choices) -> Table:
        attributes = data.demonstrations.attributes if data.demonstrations else {}
        biasing = (rule.needs for rule in self.social_rules if isinstance(rule, Demonstrators))
        for name in (name for needs in biasing for name in needs if name not in attributes):
            if data.counts is not None:
                valid = [*registry.social_rules(), *attributes]
                raise InputError(
                    f"{unknown('social rule or attribute', name, valid, 'social')} A "
                    "demonstrator's attribute must be listed in `attributes`. "
                    + registry.loading_advice()
                )
        if PAYOFF in self.social and np.isnan(attributes.get(PAYOFF, 0)).any():
            raise InputError(
                'social = ["payoff"] needs every demonstrator\'s payoff, but some are blank. Set '
                "unseen_attribute, or use a rule that passes over them."
            )
        return self.meeting(data.options, data.counts is not None)

    def asocial(self, option_biases: bool) -> Table:
        social = {
            "social_from_trial",
            *(key for rule in self.social_rules for key in rule.settings),
        }
        kept = self.model_dump(mode="json", exclude_unset=True, exclude=social)
        return kept | {"social": []} | ({"option_biases": True} if option_biases else {})

    def rows_reading(self, column: str, values: Floats, data: Choices) -> Bools:
        if column in self.forget_at and not np.isin(values, (0, 1)).all():
            raise InputError(f"forget_at: {column} must be 1 on the trial after a change, else 0.")
        is_declared = any(column in rule.columns for rule in self.every)
        return data.choice != MISSED if is_declared else data.starts

    @property
    def needs(self) -> list[str]:
        return registry.attributes_needed(self.social)

    @property
    def social_parameters(self) -> list[str]:
        alone = self.parse(self.asocial(option_biases=False))
        return [each.name for each in self.parameters if not alone.has_parameter(each.name)]

    @property
    def learners(self) -> list[LearningRule]:
        """The learning rule, then whatever adds to its logits."""
        biased = () if isinstance(self.option_biases, bool) else self.option_biases
        extras = [*[Stickiness()] * self.stickiness, *[OptionBiases(biased)] * bool(biased)]
        return [registry.learning_rule(self.learning)(), *extras]

    @property
    def social_rules(self) -> list[SocialRule]:
        """In the order in which they run. Attributes follow the rules that copy by option."""
        known = {
            name: each for name, each in registry.social_rules().items() if name in self.social
        }
        rules = [
            each(**{key: getattr(self, key) for key in each.settings}) for each in known.values()
        ]
        if attributes := [name for name in self.social if name not in known]:
            rules.insert(
                sum("option_cues" in each.settings for each in rules), Demonstrators(attributes)
            )
        return rules

    @property
    def every(self) -> list[Rule]:
        return [*self.social_rules, *self.learners]

    @property
    def users_rules(self) -> list[type[Rule]]:
        return [type(rule) for rule in self.every if not registry.is_built_in(rule)]

    @property
    def initial_columns(self) -> list[str]:
        initial = self.initial_attractions
        named = initial.values() if isinstance(initial, dict) else initial
        return [] if isinstance(named, bool | float) else list(named)

    @property
    def cues(self) -> list[str]:
        return list(dict.fromkeys([*self.option_cues, *filter(None, [self.best_by])]))

    @property
    def columns(self) -> list[str]:
        """Those of one's own row that the step reads."""
        declared = (name for rule in self.every for name in rule.columns)
        return list(dict.fromkeys([*self.forget_at, *self.initial_columns, *declared]))

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """Rules that list the very same parameter share it."""
        stated = [each for rule in self.every for each in rule.parameters]
        stated += [
            *map(forgetting.parameter, self.forget_at),
            *[INITIAL_ATTRACTIONS] * (self.initial_attractions is True),
            *by_option.parameters_for(by_option.INITIAL, self.free_initial),
            *by_option.parameters_for(by_option.WORTH, self.free_payoffs),
            *[LAPSE] * (self.lapse is True),
        ]
        shares = [rule.share_parameter for rule in self.social_rules if rule.copies][1:]
        first = [SOCIAL_WEIGHT] * (SOCIAL_WEIGHT in stated)
        unit = self.learners[0].attraction_unit
        return tuple(
            replace(each, unit=unit) if each.unit == "attraction" else each
            for each in dict.fromkeys([*first, *shares, *stated])
        )

    @property
    def equations(self) -> list[str]:
        lines = self._choice_equations() + [line for rule in self.every for line in rule.equations]
        lines += map(forgetting.equation, self.forget_at)
        initial = (
            "initial_attractions" if self.initial_attractions is True else self.initial_attractions
        )
        lines.append(
            f"A starts at {initial or 0.0}"
            + ", plus initial_k for option k" * bool(self.free_initial)
        )
        lines += ["one's own payoff from option k is multiplied by payoff_k"] * bool(
            self.free_payoffs
        )
        lines += ["the first payoff moves every option"] * self.first_payoff_updates_all
        if self.social_from_trial > 1:
            lines.append(f"others are ignored before one's trial {self.social_from_trial}")
        return lines

    @property
    def account(self) -> list[str]:
        """The model in sentences, for the methods of a paper."""
        sentences = [*map(_about, self.learners), *self._start_and_additions()]
        sentences += map(_about, self.social_rules)
        if any(rule.copies for rule in self.social_rules):
            sentences.append("Choices mixed copying with one's own probabilities.")
        if not self.social_rules:
            sentences.append("The model had no social learning.")
        if self.social_from_trial > 1:
            sentences.append(f"Others were ignored before trial {self.social_from_trial}.")
        if self.lapse:
            share = "An estimated share" if self.lapse is True else f"A share of {self.lapse:g}"
            sentences.append(f"{share} of choices was random.")
        return sentences

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for rule in self.every for source in rule.sources))

    def _start_and_additions(self) -> Iterator[str]:
        initial = self.initial_attractions
        start = ", ".join(self.initial_columns) or ("an estimate" if initial is True else initial)
        extra = f", plus an estimate for {', '.join(self.free_initial)}" * bool(self.free_initial)
        if start or extra or registry.is_built_in(self.learners[0]):  # a user's may start anywhere
            yield f"Attractions started at {start or 0}{extra}."
        if self.first_payoff_updates_all:
            yield "The first payoff moved every option's attraction."
        if self.free_payoffs:
            yield f"The worth of payoffs from {', '.join(self.free_payoffs)} was estimated."
        if self.forget_at:
            yield f"Learning was partly forgotten where {' or '.join(self.forget_at)} was 1."
        yield "A softmax turned what had been learnt into one's own choice probabilities."

    def _choice_equations(self) -> list[str]:
        lines, copying = ["P[k] = own[k]"], [rule for rule in self.social_rules if rule.copies]
        if copying:
            lines = [
                "P[k] = (1 − social_weight)·own[k] + social_weight·social[k], or own[k] if there "
                "is nothing to copy",
                f"social[k] = {copying[0].name}[k]",
            ]
        for rule in copying[1:]:
            share = rule.share_parameter.name
            lines.append(f"social[k] ← (1 − {share})·social[k] + {share}·{rule.name}[k]")
        lapse = "lapse" if self.lapse is True else f"{self.lapse:g}"
        return lines + [f"P[k] ← (1 − {lapse})·P[k] + {lapse}/K"] * bool(self.lapse)


def _about(rule: Rule) -> str:
    own_words = vars(rule).get("about") or vars(type(rule)).get("about")  # not those of a parent
    described = "; ".join(vars(type(rule)).get("equations", ()))
    plain = f"We used a rule of our own, {rule.name}{': ' * bool(described)}{described}"
    return cited(own_words or plain, rule.sources)
