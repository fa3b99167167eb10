"""How often each test finds an effect that is not there, beside the rate that it states.

python -m benchmarks.error_rates [--replicates 400] [CHECK ...]

The checks are power, weak_power, clearly_best, payoff_correlation and behaviour.
"""

import argparse

import pandas as pd
from scipy.stats import binomtest

import sociallearn as sl
from sociallearn.studies.outcomes import read_behaviour
from sociallearn.studies.performance import CLEAR_RATE, Claim, chance
from sociallearn.studies.session_test import session_difference

FITS = {"draws": 300, "chains": 1, "progress": False}
ALONE = {"model": {"social": []}, "typical": {"sensitivity": 0.2, "learning_rate": 0.6}}


def power(replicates):
    """Groups of eight in which every choice is seen: the data pin conformity down to about 7%."""
    yield from _conformity(
        sl.designs.farming(rounds=50, group_size=8, look_at_choice=1), replicates
    )


def weak_power(replicates):
    """Groups of four, where the posterior has a long tail towards a conformity of 0."""
    for test, *rest in _conformity(sl.designs.farming(rounds=50), replicates):
        yield f"{test}, weak data", *rest


def _conformity(design, replicates):
    """Agents copy in proportion to what they see, so `conformity` is exactly 1."""
    typical = ALONE["typical"] | {"social_weight": 0.5, "conformity": 1}
    agents = {"formulas": {"default": "1"}, "typical": typical}
    tests = ["conformity > 1", "conformity.Intercept > 0", "conformity < 1", "conformity != 1"]
    result = sl.power(design, agents, test=tests, replicates=replicates, workers=1, **FITS)
    for row in result.table.itertuples():
        yield row.test, row.error_rate, round(row.power * replicates), replicates


def clearly_best(replicates):
    """Two models that are equally wrong: each holds that another of two like groups is keener."""
    models = {
        f"group {group}": sl.EWA(
            social=[],
            default="1",
            sensitivity="1 + group",
            priors={"sensitivity.group": f"Normal({effect}, 0.001)"},
        )
        for group, effect in ((1, -0.3), (2, 0.3))
    }
    agents = {"alike": ALONE | {"formulas": {"default": "1"}}}
    design = sl.designs.farming(rounds=25)
    result = sl.recover_models(design, agents, models, replicates=replicates, workers=1, **FITS)
    for row in result.table.itertuples():
        errors = round(row.clearly_best * replicates)
        yield f"clearly_best, {row.model}", CLEAR_RATE, errors, replicates


def payoff_correlation(replicates):
    """Both options pay alike, so no way of learning earns more than another."""
    design = sl.designs.Design(options=("a", "b"), rounds=60, reliability=(0.5, 0.5))
    agents = {
        "model": {"social": []},
        "typical": {"sensitivity": 3, "learning_rate": 0.4},
        "sd": {"sensitivity": 0.7, "learning_rate": 1.0},
    }
    summaries = []
    for seed in range(replicates):
        data = sl.read(sl.simulate(design, agents, 20, seed=seed))
        summaries.append(sl.EWA(social=[]).fit(data, seed=seed, **FITS).summary())
    rows = pd.concat(summaries).query("kind == 'payoff_correlation'")
    for name, own in rows.groupby("parameter"):
        errors = ((own.low > 0) | (own.high < 0)).sum()
        yield f"payoff_correlation, {name}", 0.11, errors, len(own)


def behaviour(replicates):
    """Trials to criterion, where nothing differs on average between the two conditions.

    Groups that follow each other closely are set against more such groups. Then groups whose
    members ignore each other are set against lone learners, whose sessions are more skewed.
    """
    task = {"criterion": 0.75, "window": 20, "group_size": 5, "criterion_by": "individual"}
    cases = {
        "close groups": (0.01, {"one": {}, "other": {}}),
        "groups against alone": (0, {"one": {}, "other": {"group_size": 1}}),
    }
    comparison = read_behaviour("trials_to_criterion[one] != trials_to_criterion[other]").comparison
    for name, (rate, levels) in cases.items():
        design = sl.designs.reversal(150, reversals=0, conditions={"housing": levels}, **task)
        agents, intervals = sl.CCM(nonsocial_rate=0.001, social_rate=rate), []
        for seed in range(-(-replicates // 200)):  # 200 studies at once, of 6 sessions a side
            table = sl.simulate(design, agents, 2400, seed=seed)
            data = sl.read(table.filter(regex="^(?!seen_|shown_)"), within_trial=None)
            one, other = (each.by_session(data) for each in comparison.measures)
            for some in (slice(first, first + 6) for first in range(0, 1200, 6)):
                intervals.append(
                    session_difference(one.iloc[some], other.iloc[some]).interval(0.89)
                )
        low, high = pd.DataFrame(intervals).T.to_numpy()
        for sign in ("<", ">", "!="):
            claim = Claim("trials_to_criterion", sign, 0)
            yield (
                f"{claim}, {name}",
                claim.error_rate(0.89),
                claim.shown_by(low, high).sum(),
                len(low),
            )


def main():
    every = power, weak_power, clearly_best, payoff_correlation, behaviour
    checks = {each.__name__: each for each in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--replicates", type=int, default=400)
    given, off = parser.parse_args(), []
    for name in given.checks:
        for test, stated, errors, trials in checks[name](given.replicates):
            found = chance("rate", errors, trials)
            print(
                f"{test}: stated {stated:.1%}, found {found['rate']:.1%} ({errors} of {trials}; "
                f"95% interval {found['rate_low']:.1%} to {found['rate_high']:.1%})",
                flush=True,
            )
            if binomtest(int(errors), trials, stated).pvalue < 0.005:
                off.append(test)
    if off:
        raise SystemExit(f"Not at the stated rate: {'; '.join(off)}")


if __name__ == "__main__":
    main()
