"""What the default strangers check adds to a fit, and how many fits' time `validate` takes.

Wall-clock seconds, with compiled code in the cache, through the command and through Python.
"""

import tempfile
from pathlib import Path

import sociallearn as sl
from benchmarks import common
from sociallearn.results.validation.strangers import check_strangers


def in_python(file, name):
    """The check is timed by itself, since a fit's time varies by more than the check takes."""
    model, data = sl.EWA.from_study(None, name), sl.read(file)
    model.fit(data, draws=8, chains=2, progress=False)  # to load the compiled code
    fitting, fit = common.timed(model.fit, data, strangers=False, progress=False)
    checking, _ = common.timed(check_strangers, fit.social, fit.draws, fit.sampling, 0.89, False)
    return fitting, checking, fit


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("studies", nargs="*", default=["small", "farming"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        sl.simulate("farming", sessions=5, seed=1).to_csv(folder / "small.csv", index=False)
        studies = {
            "small": (folder / "small.csv", None),
            "farming": (common.farming_file(options), "baseline"),
        }
        for label in options.studies:
            file, name = studies[label]
            fitting, checking, fit = in_python(file, name)
            added = checking / fitting
            print(f"{label}: fit {fitting:.1f} s, check {checking:.1f} s, {added:.0%}", flush=True)
            saving, _ = common.timed(fit.save, folder / label)
            words = ["validate", folder / label, "--out", folder / f"{label}-validation"]
            validating, _ = common.run_process([*common.COMMAND, *words])
            print(
                f"{label}: the validate command {validating:.0f} s, which is "
                f"{validating / fitting:.1f} fits, or {validating / (fitting + saving):.1f} "
                "with their reports",
                flush=True,
            )
