from pathlib import Path

import click

from sociallearn.cli import options


@click.command("check", epilog="Example: sociallearn check choices.csv --study study.toml")
@click.argument("data", type=options.PATH)
@options.study
@click.option("--shown", is_flag=True, help="Count every box shown, not only those looked at.")
def command(data: Path, study: Path | None, shown: bool) -> None:
    """Read the data and say what was understood."""
    from sociallearn.api.read import check

    click.echo(check(data, study, shown=shown))
