from pathlib import Path
from typing import Any

import click

import sociallearn as sl
from sociallearn.cli import options
from sociallearn.cli.results import finish


@click.command("fit", epilog="Example: sociallearn fit data.csv --model baseline --out run")
@options.data
@options.study
@click.option("--model", help="baseline, contrasts, monotonic, gp, asocial or best-option.")
@options.out_folder
@click.option("--shown", is_flag=True, help="Use every box that was shown, not just those seen.")
@options.sampling
@options.interval
@click.option(
    "--strangers/--no-strangers",
    default=True,
    help="Check the social estimates against strangers' choices, in one short extra fit.",
)
@options.seed
@options.overwrite
def command(
    data: tuple[Path, ...],
    study: Path | None,
    model: str | None,
    out: Path,
    shown: bool,
    **settings: Any,
) -> None:
    """Fit a model, sampling until it has converged.

    If it was interrupted or reached the cap, the same command goes on from there.
    The exit status is 3 if the fit was saved but cannot be trusted.
    """
    sl.output.claim_fit(out, settings["overwrite"])  # before the data, which may take long to read
    chosen, choices = sl.Model.from_study(study, model), sl.read(data, study, shown=shown)
    fit = chosen.fit(choices, out=out, **settings)
    click.echo(fit)
    finish(out, failed=fit.verdict.failed)
