from pathlib import Path
from typing import Any

import click

import sociallearn as sl
from sociallearn.cli import options
from sociallearn.cli.results import finish


@click.group("reproduce", epilog="Example: sociallearn reproduce gildea2025 --out gildea")
def command() -> None:
    """Make every table and figure of a paper."""


@command.command(epilog="Example: sociallearn reproduce gildea2025 --runs 100 --out gildea")
@options.out_folder
@options.count(
    "--runs",
    "Runs of ten agents for each curve. Lone agents get ten times as many, the map a tenth.",
    1000,
)
@options.seed
@options.overwrite
def gildea2025(out: Path, runs: int, seed: int, overwrite: bool) -> None:
    """Collective learning under the Conspecific Cue Model, as we reconstruct it."""
    from sociallearn.papers.gildea2025 import reproduce, tally

    for line in tally(reproduce(out, runs, seed, overwrite)):
        sl.output.say(line)
    finish(out)


@command.command(epilog="Example: sociallearn reproduce deffner2020 --draws 100 --out deffner")
@click.option(
    "--data",
    type=options.PATH,
    help="The authors' Data.zip, or a folder with its two files.  [default: download it]",
)
@options.out_folder
@options.sampling
@options.seed
@options.overwrite
def deffner2020(data: Path | None, out: Path, overwrite: bool, **sampling: Any) -> None:
    """Social learning in the farming experiment, from the authors' data.

    The same command again resumes from the fits that it has finished. The exit status is 3 if a
    fit cannot be trusted.
    """
    from sociallearn.papers.deffner2020 import reproduce

    result = reproduce(out, data, overwrite, **sampling)
    sl.output.say(str(result))
    finish(out, failed=result.failed)
