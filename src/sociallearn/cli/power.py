from pathlib import Path
from typing import Any

import click

from sociallearn.cli import options


def _grid(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, list[float]]:
    grid: dict[str, list[float]] = {}
    for text in given:
        name, _equals, values = text.partition("=")
        try:
            numbers = [int(x) if x.strip().isdigit() else float(x) for x in values.split(",")]
        except ValueError:
            raise click.BadParameter(f"{text!r} should look like sessions=5,10,25.") from None
        grid.setdefault(name.strip(), []).extend(numbers)
    return grid


@click.command(
    "power",
    epilog='Example: sociallearn power farming --test "conformity > 1" --vary sessions=5,10,25 '
    "--out power",
)
@click.argument("design")
@options.agents
@click.option(
    "--test",
    multiple=True,
    required=True,
    help='What the study should show, as in "social_weight.after_migration > 0". Repeatable.',
)
@click.option(
    "--vary",
    multiple=True,
    callback=_grid,
    metavar="NAME=A,B,...",
    help="Values of sessions, group_size, rounds or another number of the design. Repeatable.",
)
@click.option(
    "--sessions", type=options.COUNT, default=5, show_default=True, help="Unless they are varied."
)
@options.study
@click.option("--model", help="A named model to fit.  [default: the study's, or the agents' own]")
@click.option(
    "--replicates", type=options.COUNT, default=100, show_default=True, help="For each design."
)
@click.option("--target", default=0.8, show_default=True, help="The power asked for.")
@click.option("--interval", default=0.89, show_default=True, help="Probability in each interval.")
@click.option("--workers", type=options.COUNT, help="Fits at a time.  [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--chains", type=options.COUNT, default=1, show_default=True, help="For each fit.")
@click.option("--draws", type=options.COUNT, help="Fixed, quick fits of so many draws a chain.")
@click.option(
    "--max-draws", type=options.COUNT, default=10_000, show_default=True, help="The cap on draws."
)
@options.out_folder
@options.seed
@options.overwrite
def command(design: str, out: Path, **settings: Any) -> None:
    """Simulate and refit a study many times, to see how large it must be.

    DESIGN is farming, farming-solo, reversal or a TOML file. Each replicate is saved as it
    finishes, and the same command resumes a run. The exit status is 3 if over a tenth of some
    design's fits went wrong.
    """
    from sociallearn import power
    from sociallearn.output import say

    result = power(design, out=out, **settings)
    click.echo(result)
    say(f"Saved. The report is {out / 'report.html'}")
    if not result.trusted:
        raise SystemExit(options.UNTRUSTED)
