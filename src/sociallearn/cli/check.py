from pathlib import Path

import click

import sociallearn as sl
from sociallearn.cli import options


@click.command("check", epilog="Example: sociallearn check choices.csv --study study.toml")
@options.data
@options.study
@click.option("--shown", is_flag=True, help="Count every box shown, not only those looked at.")
def command(data: tuple[Path, ...], study: Path | None, shown: bool) -> None:
    """Say what was understood of DATA, and what would stop a fit."""
    click.echo(sl.check(data, study, shown=shown))
