"""The paper's four models in plain Stan. Needs CmdStan, with CMDSTAN naming its folder."""

import logging
import re
import shutil
from functools import cache
from pathlib import Path

import numpy as np
from cmdstanpy import CmdStanModel

from benchmarks.peers.ewa_data import EFFECTS, PARAMETERS, SPREADS, require_complete, seen
from sociallearn.data.choices import Choices

PROGRAMS = Path(__file__).parent / "stan_programs"
BUILD = Path(__file__).parents[1] / ".build"
MODELS = ("baseline", "contrasts", "monotonic", "gp")
TERMS = {
    "baseline": list(PARAMETERS),
    "contrasts": [f"{name}:Intercept" for name in PARAMETERS]
    + [f"{name}:{term}" for term in ("after_change", "after_migration") for name in PARAMETERS[2:]],
    "monotonic": [f"{name}:{term}" for term in ("first", "last") for name in PARAMETERS],
}

logging.getLogger("cmdstanpy").disabled = True


def seconds_per_gradient(model_name: str, choices: Choices, seconds: float = 3.0) -> float:
    """The whole gradient, from Stan's own clock for sampling, which leaves out loading the data."""
    data = _data(choices)
    start = _plausible_values(model_name, data)
    rough = _time_sampling(model_name, data, start, draws=1)
    draws = max(2, round(seconds / (32 * rough)) - 1)
    return _time_sampling(model_name, data, start, draws)


def log_likelihood(model_name: str, choices: Choices, values: dict) -> float:
    """The timed program's log density, less its log density with no rows.

    `values` holds link-scale arrays by term: `per_individual` (and `steps` if monotonic), or
    `per_experience_level` for the Gaussian process.
    """
    data = _data(choices)
    no_rows = {name: value[:0] if np.ndim(value) else value for name, value in data.items()}
    point = _gp_point(values) if model_name == "gp" else _varying_point(model_name, values)
    posterior, prior = (
        build(model_name).log_prob(point, each, sig_figs=17)["lp__"].item()
        for each in (data, no_rows | {"N": 0})
    )
    return posterior - prior


@cache
def build(model_name: str) -> CmdStanModel:
    """Compile the program, unless its binary is newer than its sources."""
    shutil.copytree(PROGRAMS, BUILD, dirs_exist_ok=True)
    return CmdStanModel(
        stan_file=BUILD / f"{model_name}.stan",
        stanc_optimizations=True,
        cpp_options={"STAN_NO_RANGE_CHECKS": True},
    )


def _time_sampling(model_name: str, data: dict, start: dict, draws: int) -> float:
    # Steps this small stay near the start and never turn back, so each draw takes 32 gradients.
    fit = build(model_name).sample(
        data,
        inits=start,
        chains=1,
        seed=1,
        adapt_engaged=False,
        iter_warmup=0,
        iter_sampling=draws,
        step_size=1e-4,
        max_treedepth=5,
        show_progress=False,
    )
    output = Path(fit.csv_files[0]).read_text()
    elapsed = float(re.search(r"# +(\S+) seconds \(Sampling\)", output)[1])
    # One gradient for each leapfrog step, and one more where the trajectory begins.
    return elapsed / float((fit.method_variables()["n_leapfrog__"] + 1).sum())


def _data(choices: Choices) -> dict:
    require_complete(choices)
    option, experience = seen(choices)
    columns = {
        name: choices.table[name].to_numpy(dtype=int)
        for name in ("experience", "after_change", "after_migration")
    }
    return columns | {
        "N": len(choices),
        "J": len(choices.individuals),
        "K": len(choices.options),
        "D": option.shape[1],
        "E": columns["experience"].max(),
        "individual": choices.individual + 1,
        "starts": choices.starts.astype(int),
        "choice": choices.choice + 1,
        "payoff": choices.payoff,
        "counts": choices.counts,
        "seen_choice": option + 1,
        "seen_experience": experience,
    }


def _plausible_values(model_name: str, data: dict) -> dict:
    rng = np.random.default_rng(1)
    if model_name == "gp":
        offsets = 0.3 * rng.standard_normal((data["E"], 6))
        levels = dict(zip(PARAMETERS, (EFFECTS + offsets).T, strict=True))
        return _gp_point({"per_experience_level": levels})
    effect, spread = {
        "baseline": (EFFECTS, SPREADS),
        "contrasts": (np.r_[EFFECTS, np.full(8, 0.1)], np.r_[SPREADS, np.full(8, 0.3)]),
        "monotonic": (np.tile(EFFECTS, 2), np.tile(SPREADS, 2)),
    }[model_name]
    return {
        "effect": effect,
        "spread": spread,
        "correlation_factor": np.eye(len(effect)),
        "z": rng.standard_normal((len(effect), data["J"])),
        "steps": np.full((6, data["E"] - 1), 1 / (data["E"] - 1)),
    }


def _varying_point(model_name: str, values: dict) -> dict:
    terms = np.array([values["per_individual"][term] for term in TERMS[model_name]])
    effect, spread = terms.mean(axis=1), terms.std(axis=1)
    factor = np.linalg.cholesky(np.corrcoef(terms))
    point = {
        "effect": effect,
        "spread": spread,
        "correlation_factor": factor,
        "z": np.linalg.solve(spread[:, None] * factor, terms - effect[:, None]),
    }
    if model_name == "monotonic":
        point["steps"] = [values["steps"][name] for name in PARAMETERS]
    return point


def _gp_point(values: dict) -> dict:
    linear = np.array([values["per_experience_level"][name] for name in PARAMETERS]).T
    log_eta_squared, log_rho_squared, log_s_squared = -1.5, -2.0, -2.5
    distance = np.subtract.outer(np.arange(len(linear)), np.arange(len(linear)))
    covariance = np.exp(log_eta_squared - np.exp(log_rho_squared) * distance**2)
    covariance += np.exp(log_s_squared) * np.eye(len(linear))
    effect = linear.mean(axis=0)
    return {
        "effect": effect,
        "log_eta_squared": np.full(6, log_eta_squared),
        "log_rho_squared": np.full(6, log_rho_squared),
        "log_s_squared": np.full(6, log_s_squared),
        "z": np.linalg.solve(np.linalg.cholesky(covariance), linear - effect),
    }
