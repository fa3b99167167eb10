"""The gradient for a few parameters that play no part in learning, with the others held.

All that the held ones decide, such as one's own probability of the choice, is then worked out once
and stored. What is left may be a small part of the step, and needs no pass through time.
"""

from collections.abc import Iterable

import numpy as np

from sociallearn.compiler.adjoint import adjoints
from sociallearn.compiler.fold import with_bodies
from sociallearn.compiler.graph import CONDITIONS, Value, as_value, in_order, made_from
from sociallearn.compiler.kernel import Kernel, forward_kernel, gradient_kernel
from sociallearn.compiler.loops import Gradient
from sociallearn.models.trial import Trial

_NOT_STORED = (*CONDITIONS, "fold", "parameter")
_COSTS = {"exp": 12, "log": 20, "reciprocal": 4}  # in instructions; any other takes about one


class PartialGradient:
    """Of a fast trial, for the parameters at these places."""

    def __init__(self, trial: Trial, places: Iterable[int]) -> None:
        self._trial, step = trial, trial.step
        parameters = [step.inputs[each.name] for each in trial.rules.parameters]
        free, likelihood = {parameters[place] for place in places}, step.likelihood()
        slopes = adjoints([(as_value(np.log(likelihood)), 1.0)], parameters)
        slopes = [a if b in free else as_value(0) for a, b in zip(slopes, parameters, strict=True)]
        ordered = in_order([likelihood, *slopes])
        for value in ordered:
            if free.intersection(value.inputs):
                free.add(value)
        # Codes are stored too, since floats are quicker to read than bytes.
        held = made_from(("state", "parameter", "code"), ordered) - free
        storable = {each for each in held if each.operation not in _NOT_STORED}
        self._left = in_order([likelihood, *slopes], storable)
        read = {likelihood, *slopes, *(each for value in self._left for each in value.inputs)}
        self.stored = [each for each in ordered if each in storable and each in read]
        self._gradient = Gradient([], likelihood, slopes, False, self.stored)
        self._learns = not free.isdisjoint(in_order(step.next_state))
        self._whole = [*step.next_state, likelihood]

    @property
    def cost(self) -> float:
        """Roughly, as a share of the whole gradient's. It is infinite if it cannot be used."""
        trial, gradient = self._trial, self._gradient
        fits = len(gradient.remembered) <= trial.remembered and gradient.history <= trial.history
        if self._learns or not self.stored or not fits:
            return np.inf
        folds = [each for each in self._left if each.operation == "fold"]
        inside = set(with_bodies(folds)) - set(in_order(folds))
        return _cost([*self._left, *inside]) / (2 * _cost(with_bodies(self._whole)))

    def kernels(self) -> tuple[Kernel, Kernel]:
        """One writes what is stored to the results, and the other reads it for the gradient."""
        widths, next_state = self._trial.widths, self._trial.step.next_state
        storing = forward_kernel(widths, next_state, self.stored)
        return storing, gradient_kernel(widths, self._gradient)


def _cost(values: list[Value]) -> int:
    return sum(_COSTS.get(each.operation, 1) for each in values)
