"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

PATH = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)
UNTRUSTED = 3  # the exit status for a result that was saved but cannot be relied on

seed = click.option(
    "--seed", type=click.IntRange(min=0), default=1, show_default=True, help="Random seed."
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace an earlier result.")
study = click.option("--study", type=PATH, help="A study file (TOML).")
agents = click.option(
    "--agents",
    type=PATH,
    help="An agents file or a fit's folder.  [default: Table 1 of Deffner et al.]",
)
out_folder = click.option("--out", type=PATH, required=True, help="Folder for the results.")
out_table = click.option("--out", type=PATH, required=True, help="A .csv or .parquet file.")


def sampling(command: Callable[..., None]) -> Callable[..., None]:
    for name, default, text in (
        ("--max-draws", 10_000, "The cap on draws a chain."),
        ("--draws", None, "A fixed, quick run of so many draws a chain."),
        ("--cores", None, "The most cores to use.  [default: all]"),
        ("--chains", 4, "Chains to run."),
    ):
        command = click.option(name, type=COUNT, default=default, show_default=True, help=text)(
            command
        )
    return command
