from pathlib import Path

import click

import sociallearn as sl
from sociallearn.cli import options
from sociallearn.cli.results import finish


@click.command("demo", epilog="Example: sociallearn demo --out demo")
@click.option("--out", type=options.PATH, help="A folder for the data, the fit and its report.")
@options.seed
@options.overwrite
def command(out: Path | None, seed: int, overwrite: bool) -> None:
    """Simulate a small study, fit it, and show true against recovered values."""
    fit, recovery = sl.demo(out, seed=seed, overwrite=overwrite)
    click.echo(f"{fit.verdict}\n\n{sl.rounded(recovery).to_string(index=False)}")
    sl.output.say(
        "\nlow and high bound 89% intervals, so about one in nine should miss the true value."
    )
    finish(out, failed=fit.verdict.failed)
