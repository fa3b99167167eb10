from pathlib import Path

import click

import sociallearn as sl
from sociallearn.cli import options


@click.command("priors", epilog="Example: sociallearn priors data.csv --study s.toml --out p.pdf")
@options.data
@options.study
@click.option("--model", help="A named model, in place of the study file's.")
@click.option("--by", help="A column to split the checks by.")
@options.out_figure
@options.seed
@options.overwrite
def command(
    data: tuple[Path, ...],
    study: Path | None,
    model: str | None,
    by: str | None,
    out: Path,
    seed: int,
    overwrite: bool,
) -> None:
    """Before fitting, list a model's priors, and draw DATA beside what those priors expect."""
    sl.output.claim_file(out, options.FIGURE_ENDINGS, overwrite)
    chosen, choices = sl.Model.from_study(study, model), sl.read(data, study)
    checks = sl.prior_checks(chosen, choices, by=by, seed=seed)
    click.echo(f"{chosen.on(choices)}\n\n{checks}")
    checks.plot().write(out)
