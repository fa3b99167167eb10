"""What learning rules and social rules provide. Their gradients are derived from their steps."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from sociallearn.models.schema import Schema
from sociallearn.models.seen import Seen
from sociallearn.regression.parameters import Parameter

Numbers = Any  # a number, or an array with an entry for each option
State = dict[str, Numbers]
Parameters = Mapping[str, Numbers]  # also holds the columns that rules declare

LEARNING_RATE = Parameter(
    "learning_rate",
    ("logit",),
    meaning="how far one payoff moves what has been learnt, from 0 to 1",
)
SENSITIVITY = Parameter(
    "sensitivity",
    ("log", "identity"),
    unit="payoff",
    power=-1,
    meaning="how strongly choices favour the option that seems best",
)
SOCIAL_WEIGHT = Parameter(
    "social_weight",
    ("logit",),
    meaning="the chance of copying rather than relying on one's own experience",
)

ROUNDING = 1e-9  # how far below 0 a sound rule's probability may come out
OUT_OF_RANGE = (
    "A rule's weight must be between 0 and 1, and its probabilities must not be negative."
)


class Rule:
    name: str
    parameters: tuple[Parameter, ...] = ()
    equations: tuple[str, ...] = ()
    about: str = ""  # a sentence for the methods of a paper, in the past tense
    sources: tuple[str, ...] = ()  # full references, each starting "Authors (year)."
    columns: tuple[str, ...] = ()  # of one's own row; they are read as parameters are
    options: tuple[str, ...] = ()  # their labels, which are set before it runs
    settings: tuple[str, ...] = ()  # the keys of [model] that its constructor takes

    def objection(
        self, learner: "LearningRule", social: Sequence["SocialRule"], schema: Schema
    ) -> str:
        """Why it makes no sense with these other rules or on such trials, if it does not."""
        return ""


class LearningRule(Rule, ABC):
    """How one individual learns from its own payoffs.

    Attributes
    ----------
    name : str
        What `learning` calls it.
    parameters : tuple of Parameter
        Each can be given a formula.
    equations : tuple of str
        For the printed model.
    about : str
        A sentence in the past tense, for the methods paragraph. Social rules may have one too.
    sources : tuple of str
        The references that the paragraph cites for it, each starting "Authors (year)."
    columns : tuple of str
        Numeric columns of the data that it reads, as `parameters[name]`.
    can_update_all : bool
        Whether `learn` makes sense with several options marked in `chosen` at once.

    Examples
    --------
    >>> @register
    ... class Last(LearningRule):
    ...     name, parameters = "last-payoff", (SENSITIVITY,)
    ...
    ...     def learn(self, state, chosen, payoff, parameters):
    ...         return {"attractions": where(chosen, payoff, state["attractions"])}
    """

    attraction_unit: str | None = "payoff"
    learns_payoffs = True  # whether an attraction is an estimate of what its option pays
    can_update_all = False

    def start(self, attractions: Numbers, parameters: Parameters) -> State:
        """The state before any trial. It must hold "attractions", one for each option."""
        return {"attractions": attractions}

    def logits(self, state: State, parameters: Parameters) -> Numbers:
        """One's own choice is the softmax of these."""
        return parameters["sensitivity"] * state["attractions"]

    @abstractmethod
    def learn(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        """The state after a trial. `chosen` is 1 for the option chosen and 0 for the rest.

        Where the data show several options' payoffs, `chosen` marks them and `payoff` is an array.
        """

    def quantities(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        """Named values for `fit.trials()`, from the same arguments as `learn`."""
        if not self.learns_payoffs:
            return {}
        return {"prediction_error": (chosen * (payoff - state["attractions"])).sum()}


class SocialRule(Rule):
    """What others' choices do to one's own. A rule overrides only the methods that it needs.

    They run in the order below. All rules share one state, and a method that returns state need
    return only the entries that it changes.

    Attributes
    ----------
    name : str
        What `social` calls it.
    parameters : tuple of Parameter
        Each can be given a formula. A rule with `probabilities` lists SOCIAL_WEIGHT too.
    needs : tuple of str
        What it reads of each demonstration, beyond its choice: "payoff", "who", or any column.
    columns : tuple of str
        Numeric columns of one's own row that it reads, as `parameters[name]`.
    share : str
        Beside other rules with `probabilities`, the name of the parameter that gives this one's
        share of the copying. It is `<name>_weight` unless stated.

    Examples
    --------
    >>> @register
    ... class Unbiased(SocialRule):
    ...     name, parameters = "unbiased-copying", (SOCIAL_WEIGHT,)
    ...
    ...     def probabilities(self, state, seen, parameters):
    ...         return seen.counts
    """

    needs: tuple[str, ...] = ()
    share: str = ""

    def start(self, seen: Seen, parameters: Parameters) -> State:
        """Its own state before any trial. `seen.options` and `seen.partners` give arrays' sizes."""
        return {}

    def observe(self, state: State, seen: Seen, parameters: Parameters) -> State:
        """What is learnt from others before choosing. It lasts, even if the trial is missed."""
        return {}

    def bias(self, state: State, seen: Seen, parameters: Parameters) -> State:
        """A change of state that holds for this choice only."""
        return {}

    def logits(self, state: State, seen: Seen, parameters: Parameters) -> Numbers:
        """What is added to one's own logits. Their softmax is `state["own"]` from here on."""
        return 0.0

    def probabilities(self, state: State, seen: Seen, parameters: Parameters) -> Numbers:
        """The chance of copying each option, to be mixed with one's own probabilities.

        It need not sum to 1. On a trial where it is 0 for every option on offer, it is left out.
        """
        return None

    def weight(self, state: State, seen: Seen, parameters: Parameters) -> Numbers:
        """The chance of copying. `parameters["social_weight"]` is as earlier rules have left it."""
        return None

    def learn(
        self, state: State, seen: Seen, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        """What is learnt from one's own choice, just before the learning rule's turn.

        The state also holds the learning rule's quantities, such as "prediction_error".
        """
        return {}

    def quantities(self, state: State, seen: Seen, parameters: Parameters) -> State:
        """Named values for `fit.trials()`, as they stand at the choice."""
        return {}

    @property
    def copies(self) -> bool:
        return type(self).probabilities is not SocialRule.probabilities

    @property
    def share_parameter(self) -> Parameter:
        name = self.share or f"{self.name.replace('-', '_')}_weight"
        meaning = f"the share of copying that follows the {self.name} rule"
        return Parameter(name, ("logit",), meaning=meaning)
