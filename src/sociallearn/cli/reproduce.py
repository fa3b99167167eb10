from pathlib import Path

import click

from sociallearn.cli import options


@click.group("reproduce", epilog="Example: sociallearn reproduce gildea2025 --out gildea")
def command() -> None:
    """Make every table and figure of a paper."""


@command.command(epilog="Example: sociallearn reproduce gildea2025 --runs 100 --out gildea")
@options.out_folder
@click.option(
    "--runs",
    type=options.COUNT,
    default=1000,
    show_default=True,
    help="Runs of ten agents for each curve. Lone agents get ten times as many, the map a tenth.",
)
@options.seed
@options.overwrite
def gildea2025(out: Path, runs: int, seed: int, overwrite: bool) -> None:
    """Collective learning under the Conspecific Cue Model, as we reconstruct it."""
    from sociallearn.papers.gildea2025 import reproduce, tally
    from sociallearn.support.progress import say

    for line in tally(reproduce(out, runs, seed, overwrite)):
        say(line)
    say(f"Wrote {out / 'report.html'}")
