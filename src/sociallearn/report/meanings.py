"""What the columns and stock terms of tables mean, in a few words each."""

from sociallearn.regression.bound_model import Quantity

COLUMNS = {
    "parameter": "a number in the model that describes how individuals learn or choose",
    "term": "the part of that parameter's formula",
    "parameter2": "the other parameter of the pair",
    "term2": "the part of the other parameter's formula",
    "grouping": "what the effect varies by",
    "cell": "the levels of the other categories",
    "condition": "the values of the columns that the parameter depends on",
    "typical value": "the value for an average individual, in the parameter's own units",
    "SD across individuals": "how much individuals differ, on the scale of the formula",
    "correlation with payoff": "whether individuals with higher values earned more",
    "mean": "the posterior mean, which is the best single estimate",
    "median": "the middle of the posterior",
    "sd": "the posterior standard deviation, which measures the estimate's uncertainty",
    "low": "the lower end of the interval",
    "high": "the upper end of the interval",
    "p_positive": "the probability that the difference is above 0",
    "p_negative": "the probability that it is below 0",
    "ess_bulk": "how many independent draws the chains are worth for the mean; 400 is enough",
    "ess_tail": "the same for the ends of the interval",
    "r_hat": "how far the chains disagree; up to 1.01 is good",
}
OF_STUDIES = {
    "test": "the claim that a study should show",
    "quantity": "what is estimated",
    "sessions": "how many separate sessions each simulated study has",
    "power": "the share of simulated studies that showed the claim",
    "true": "the value that the simulated individuals were given",
    "bias": "the estimate minus the true value, on average",
    "coverage": "the share of intervals that held the true value",
    "width": "the average width of the interval",
    "correlation": "how closely estimates follow the true values, where those vary",
    "difference": "the outcome, or the first outcome minus the second, on average",
    "censored": "the share of cases in which the criterion was never met",
    "unconverged": "how many of the fits did not converge",
    "agents": "who played the simulated studies",
    "model": "the model that was fitted",
    "best": "the share of simulated studies in which this model predicted best",
    "clearly_best": "the share in which it led every other model by a clear margin",
}
TERMS = {
    "Intercept": "the parameter's level where its covariates are 0, or at their first category",
    "first": "the value at the lowest level of the covariate in monotonic()",
    "last": "the value at its highest level",
    "log_eta2": "the log of the variance of a Gaussian process's smooth part",
    "log_rho2": "the log of how quickly that part changes with distance",
    "log_s2": "the log of the variance of its rough part",
}


def title_of(quantity: Quantity) -> str:
    """For a panel, on two lines."""
    term = "" if quantity.full_term == "Intercept" else f", {quantity.full_term}"
    kinds = {"typical": "typical value", "sd": f"SD by {quantity.grouping}"}
    return f"{quantity.parameter}{term}\n{kinds.get(quantity.kind, quantity.kind)}"
