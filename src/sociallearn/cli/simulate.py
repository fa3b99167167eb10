from pathlib import Path
from typing import Any

import click

import sociallearn as sl
from sociallearn.cli import options


@click.command(
    "simulate", epilog="Example: sociallearn simulate farming --sessions 25 --out choices.csv"
)
@click.argument("design")
@options.agents
@click.option(
    "--priors",
    metavar="MODEL",
    help="Draw the agents from the priors of a named model or a study file.",
)
@options.count("--sessions", "Sessions to play.  [default: 25, or a fit's own]")
@click.option("--same-individuals", is_flag=True, help="The fitted individuals, not new ones.")
@click.option(
    "--one-population", is_flag=True, help="One posterior or prior draw for all sessions."
)
@options.out_table
@options.seed
@options.overwrite
def command(
    design: str,
    agents: Path | None,
    priors: str | None,
    sessions: int | None,
    out: Path,
    overwrite: bool,
    **settings: Any,
) -> None:
    """Let agents play a design, and write the choice table.

    DESIGN is farming, farming-solo, reversal, four-arms, imitation, restless or a TOML file. With
    a fit's folder, that study is replayed, by its own agents unless others are given.
    """
    if agents and priors:
        raise click.UsageError("Give --agents or --priors, not both.")
    sl.output.claim_table(out, overwrite)
    source: Path | sl.Model | None = agents
    if priors:
        source = sl.Model.from_study(priors) if Path(priors).suffix else sl.EWA.named(priors)
    is_fit = design not in sl.designs.NAMES and (Path(design).is_dir() or design.endswith(".nc"))
    table = sl.simulate(design, source, sessions or (None if is_fit else 25), **settings)
    sl.output.write_table(table, out)
    sl.output.say(f"Wrote {len(table):,} choices to {out}")
