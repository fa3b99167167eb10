"""Do agents from a fit of Toyokawa & Gaissmaier's four-armed task show the paper's finding, that
groups choose the better, risky option more often than lone learners?

python -m benchmarks.four_arms [the folder of that fit]
"""

import numpy as np
import pandas as pd

import sociallearn as sl
from benchmarks import common

DRAWS, PEOPLE = 60, 4000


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
    settings = {"group": {}, "alone": {"network": [[]] * 5}}
    design, shares = sl.designs.four_arms(conditions={"setting": settings}), []
    for seed in range(DRAWS):
        table = sl.simulate(design, fit, 2 * PEOPLE // 5, seed=seed, one_population=True)
        late = table[table.trial > 35]
        shares.append((late.choice == "risky").groupby(late.setting).mean())
    shares = pd.DataFrame(shares).eval("difference = group - alone")
    print("The share of risky choices in the second half, over draws of the population:")
    print(shares.describe(percentiles=[0.055, 0.945]).round(3))

    table = sl.simulate("four-arms", fit, 1000, seed=1)
    stated = {"sure1": 150, "sure2": 125, "sure3": 100, "risky": 200}
    sds = dict.fromkeys(stated, 10) | {"risky": np.sqrt(0.4 * 0.6 * 375**2 + 10**2)}
    for option, payoffs in table.groupby("choice").payoff:
        print(
            f"{option}: mean {payoffs.mean():.1f} ({stated[option]}), "
            f"SD {payoffs.std():.1f} ({sds[option]:.1f}), {len(payoffs):,} payoffs"
        )


if __name__ == "__main__":
    main()
