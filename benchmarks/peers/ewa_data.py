"""The paper's parameters, and its data as the arrays that the Stan and JAX peers take."""

import numpy as np

from sociallearn.data.choices import Choices

PARAMETERS = (
    "sensitivity",
    "learning_rate",
    "social_weight",
    "conformity",
    "experience_bias",
    "demonstrator_weight",
)

# Close to the baseline's posterior on the link scale: gradients are timed where samplers work.
EFFECTS = np.array([-2.0, 1.0, -0.7, 1.3, 0.5, -0.6])
SPREADS = np.array([0.3, 2.4, 0.8, 0.7, 0.2, 1.6])


def require_complete(choices: Choices) -> None:
    if not choices.scored.all() or choices.demonstrations is None:
        raise ValueError("the peers need every trial made and fitted, and who was seen on it")


def seen(choices: Choices) -> tuple[np.ndarray, np.ndarray]:
    """Each demonstrator's option (-1 for nobody) and experience, as (rows, demonstrators)."""
    demonstrations = choices.demonstrations
    number = np.diff(demonstrations.start)
    present = np.arange(number.max()) < number[:, None]
    option = np.full(present.shape, -1)
    option[present] = demonstrations.choice
    experience = np.zeros(present.shape)
    experience[present] = demonstrations.attributes["experience"]
    return option, experience
