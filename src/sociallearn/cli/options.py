"""Options that several commands share."""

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
out_folder = click.option("--out", type=PATH, required=True, help="Folder for the results.")
out_table = click.option("--out", type=PATH, required=True, help="A .csv or .parquet file.")
