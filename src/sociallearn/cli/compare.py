from pathlib import Path
from typing import Any

import click

from sociallearn.cli import options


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
    from sociallearn import compare_individuals
    from sociallearn.output import claim_table, say, write_table

    if out:
        claim_table(out, settings["overwrite"])
    comparison = compare_individuals(fits, folds or 0, out=report, **settings)
    click.echo(f"{comparison}\n")
    if not folds:
        say("To learn which model best predicts new individuals, add --folds 5.")
    if out:
        write_table(comparison.ranking, out)
    if report:
        say(f"Saved. The report is {report / 'report.html'}")
