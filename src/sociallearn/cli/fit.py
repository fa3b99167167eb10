from pathlib import Path
from typing import Any

import click

from sociallearn.cli import options


@click.command("fit", epilog="Example: sociallearn fit data.csv --model baseline --out run")
@click.argument("data", type=options.PATH, nargs=-1, required=True)
@options.study
@click.option("--model", help="baseline, contrasts, monotonic, gp, asocial or best-option.")
@options.out_folder
@click.option("--shown", is_flag=True, help="Use every box that was shown, not just those seen.")
@options.sampling
@click.option("--interval", default=0.89, show_default=True, help="Probability in each interval.")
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
    import sociallearn as sl
    from sociallearn.output import claim_fit, say

    claim_fit(out, settings["overwrite"])  # before the data, which may take long to read
    chosen, choices = sl.Model.from_study(study, model), sl.read(data, study, shown=shown)
    fit = chosen.fit(choices, out=out, **settings)
    click.echo(fit)
    say(f"Saved. The report is {out / 'report.html'}")
    if fit.verdict.failed:
        raise SystemExit(options.UNTRUSTED)
