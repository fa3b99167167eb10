from pathlib import Path
from typing import Any

import click

import sociallearn as sl
from sociallearn.cli import options
from sociallearn.cli.results import finish


@click.command("validate", epilog="Example: sociallearn validate run --out validation")
@options.fit
@options.out_folder
@options.count("--replicates", "Replays for null replay, and as many for recovery.", 16)
@options.workers
@options.scheduler
@options.seed
@options.overwrite
def command(fit: Path, out: Path, **settings: Any) -> None:
    """Check whether a fit really shows social learning.

    The checks are strangers, null replay, recovery on the study's own schedule, and prior
    sensitivity. Each extra fit is saved as it finishes, and the same command resumes a run. The
    exit status is 3 if the fit itself cannot be trusted.
    """
    validation = sl.validate(fit, out=out, **settings)
    click.echo(validation)
    finish(out, failed=validation.fit.verdict.failed)
