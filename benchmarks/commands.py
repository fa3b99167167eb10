"""Everything but sampling, on a small and a large study, in Python and through the command.

python -m benchmarks.commands [WORD ...]

The fits that it works on are quick ones with as many stored draws as a converged fit has.
With WORDs, only the rows that hold one are run.
"""

import tempfile
from pathlib import Path

import sociallearn as sl
from benchmarks import common

SESSIONS = 3, 625  # of eight individuals


def jobs(folder, sessions):
    """For each, a call and the command that does the same, if there is one."""
    file, out = folder / "choices.csv", ["--overwrite", "--out"]
    sl.simulate("farming", sessions=sessions, seed=1).to_csv(file, index=False)
    paths = [folder / "asocial", folder / "social"]
    for path, social in zip(paths, ([], ["conformity"]), strict=True):
        model = sl.EWA(social=social, default="1", sensitivity="1 + (1 | individual)")
        model.fit(sl.read(file), draws=500, progress=False).save(path)
    fit = sl.load(paths[1])
    yield (
        "simulate",
        (
            lambda: sl.simulate("farming", sessions=sessions),
            ["simulate", "farming", "--sessions", sessions, *out, folder / "simulated.csv"],
        ),
    )
    yield "init", (lambda: sl.starter_study(file), ["init", file])
    yield "check", (lambda: sl.check(file), ["check", file])
    yield "load", (lambda: sl.load(paths[1]), None)
    yield "summary", (lambda: sl.load(paths[1]).summary(), None)
    for what in ("draws", "effects", "trials"):
        yield (
            f"export {what}",
            (
                lambda what=what: sl.export(fit, what),
                ["export", paths[1], "--what", what, *out, folder / "exported.csv"],
            ),
        )
    yield "compare", (lambda: sl.compare(paths), ["compare", *paths])
    yield "predictive_checks", (lambda: sl.predictive_checks(fit), None)
    larger = {"larger": sl.designs.farming(group_size=8)}
    yield "what_if", (lambda: sl.what_if(fit, larger, sessions=sessions), None)


def main():
    for sessions in SESSIONS:
        print(f"{f'{8 * sessions:,} individuals':20}  Python s   command", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            for label, (call, arguments) in jobs(Path(folder), sessions):
                if not common.asked_for(label):
                    continue
                seconds = common.timed(call)[0]
                whole = arguments and common.run_process([*common.COMMAND, *arguments])[0]
                print(f"{label:20}{seconds:10.2f}{f'{whole:10.1f}' if whole else ''}", flush=True)


if __name__ == "__main__":
    main()
