"""Learning rules, one to a file."""

from sociallearn.models.learning.best_option import BestOption
from sociallearn.models.learning.decay import Decay
from sociallearn.models.learning.delta import Delta
from sociallearn.models.learning.kalman import Kalman
from sociallearn.models.learning.relative import Relative
from sociallearn.models.learning.symmetric import Symmetric
from sociallearn.models.learning.two_rates import TwoRates

RULES = (Decay, Delta, Symmetric, TwoRates, Relative, Kalman, BestOption)
