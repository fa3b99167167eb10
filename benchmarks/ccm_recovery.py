"""Whether fits of the CCM are calibrated, and whether they tell it from EWA.

python -m benchmarks.ccm_recovery [--replicates N] [CHECK ...]

The checks are exact, rates, varying_rates and models. All CCM data come from the race simulator.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.special import expit, softmax
from scipy.stats import binomtest, kstest, norm

import sociallearn as sl
from sociallearn.compiler.lanes import DOUBLE

DESIGN = sl.designs.reversal(60, 60, group_size=5, reliability=(0.9, 0.1))
SESSIONS = 6
RATES = ("nonsocial_rate", "social_rate")
MEAN, SD = -4.2, 0.7  # of the logits: rates from about 0.004 to 0.06
PRIORS = dict.fromkeys(RATES, f"Normal({MEAN}, {SD})")
FITS = {"chains": 1, "progress": False}
TIMINGS = {"ticks": "tick", "order": "order"}
POOLED = sl.CCM(default="1", exploration=0.05, priors=PRIORS)


def _raced(replicates):
    """Truths from the priors, raced as plain numbers, so that their ranks must be uniform."""
    rng = np.random.default_rng(1)
    for seed in range(replicates):
        true = dict(zip(RATES, expit(rng.normal(MEAN, SD, 2)), strict=True))
        table = sl.simulate(DESIGN, sl.CCM(**true), SESSIONS, seed=seed)
        for timing, column in TIMINGS.items():
            yield seed, timing, true, sl.read(table, within_trial=column)


def exact(replicates=600):
    """The posterior by quadrature, with central intervals: the likelihood without the sampler."""
    rows = []
    for _, timing, true, data in _raced(replicates):
        likelihood = POOLED.on(data).likelihood(data)
        buffers, centre, reach = likelihood.fast_buffers(DOUBLE), np.full(2, MEAN), np.full(2, 2.5)
        for points in (9, 9, 15):  # each grid closes in on what the one before it found
            axes = np.linspace(centre - reach, centre + reach, points).T
            grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
            logged = np.nan_to_num(likelihood.gradients(grid, buffers)[0], nan=-np.inf)
            weight = softmax(logged + norm.logpdf(grid, MEAN, SD).sum(axis=1))
            centre = weight @ grid
            reach = np.maximum(4.5 * np.sqrt(weight @ (grid - centre) ** 2), reach / 4)
        for axis, name in enumerate(RATES):
            fine = np.linspace(*axes[axis][[0, -1]], 2001)
            marginal = weight.reshape(points, points).sum(axis=1 - axis)
            density = np.exp(CubicSpline(axes[axis], np.log(marginal + 1e-300))(fine))
            share, values = density.cumsum() / density.sum(), expit(fine)
            low, high = np.interp([0.055, 0.945], share, values)
            found = {"mean": np.average(values, weights=density), "low": low, "high": high}
            found["rank"] = np.interp(true[name], values, share)
            rows.append({"timing": timing, "quantity": name, "true": true[name]} | found)
    return _ranked(pd.DataFrame(rows))


def rates(replicates=200):
    """The first of the same data sets, with the highest-density intervals of short fits."""
    rows = []
    for seed, timing, true, data in _raced(replicates):
        fit = POOLED.fit(data, seed=seed, draws=400, cores=1, strangers=False, **FITS)
        for name in RATES:
            draws = fit.predict_draws(name, {})[:, 0]
            found = sl.describe_draws(draws) | {"rank": (draws < true[name]).mean()}
            rows.append({"timing": timing, "quantity": name, "true": true[name]} | found)
    return _ranked(pd.DataFrame(rows))


def _ranked(table):
    uniform = table.groupby(["timing", "quantity"])["rank"].agg(lambda x: kstest(x, "uniform")[1])
    return _coverage(table).join(uniform.rename("p of uniform ranks"))


def varying_rates(replicates=40):
    """Both rates vary by individual, and the social one has a slope on the phase."""
    model = sl.CCM(
        social_rate="1 + phase + (1 | individual)",
        exploration=0.05,
        priors={f"{name}.Intercept": prior for name, prior in PRIORS.items()}
        | {"social_rate.phase": "Normal(0, 0.2)", "sd": "HalfNormal(0.4)"},
    )
    tables = []
    for timing in TIMINGS:
        found = sl.recover(
            DESIGN, model, sessions=SESSIONS, model=model.replace(timing=timing),
            replicates=replicates, draws=300, workers=1, **FITS,
        )  # fmt: skip
        tables.append(found.estimates.assign(timing=timing))
    wanted = [*RATES, "social_rate.phase", *(f"sd.{name}" for name in RATES)]
    table = pd.concat(tables)
    return _coverage(table[table.quantity.isin(wanted)])


def models(replicates=20):
    """The EWA agents and model see those who chose earlier in the trial, as the CCM does."""
    typical = {"learning_rate": 0.1, "sensitivity": 3, "social_weight": 0.3, "conformity": 1.5}
    ewa = {"learning": "delta"}
    agents = {
        "CCM": sl.CCM(nonsocial_rate=0.015, social_rate=0.015),
        "EWA": {"model": ewa, "formulas": {"default": "1"}, "typical": typical},
    }
    free = sl.CCM(default="1", exploration="1", scale="1")
    tables = {}
    for timing, ccm in (
        ("ticks where there are any", free),
        ("order", free.replace(timing="order")),
    ):
        fitted = {"CCM": ccm, "EWA": sl.EWA(**ewa, default="1")}
        tables[timing] = sl.recover_models(
            DESIGN, agents, fitted, sessions=SESSIONS, replicates=replicates, draws=300, workers=1,
            **FITS,
        ).table.set_index(["agents", "model"])[["best", "clearly_best", "replicates"]]  # fmt: skip
    return pd.concat(tables)


def _coverage(table):
    def summary(rows):
        covered = int(rows.true.between(rows.low, rows.high).sum())
        found = {"replicates": len(rows), "89% coverage": covered / len(rows)}
        found["p of coverage"] = binomtest(covered, len(rows), 0.89).pvalue
        return pd.Series(found | {"correlation": rows.true.corr(rows["mean"])})

    return table.groupby(["timing", "quantity"]).apply(summary, include_groups=False)


def main():
    checks = {each.__name__: each for each in (exact, rates, varying_rates, models)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--replicates", type=int)
    options = parser.parse_args()
    for name in options.checks:
        table = checks[name](*filter(None, [options.replicates]))
        print(name, table.round(3).to_string(), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
