"""Do agents from a fit of Toyokawa & Gaissmaier's four-armed task show the paper's finding, that
groups choose the better, risky option more often than lone learners?

python -m benchmarks.four_arms [the folder of that fit]
"""

import numpy as np

import sociallearn as sl
from benchmarks import common

STUDIES, PEOPLE = 200, 1000


def main():
    parser = common.parser(__doc__)
    parser.add_argument("fit", nargs="?", help="the folder of that fit, if it has been made")
    options = parser.parse_args()
    study = options.shared / "data/toyokawa2022/four_arms.toml"
    if options.fit:
        fit = sl.load(options.fit)
    else:
        data = sl.read(study.with_suffix(".csv"), study)
        fit = sl.Model.from_study(study).fit(data, seed=1, strangers=False)
    print("converged" if fit.converged else "NOT converged")
    alone = {"alone": sl.designs.four_arms(group_size=1)}
    runs = sl.what_if(fit, alone, "four-arms", sessions=PEOPLE // 5, studies=STUDIES)
    print(runs.table[runs.table.measure == "best"].to_string(index=False))

    table = sl.simulate("four-arms", fit, PEOPLE, seed=1)
    stated = {"sure1": 150, "sure2": 125, "sure3": 100, "risky": 200}
    sds = dict.fromkeys(stated, 10) | {"risky": np.sqrt(0.4 * 0.6 * 375**2 + 10**2)}
    for option, payoffs in table.groupby("choice").payoff:
        print(
            f"{option}: mean {payoffs.mean():.1f} ({stated[option]}), "
            f"SD {payoffs.std():.1f} ({sds[option]:.1f}), {len(payoffs):,} payoffs"
        )


if __name__ == "__main__":
    main()
