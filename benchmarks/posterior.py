"""Saved fits of the paper's models against reference posteriors from a separate implementation.

python -m benchmarks.posterior FOLDER

FOLDER holds a fit named after each model, as the fits folder of `reproduce deffner2020` does.
"""

from pathlib import Path

import pandas as pd

import sociallearn as sl
from benchmarks import common


def main():
    parser = common.parser(__doc__)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    reference = pd.read_csv(options.shared / "reference/deffner2020_posterior.csv")
    print("Largest gap from the reference mean, in its posterior SDs; then the slowest SD.")
    for name in common.MODELS:
        fit = sl.load(options.folder / name)
        summary = fit.summary()
        rows = reference.query("model == @name").merge(
            summary, "left", ["parameter", "term", "kind"]
        )
        gaps = (abs(rows.mean_y - rows.mean_x) / rows.sd_x).groupby(rows.kind).max(skipna=False)
        sds = summary.query("kind == 'sd'")
        slowest = f"ESS {sds.ess_bulk.min():.0f}, R-hat {sds.r_hat.max():.3f}" if len(sds) else ""
        print(f"{name:10} converged {fit.converged}", gaps.round(2).to_dict(), slowest)


if __name__ == "__main__":
    main()
