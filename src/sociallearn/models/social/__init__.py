"""Social rules, one to a file. They run in this order, whatever the order in `social`."""

from sociallearn.models.social.conformity import Conformity
from sociallearn.models.social.copy_best import CopyBest
from sociallearn.models.social.copy_when import CopyWhenDissatisfied, CopyWhenUncertain
from sociallearn.models.social.cues import Cues
from sociallearn.models.social.decision_biasing import DecisionBiasing
from sociallearn.models.social.learnt_imitation import LearntImitation, SmoothLearntImitation
from sociallearn.models.social.others_payoffs import OthersPayoffs
from sociallearn.models.social.partner_trust import PartnerAgreement, PartnerTrust
from sociallearn.models.social.shaping_by_error import ShapingByError
from sociallearn.models.social.social_bonus import SocialBonus
from sociallearn.models.social.value_shaping import ValueShaping

RULES = (
    Conformity,
    Cues,
    CopyBest,
    PartnerTrust,
    PartnerAgreement,
    OthersPayoffs,
    ShapingByError,
    LearntImitation,
    SmoothLearntImitation,
    ValueShaping,
    DecisionBiasing,
    SocialBonus,
    CopyWhenUncertain,
    CopyWhenDissatisfied,
)
