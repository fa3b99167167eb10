import click


@click.group("reproduce", epilog="Example: sociallearn reproduce gildea2025 --out gildea")
def command() -> None:
    """Make every table and figure of a paper."""
