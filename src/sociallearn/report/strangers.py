"""The strangers check on a fit's page."""

from sociallearn.report.page import Page
from sociallearn.results.fit import FittedModel
from sociallearn.results.validation.finding import side_by_side

MEANINGS = {
    "fit": "the estimate from the real data, with its interval",
    "strangers": "the estimate when each individual is shown strangers' choices",
    "null": "the estimate from asocial agents, over all replays",
    "recovery": "the estimate from agents of this fit, over all replays",
    "prior": "the estimate under somewhat weaker priors",
    "verdict": "what the check says of the fit's estimate",
}
_MORE = (
    "For null replay, recovery on this study's own schedule and prior sensitivity, run "
    "sociallearn validate on this fit, or sl.validate(fit) in Python."
)


def add_strangers(page: Page, fit: FittedModel) -> None:
    if not fit.social.estimands:
        return
    page.heading("Is it really social learning?")
    found = fit.strangers
    if found is None:
        page.text("The strangers check was left out of this fit.")
    elif not found.warns:  # or else the page began with these lines
        page.text(" ".join(found.lines))
    if found and found.made:
        table = side_by_side(fit.social.rows(fit.draws.pooled, fit.interval), found)
        page.table(table, "The social estimates beside the strangers'.", MEANINGS)
    page.text(_MORE)
