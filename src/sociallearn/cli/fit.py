from pathlib import Path
from typing import Any

import click

from sociallearn.cli import options


@click.command("fit", epilog="Example: sociallearn fit data.csv --model baseline --out run")
@click.argument("data", type=options.PATH)
@options.study
@click.option("--model", help="baseline, contrasts, monotonic, gp, asocial or best-option.")
@options.out_folder
@click.option("--shown", is_flag=True, help="Use every box that was shown, not just those seen.")
@options.sampling
@click.option("--interval", default=0.89, show_default=True, help="Probability in each interval.")
@options.seed
@options.overwrite
def command(
    data: Path,
    study: Path | None,
    model: str | None,
    out: Path,
    shown: bool,
    overwrite: bool,
    **settings: Any,
) -> None:
    """Fit a model, sampling until it has converged.

    The exit status is 3 if the fit was saved but cannot be trusted.
    """
    import sociallearn as sl
    from sociallearn.support.files import claim_folder
    from sociallearn.support.progress import say

    claim_folder(out, overwrite)
    chosen, choices = sl.EWA.from_study(study, model), sl.read(data, study, shown=shown)
    from sociallearn.api.fit import fit_model  # only now, so that a mistake shows at once

    fit = fit_model(chosen, choices, **settings)
    fit.save(out, overwrite)
    click.echo(fit)
    say(f"Saved. The report is {out / 'report.html'}")
    if fit.verdict.failed:
        raise SystemExit(options.UNTRUSTED)
