"""Recovery on the study's own schedule: whether the model finds values that it is known to have."""

from functools import partial

import numpy as np
from scipy import stats

from sociallearn.designs.replay.study import Replay
from sociallearn.regression.population import draw_population
from sociallearn.results.fit import FittedModel
from sociallearn.results.validation.finding import Finding, Row
from sociallearn.simulation.fitted import agents_from
from sociallearn.studies.performance import tails
from sociallearn.studies.validation.check import Repeater
from sociallearn.studies.validation.replays import remarks, replay_and_fit
from sociallearn.support.arrays import Floats

RECOVERED = "recovered"

_PRIOR_DRAWS = 2000
_UNDETERMINED = 0.7  # of the prior's spread that a posterior keeps
_BIASED = 0.5  # posterior SDs
_SURE = 0.01  # the p-value below which replays show a bias, or too little coverage


class Recovery:
    name, title = "recovery", "Recovery"
    question = (
        "Agents from the fit itself replay the study's own schedule, and the model is fitted to "
        "each replay. If the model were true, would a study like this one find its values?"
    )

    def __call__(self, fit: FittedModel, repeat: Repeater) -> Finding:
        social, replay, times = fit.social, Replay(fit.data), repeat.running.replicates
        agents = agents_from(fit.model, fit.data, fit.draws.pooled)
        results = repeat("Recovery replays", partial(replay_and_fit, social, replay, agents), times)
        truths = social.of(fit.draws.pooled[[each["source"] for each in results]])
        rng = np.random.default_rng(repeat.running.seed)
        with np.errstate(over="ignore", invalid="ignore"):  # wide priors
            priors = social.of(draw_population(fit.bound, _PRIOR_DRAWS, rng))
        rows, lines = [], []
        for label in truths:
            draws, scaled = [np.array(x["draws"][label]) for x in results], social.on_link_scale
            verdict, covered = judge_recovery(
                [scaled(label, each) for each in draws],
                scaled(label, truths[label]),
                scaled(label, priors[label]),
                fit.interval,
            )
            lines += [f"{label} is {verdict}."] * (verdict != RECOVERED)
            verdict += f" (truth covered in {covered} of {len(results)})"
            rows.append(Row.of(label, np.concatenate(draws), fit.interval, verdict))
        method = (
            f"Agents from the fitted model replayed the study's schedule {len(results)} times, and "
            "the model was fitted to each replay to see whether their values were recovered."
        )
        said = (lines or ["Every social estimate is recovered."]) + remarks(replay, results, times)
        return Finding(self.name, not lines, said, rows, method)


def judge_recovery(
    replays: list[Floats], truth: Floats, prior: Floats, interval: float
) -> tuple[str, int]:
    """The verdict on one estimate, and how many of the replays' intervals covered their truth."""
    ends = [tails(draws, interval) for draws in replays]
    covered = sum(
        x["tail_low"] <= true <= x["tail_high"] for x, true in zip(ends, truth, strict=True)
    )
    errors = np.array([np.mean(each) for each in replays]) - truth
    spread = np.mean([stats.iqr(each) for each in replays])
    bias = errors.mean() / np.mean([np.std(each) for each in replays])
    if abs(bias) > _BIASED and stats.ttest_1samp(errors, 0).pvalue < _SURE:
        verdict = "overestimated" if bias > 0 else "underestimated"
    elif spread > _UNDETERMINED * stats.iqr(prior, nan_policy="omit"):
        verdict = "hardly determined by such data"
    elif stats.binom.cdf(covered, len(replays), interval) < _SURE:
        verdict = "less certain than its interval says"
    else:
        verdict = RECOVERED
    return verdict, int(covered)
