from pathlib import Path
from typing import Any

import click

import sociallearn as sl
from sociallearn.cli import options
from sociallearn.cli.results import finish


@click.command("compare", epilog="Example: sociallearn compare run1 run2 --folds 5")
@click.argument("fits", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--folds",
    type=click.IntRange(min=2),
    help="Also score held-out individuals, by fitting each model this many more times.",
)
@click.option("--by", metavar="COLUMN", help="Give model frequencies for each of its values.")
@click.option("--out", type=options.PATH, help="A .csv or .parquet file for the ranking.")
@click.option(
    "--report", type=options.PATH, help="A folder for each individual's scores and a figure."
)
@options.seed
@options.overwrite
def command(
    fits: tuple[Path, ...],
    folds: int | None,
    out: Path | None,
    report: Path | None,
    **settings: Any,
) -> None:
    """Rank fits of the same choices by predictive accuracy, in all and by individual."""
    if out:
        sl.output.claim_table(out, settings["overwrite"])
    comparison = sl.compare_individuals(fits, folds or 0, out=report, **settings)
    click.echo(f"{comparison}\n")
    if not folds:
        sl.output.say("To learn which model best predicts new individuals, add --folds 5.")
    if out:
        sl.output.write_table(comparison.ranking, out)
    finish(report)
