from pathlib import Path

import click

from sociallearn.cli import options


@click.command("export", epilog="Example: sociallearn export run --what draws --out draws.csv")
@click.argument("fit", type=options.PATH)
@click.option(
    "--what",
    type=click.Choice(["draws", "effects", "trials", "loglik"]),
    required=True,
    help="Draws of the population or of varying effects, a row for each trial, or each trial's "
    "log-likelihood in each draw.",
)
@options.out_table
@options.overwrite
def command(fit: Path, what: str, out: Path, overwrite: bool) -> None:
    """Write part of a fit as CSV or Parquet."""
    import sociallearn as sl
    from sociallearn.output import claim_table, say, write_table

    claim_table(out, overwrite)
    loaded = sl.load(fit)
    if not loaded.converged:
        say(str(loaded.verdict))
    write_table(sl.export(loaded, what), out)
