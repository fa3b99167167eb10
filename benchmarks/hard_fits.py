"""The time to a converged fit and its report, on posteriors that are hard.

python -m benchmarks.hard_fits [--before FOLDER] [STUDY ...]

Settings are the defaults, but for the strangers check, which is a fit of its own and is left out.
A run that passes the limit is killed. With --before, that version of the package runs instead.
"""

import tempfile
from pathlib import Path

import sociallearn as sl
from benchmarks import common

SLOPES = """[model]
social = ["conformity", "experience"]
[formulas]
default = "1 + (1 | individual)"
sensitivity = "1 + trial + (1 + trial | individual)"
social_weight = "1 + trial + (1 + trial | individual)"
"""
STUDENT = """[model]
social = ["conformity", "experience"]
[priors]
varying = "StudentT(4)"
"""
BEST_OPTION = """[model]
learning = "best-option"
"""


def studies(options, folder):
    """For each, a function that writes what it needs and returns the command's arguments."""

    def farmers(count, seed=11):
        sl.simulate("farming", sessions=count // 8, seed=seed).to_parquet(folder / "data.parquet")
        return folder / "data.parquet"

    def study(text):
        (folder / "study.toml").write_text(text)
        return "--study", folder / "study.toml"

    real, four_arms = common.farming_file(options), options.shared / "data/toyokawa2022/four_arms"
    return {
        "four-arms": lambda: [f"{four_arms}.csv", "--study", f"{four_arms}.toml"],
        "600-farmers": lambda: [farmers(600), "--model", "baseline"],
        "5000-farmers": lambda: [farmers(5000), "--model", "baseline"],
        "best-option": lambda: [real, *study(BEST_OPTION)],
        "best-option-misfit": lambda: [farmers(200), *study(BEST_OPTION)],
        "slopes": lambda: [real, *study(SLOPES)],
        "student-t": lambda: [real, *study(STUDENT)],
    }


def main():
    parser = common.parser(__doc__)
    parser.add_argument("studies", nargs="*")
    parser.add_argument("--before", type=Path, help="the src folder of an earlier version")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--limit", type=float, default=3600, help="seconds for each fit")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        known = studies(options, Path(folder))
        for name in options.studies or known:
            arguments = known[name]()
            for seed in options.seeds:
                out = Path(folder) / f"{name}-{seed}"
                words = [*common.COMMAND, "fit", *arguments, "--seed", seed, "--out", out]
                words += [] if options.before else ["--no-strangers"]
                seconds, memory = common.run_process(words, options.limit, (0, 3), options.before)
                verdict = "Stopped at the limit."
                if seconds < options.limit:
                    verdict = " ".join(sl.load(out).verdict.lines)
                print(
                    f"{name} seed {seed}: {seconds:.0f} s, {memory:.0f} MB. {verdict}", flush=True
                )


if __name__ == "__main__":
    main()
