"""The works that models, methods and reports cite. Each begins with its authors and year."""

from collections.abc import Iterable

APLIN_2017 = (
    "Aplin, Sheldon & McElreath (2017). Conformity does not perpetuate suboptimal traditions in a "
    "wild population of songbirds. Proc. Natl. Acad. Sci. USA 114(30)."
)
CANTELOUP_2021 = (
    "Canteloup, Cera, Barrett & van de Waal (2021). Processing of novel food reveals payoff and "
    "rank-biased social learning in a wild primate. Sci. Rep. 11."
)
DEFFNER_2020 = (
    "Deffner, Kleinow & McElreath (2020). Dynamic social learning in temporally and spatially "
    "variable environments. R. Soc. Open Sci. 7:200734. doi:10.1098/rsos.200734"
)
GILDEA_2025 = (
    "Gildea, Santos, Sanabria & Sasaki (2025). An associative account of collective learning. "
    "R. Soc. Open Sci. 12:241907. doi:10.1098/rsos.241907"
)
KALMAN_1960 = (
    "Kalman (1960). A new approach to linear filtering and prediction problems. J. Basic Eng. "
    "82(1)."
)
MCELREATH_2008 = (
    "McElreath et al. (2008). Beyond existence and aiming outside the laboratory: estimating "
    "frequency-dependent and pay-off-biased social learning strategies. Phil. Trans. R. Soc. B 363."
)
NAJAR_2020 = (
    "Najar, Bonnet, Bahrami & Palminteri (2020). The actions of others act as a pseudo-reward to "
    "drive imitation in the context of social reinforcement learning. PLoS Biol. 18(12)."
)
RESCORLA_1972 = (
    "Rescorla & Wagner (1972). A theory of Pavlovian conditioning: variations in the "
    "effectiveness of reinforcement and nonreinforcement. In Classical Conditioning II."
)

HMC = "Duane, Kennedy, Pendleton & Roweth (1987). Hybrid Monte Carlo. Phys. Lett. B 195(2)."
LOO = (
    "Vehtari et al. (2017). Practical Bayesian model evaluation using leave-one-out "
    "cross-validation and WAIC. Stat. Comput. 27(5). doi:10.1007/s11222-016-9696-4"
)
NUTS = (
    "Hoffman & Gelman (2014). The No-U-Turn sampler: adaptively setting path lengths in "
    "Hamiltonian Monte Carlo. J. Mach. Learn. Res. 15."
)
MODEL_FREQUENCIES = (
    "Rigoux, Stephan, Friston & Daunizeau (2014). Bayesian model selection for group studies – "
    "revisited. NeuroImage 84."
)
POWER_SCALING = (
    "Kallioinen, Paananen, Bürkner & Vehtari (2023). Detecting and diagnosing prior and likelihood "
    "sensitivity with power-scaling. Stat. Comput. 34."
)
R_HAT = (
    "Vehtari et al. (2021). Rank-normalization, folding, and localization: an improved R-hat for "
    "assessing convergence of MCMC. Bayesian Anal. 16(2). doi:10.1214/20-BA1221"
)


def cited(sentence: str, sources: Iterable[str]) -> str:
    """The sentence, with its sources' authors and years in brackets before a full stop."""
    short = "; ".join(each.partition(")")[0].replace(" (", " ") for each in sources)
    return sentence.rstrip(".") + f" ({short})" * bool(short) + "."
