"""How long the CCM takes to read and to fit, and a test of behaviour to be powered.

python -m benchmarks.ccm_fitting
"""

import sociallearn as sl
from benchmarks.common import posterior_of, seconds_per_gradient, timed

RATS = {
    "ccm": {},
    "typical": {"nonsocial_rate": 0.02, "social_rate": 0.01},
    "sd": {"nonsocial_rate": 0.4, "social_rate": 0.4},
}
DESIGN = sl.designs.reversal(100, 100, group_size=5)


def fits():
    """The default model, with both rates varying by individual, until it has converged."""
    for sessions in (12, 120):
        table = sl.simulate(DESIGN, RATS, sessions, seed=1)
        for column in ("tick", "order"):
            reading, data = timed(sl.read, table, within_trial=column)
            gradient = seconds_per_gradient(posterior_of(sl.CCM(), data), budget=0.3)
            line = f"{len(data):,} choices by {column}: read {reading:.2f} s"
            line += f", gradient {gradient * 1000:.2f} ms"
            if sessions == 12:
                seconds, fit = timed(sl.CCM().fit, data, strangers=False, progress=False)
                line += f", fit {seconds:.1f} s (converged: {fit.converged})"
            print(line, flush=True)


def behaviour():
    design = DESIGN.replace(conditions={"housing": {"group": {}, "alone": {"group_size": 1}}})
    test = "share_correct[group, phase == 2] > share_correct[alone, phase == 2]"
    settings = {"test": test, "sessions": 12, "workers": 1, "progress": False}
    seconds, _ = timed(sl.power, design, RATS, replicates=100, **settings)
    print(f"100 replicates of a test of behaviour, on one core: {seconds:.1f} s")


if __name__ == "__main__":
    fits()
    behaviour()
