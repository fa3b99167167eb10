from pathlib import Path
from typing import Any

import click

from sociallearn.cli import options


@click.command("validate", epilog="Example: sociallearn validate run --out validation")
@click.argument("fit", type=options.PATH)
@options.out_folder
@click.option(
    "--replicates",
    type=options.COUNT,
    default=16,
    show_default=True,
    help="Replays for null replay, and as many for recovery.",
)
@click.option("--workers", type=options.COUNT, help="Fits at a time.  [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@options.seed
@options.overwrite
def command(fit: Path, out: Path, **settings: Any) -> None:
    """Check whether a fit really shows social learning.

    The checks are strangers, null replay, recovery on the study's own schedule, and prior
    sensitivity. Each extra fit is saved as it finishes, and the same command resumes a run. The
    exit status is 3 if the fit itself cannot be trusted.
    """
    from sociallearn import validate
    from sociallearn.output import say

    validation = validate(fit, out=out, **settings)
    click.echo(validation)
    say(f"Saved. The report is {out / 'report.html'}")
    if validation.fit.verdict.failed:
        raise SystemExit(options.UNTRUSTED)
