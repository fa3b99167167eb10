"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)
FIGURE_ENDINGS = (".pdf", ".png", ".svg")


def count(name: str, text: str, default: int | None = None) -> Callable[[Any], Any]:
    return click.option(name, type=COUNT, default=default, show_default=True, help=text)


data = click.argument("data", type=PATH, nargs=-1, required=True)
fit = click.argument("fit", type=PATH)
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
out_figure = click.option("--out", type=PATH, required=True, help="A .pdf, .png or .svg file.")
interval = click.option(
    "--interval", default=0.89, show_default=True, help="Probability in each interval."
)
workers = count("--workers", "Fits at a time.  [default: one for each core]")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
draws = count("--draws", "A fixed, quick run of so many draws a chain.")
max_draws = count("--max-draws", "The cap on draws a chain.", 10_000)
chains = count("--chains", "Chains to run.", 4)
cores = count("--cores", "The most cores to use.  [default: all]")


def sampling(command: Callable[..., None]) -> Any:
    return chains(cores(draws(max_draws(command))))
