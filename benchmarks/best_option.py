"""Does the best-option model learn as people do, and predict new individuals better?

python -m benchmarks.best_option [--folds 2]

Cross-fit: alternate sessions form two halves. New participants are simulated from the fit to each
half, standing in for the other, and all are scored together against the 25 human sessions.
"""

import numpy as np
import pandas as pd

import sociallearn as sl
from benchmarks import common
from sociallearn.data.subset import subset
from sociallearn.papers.deffner2020 import curve_errors, optimal_curves

COPIES = 100  # simulated sessions for each real one


def cross_fit(model, data):
    half = np.unique(data.community, return_inverse=True)[1] % 2
    tables = []
    for fitted in (0, 1):
        fit = model.fit(subset(data, half == fitted), progress=False)
        print(f"Half {fitted + 1}: {fit.verdict}", flush=True)
        sessions = len(np.unique(data.community[half != fitted]))
        table = sl.simulate("farming", fit, COPIES * sessions, seed=fitted)
        tables.append(
            table.assign(
                individual=table.individual * 2 + fitted, session=table.session * 2 + fitted
            )
        )
    return pd.concat(tables, ignore_index=True)


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--folds", type=int, default=2, help="0 skips the held-out individuals")
    options = parser.parse_args()
    data = sl.read(common.farming_file(options))
    simulated = cross_fit(sl.EWA.named("best-option"), data)
    print(f"Share optimal: {(simulated.choice == simulated.optimal).mean():.3f}. Error by clock:")
    print(
        curve_errors(optimal_curves(simulated), optimal_curves(data.table)).round(4).to_string(),
        flush=True,
    )
    if options.folds:
        fits = {name: sl.EWA.named(name).fit(data) for name in ("baseline", "best-option")}
        print(sl.compare(fits, options.folds).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
