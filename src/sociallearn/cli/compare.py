from pathlib import Path

import click

from sociallearn.cli import options

_QUESTIONS = {
    "loo": "how well is one more choice of a known individual predicted? (PSIS-LOO by trial. The "
    "choice left out still shapes later attractions, so this is not a forecast.) `unreliable` "
    "counts trials whose Pareto k is too high.",
    "kfold": "how well is a new individual's whole series predicted? (Held out by K-fold, with "
    "their effects integrated out.) `unreliable` counts individuals whose integral is rough.",
}


@click.command("compare", epilog="Example: sociallearn compare run1 run2 --folds 5")
@click.argument("fits", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--folds",
    type=click.IntRange(min=2),
    help="Also score held-out individuals, by fitting each model this many more times.",
)
@click.option("--out", type=options.PATH, help="A .csv or .parquet file for the table.")
@options.seed
@options.overwrite
def command(
    fits: tuple[Path, ...], folds: int | None, out: Path | None, seed: int, overwrite: bool
) -> None:
    """Rank fits of the same choices by predictive accuracy."""
    from sociallearn import compare
    from sociallearn.output import claim_table, say, write_table

    if out:
        claim_table(out, overwrite)
    table = compare(fits, folds or 0, seed=seed)
    if not table.converged.all():
        say("Do not trust this ranking yet: some fits did not converge.\n")
    for score, rows in table.groupby("score", sort=False):
        shown = rows.drop(columns="score").dropna(axis=1, how="all")
        click.echo(f"{score}: {_QUESTIONS[score]}\n")
        click.echo(f"{shown.to_string(index=False, float_format='{:.2f}'.format)}\n")
    if not folds:
        say("To learn which model best predicts new individuals, add --folds 5.")
    if out:
        write_table(table, out)
