"""Check that the EWA peers compute the same models as the paper, and as each other."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import sociallearn as sl
from benchmarks.peers import ewa_farming, ewa_jax, ewa_mesa, ewa_numpy, stan

TOLERANCE = 1e-5
STANDARD_ERRORS = 4
# Table 1's agents seldom follow a demonstrator, which could hide a fault in how they do.
KEEN = ewa_farming.TYPICAL | {
    "sensitivity": 0.25,
    "learning_rate": 0.5,
    "social_weight": 0.6,
    "demonstrator_weight": 0.5,
}
Results = Iterator[tuple[bool, str]]


def likelihoods(shared: Path) -> Results:
    choices = sl.read(shared / "data/deffner2020/data.csv.gz")
    reference = json.loads((shared / "reference/deffner2020_loglik.json").read_text())
    order = [reference["individuals"].index(name) for name in choices.individuals]
    for model in stan.MODELS:
        values = reference[model]
        terms = values.get("per_individual", {})
        values["per_individual"] = {term: np.take(each, order) for term, each in terms.items()}
        found = {"Stan": stan.log_likelihood(model, choices, values)}
        if model == "baseline":
            found["JAX"] = ewa_jax.log_likelihood(choices, values)
        for peer, value in found.items():
            error = abs(value - values["log_likelihood"])
            yield error < TOLERANCE, f"{peer} {model}: {value:.6f}, off by {error:.1e}"


def simulators(label: str, typical: dict, sessions: int) -> Results:
    mesa, numpy = (
        _by_session(peer.simulate(sessions, 1, typical, ewa_farming.SD, 0.8, 0.7))
        for peer in (ewa_mesa, ewa_numpy)
    )
    for name in mesa:
        first, second = mesa[name].mean(), numpy[name].mean()
        error = np.hypot(mesa[name].sem(), numpy[name].sem())
        yield (
            abs(first - second) <= STANDARD_ERRORS * error,
            f"{label}, {name}: Mesa {first:.4f}, NumPy {second:.4f}, standard error {error:.4f}",
        )


def _by_session(table: pd.DataFrame) -> pd.DataFrame:
    """Sessions are independent, so their means give honest standard errors."""
    choice = table["choice"].astype(object)
    optimal = (choice == table["optimal"].astype(object)).astype(float)
    follows = (choice == table["seen_choice1"].astype(object)).astype(float)
    measures = {
        "optimal": optimal,
        "optimal after a change": optimal.where(table["after_change"]),
        "optimal after migration": optimal.where(table["after_migration"]),
        "payoff": table["payoff"],
        "same as box 1": follows,
        "same as a veteran in box 1": follows.where(table["seen_experience1"].fillna(0) > 15),
        "same as last time": choice == choice.groupby(table["individual"]).shift(),
        "choices shown": table.filter(like="shown_choice").count(axis=1),
        "choices seen": table.filter(like="seen_choice").count(axis=1),
        "experiences seen": table.filter(like="seen_experience").count(axis=1),
    }
    return pd.DataFrame(measures).groupby(table["session"]).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--sessions", type=int, default=500)
    args = parser.parse_args()
    failed = False
    for results in (
        likelihoods(args.shared),
        simulators("Table 1", ewa_farming.TYPICAL, args.sessions),
        simulators("keen copiers", KEEN, args.sessions),
    ):
        for passed, message in results:
            print("ok    " if passed else "FAILED", message)
            failed |= not passed
    sys.exit(failed)


if __name__ == "__main__":
    main()
