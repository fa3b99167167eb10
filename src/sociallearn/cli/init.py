from pathlib import Path

import click

import sociallearn as sl
from sociallearn.cli import options


@click.command("init", epilog="Example: sociallearn init choices.csv > study.toml")
@options.data
@click.option("--sheet", help="The sheet of a workbook, or the object of an R file, to read.")
@click.option("--app", help="The app to read, in oTree's wide export of several.")
@click.option("--encoding", default="utf-8", show_default=True, help="Of a text file.")
def command(data: tuple[Path, ...], sheet: str | None, app: str | None, encoding: str) -> None:
    """Print a commented study file for DATA: a file, several files or a folder."""
    # Bytes, because TOML is UTF-8 whatever the terminal's encoding is.
    click.echo(sl.starter_study(data, sheet=sheet, app=app, encoding=encoding).encode(), nl=False)
