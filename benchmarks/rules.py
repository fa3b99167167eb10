"""Each rule on its own simulated data: does it recover its parameters, and what does it cost?

python -m benchmarks.rules recovery
python -m benchmarks.rules gradients
python -m benchmarks.rules commands

A parameter is recovered if its true value is within 3.5 posterior SDs of the estimate, and that SD
is under half of its prior's. Gradients are of the likelihood, with every parameter varying by
individual, in CPU time for each row. Commands fit 2 and 25 sessions on one core until
they converge, and are given in CPU seconds. The first of them compiles the rule.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import sociallearn as sl
from sociallearn.compiler.lanes import SINGLE
from sociallearn.inference.likelihood import log_likelihood
from sociallearn.regression.parameters import LINKS

FARMING = sl.designs.farming(shows=["payoff", "who"])
BANDIT = sl.designs.reversal(25, 25, reversals=3, group_size=4, reliability=[0.7, 0.3])
OWN = {"sensitivity": 0.15, "learning_rate": 0.5}
COPYING = OWN | {"social_weight": 0.4, "conformity": 2}
BINARY = {"sensitivity": 2, "learning_rate": 0.3}
EXTRAS = {"stickiness": True, "forget_at": ["new_phase"], "social": ["conformity", "value-shaping"]}
EXTRA = {"social_weight": 0.25, "conformity": 2, "shaping": 0.4}
EXTRA |= {"stickiness": 0.8, "new_phase_forgetting": 0.7}
KALMAN = {
    "sensitivity": 0.2,
    "initial_variance": 2,
    "drift_variance": 0.2,
    "uncertainty_bonus": 1.5,
}
BEST = {"sensitivity": 2.5, "payoff_gap": 3, "payoff_noise": 2.5, "doubt": 0.1}
BEST |= {"recency": 0.3, "recency_decay": 0.6}


def learning(name, truth):
    return FARMING, EXTRAS | {"learning": name}, EXTRA | truth


def imitating(name, **truth):
    return BANDIT, {"learning": "symmetric", "social": [name]}, BINARY | truth


def social(*names, base=OWN, **truth):
    return FARMING, {"social": list(names)}, base | truth


CASES = {
    "decay": learning("decay", OWN),
    "delta": learning("delta", OWN),
    "relative": learning(
        "relative", {"sensitivity": 0.5, "learning_rate": 0.5, "reference_rate": 0.3}
    ),
    "kalman": learning("kalman", KALMAN),
    "best-option": learning("best-option", BEST),
    "symmetric": (BANDIT, {"learning": "symmetric", "social": []}, BINARY),
    "two-rates": (
        FARMING,
        {"learning": "two-rates", "social": []},
        {"sensitivity": 0.3, "gain_rate": 0.3, "loss_rate": 0.6},
    ),
    "option_biases": (BANDIT, {"option_biases": ["B"], "social": []}, BINARY | {"bias_B": 0.5}),
    "lapse": (FARMING, {"lapse": True, "social": []}, OWN | {"sensitivity": 0.4, "lapse": 0.1}),
    "initial_attractions": (
        FARMING,
        {"learning": "delta", "initial_attractions": True, "free_initial": ["rice"], "social": []},
        OWN | {"sensitivity": 0.4, "initial_attractions": 6, "initial_rice": 2},
    ),
    "free_payoffs": (BANDIT, {"free_payoffs": ["B"], "social": []}, BINARY | {"payoff_B": 1.5}),
    "decision-biasing": imitating("decision-biasing", biasing_rate=0.2),
    "shaping-by-error": imitating("shaping-by-error", shaping_rate=0.1),
    "learnt-imitation": imitating("learnt-imitation", imitation_learning_rate=0.03),
    "learnt-imitation-smooth": imitating("learnt-imitation-smooth", imitation_learning_rate=0.03),
    "others-payoffs": social("others-payoffs", vicarious_rate=0.3),
    "social-bonus": social("social-bonus", social_bonus=1.5),
    "copy-best": social("conformity", "copy-best", base=COPYING, best_weight=0.4),
    "copy-when-uncertain": social(
        "conformity", "copy-when-uncertain", base=COPYING, uncertainty_slope=0.8
    ),
    "copy-when-dissatisfied": social(
        "conformity", "copy-when-dissatisfied", base=COPYING, dissatisfaction_slope=0.1
    ),
    "partner-trust": social("partner-trust", social_weight=0.5, trust_rate=0.4, trust_bias=0.6),
    "partner-agreement": social(
        "partner-agreement", social_weight=0.6, agreement_rate=0.3, agreement_bias=2.5
    ),
}


def simulated(design, model, truth, sessions, sd=0.0):
    agents = {"model": model, "typical": truth, "sd": dict.fromkeys(truth, sd)}
    return sl.simulate(design, agents, sessions, seed=1)


def recovery(cases):
    missed = total = 0
    for name, (design, model, truth) in cases.items():
        data = sl.read(simulated(design, model, truth, 25))
        fit = sl.EWA(**model, default="1").fit(data, progress=False)
        print(f"{name}: {'converged' if fit.converged else fit.verdict}", flush=True)
        for index, quantity in enumerate(fit.bound.quantities):
            link, draws = (
                LINKS[fit.bound.parameters[quantity.parameter].link],
                fit.draws.pooled[:, index],
            )
            gap = (draws.mean() - link.forward(truth[quantity.parameter])) / draws.std()
            width = draws.std() / fit.bound.priors[index].scale
            missed, total = missed + (abs(gap) > 3.5 or width > 0.5 or not fit.converged), total + 1
            print(
                f"  {quantity.parameter:24} true {truth[quantity.parameter]:5.2f}, found "
                f"{link.inverse(draws).mean():5.2f}, {gap:+.1f} SDs away, SD {width:.2f} of the "
                "prior's"
            )
    print(f"{missed} of {total} parameters missed.")
    raise SystemExit(bool(missed))


def seconds_for_each_row(model, data):
    model = model.on(data)
    likelihood, values = model.likelihood(data), np.zeros(model.bound.size)
    for index in model.bound.indices("effect"):
        values[index] = model.bound.priors[index].location - 0.3
    buffers, times = likelihood.fast_buffers(SINGLE), []
    arguments = likelihood.workspace(buffers), buffers.trial.gradient, values, np.zeros(len(values))
    assert np.isfinite(log_likelihood(*arguments))
    for _ in range(15):
        start = time.thread_time()
        for _ in range(20):
            log_likelihood(*arguments)
        times.append((time.thread_time() - start) / 20)
    return np.median(times) / len(data)


def gradients(cases):
    farmers = sl.read(sl.simulate("farming", sessions=25, seed=1))
    print(f"{'':26}{'ns a row':>9}{'× baseline':>12}")
    for name, (design, model, truth) in cases.items():
        own = seconds_for_each_row(sl.EWA(**model), sl.read(simulated(design, model, truth, 25)))
        baseline = seconds_for_each_row(sl.EWA.named("baseline"), farmers)
        print(f"{name:26}{1e9 * own:9.1f}{own / baseline:12.2f}", flush=True)


def children_seconds():
    times = os.times()
    return times.children_user + times.children_system


def commands(cases):
    print(f"{'':26}{'sessions':>9}{'rows':>8}{'seconds':>9}")
    for name, (design, model, truth) in cases.items():
        for sessions in (2, 25):
            table = simulated(design, model, truth, sessions, sd=0.3)
            with tempfile.TemporaryDirectory() as folder:
                table.to_csv(Path(folder, "data.csv"), index=False)
                lines = [
                    f"{key} = {value!r}".replace("True", "true") for key, value in model.items()
                ]
                Path(folder, "study.toml").write_text(
                    "\n".join(["[model]", *lines]), encoding="utf-8"
                )
                command = "-m sociallearn fit data.csv --study study.toml --out run --cores 1"
                start = children_seconds()
                done = subprocess.run(
                    [sys.executable, *command.split()], cwd=folder, capture_output=True, text=True
                )
                seconds = children_seconds() - start
            verdict = (done.stdout or done.stderr).splitlines()[0][:40]
            print(f"{name:26}{sessions:9}{len(table):8}{seconds:9.1f}  {verdict}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["recovery", "gradients", "commands"])
    parser.add_argument("rules", nargs="*", help="All of them, unless some are named.")
    chosen = parser.parse_args()
    globals()[chosen.part]({name: CASES[name] for name in chosen.rules or CASES})
