from pathlib import Path

import click

from sociallearn.cli import options


@click.command("init", epilog="Example: sociallearn init choices.csv > study.toml")
@click.argument("data", type=options.PATH)
@click.option("--sheet", help="The sheet to read, in a workbook with several.")
@click.option("--encoding", default="utf-8", show_default=True, help="Of a text file.")
def command(data: Path, sheet: str | None, encoding: str) -> None:
    """Print a commented study file for these columns."""
    from sociallearn.api.read import starter_study

    # Bytes, because TOML is UTF-8 whatever the terminal's encoding is.
    click.echo(starter_study(data, sheet=sheet, encoding=encoding).encode(), nl=False)
