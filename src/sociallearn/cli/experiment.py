from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import sociallearn as sl
from sociallearn.cli import options

_folder = click.argument("folder", metavar="DIR", type=options.PATH)


@click.group("experiment", epilog="Example: sociallearn experiment new lab --design farming")
def command() -> None:
    """Run the task with people, on oTree."""


@command.command(epilog="Example: sociallearn experiment new lab --design farming-solo")
@_folder
@click.option("--design", default="farming", show_default=True, help="A name or a TOML file.")
@options.count("--schedules", "How many sessions to draw payoffs for.", 200)
@click.option("--seed", type=click.IntRange(min=0), help="Random seed.  [default: a fresh one]")
@options.overwrite
def new(folder: Path, **settings: Any) -> None:
    """Write an oTree project that plays a design."""
    sl.experiment.new(folder, **settings)
    sl.output.say(
        f"Wrote {folder}. Put your approved consent text in {folder / 'texts'}, then start it with:"
    )
    sl.output.say(f"  sociallearn experiment run {folder}")
    sl.output.say("oTree's licence asks publications to cite Chen, Schonger & Wickens (2016).")


@command.command(epilog="Example: sociallearn experiment run lab --bots 7")
@_folder
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other computers join."
)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@options.count(
    "--sessions", "Games side by side; in a solo design, people.  [default: 1; online, no limit]"
)
@click.option(
    "--online", metavar="URL", help="Recruit by one link. URL is the server's public address."
)
@click.option(
    "--wait",
    type=click.IntRange(0, 86_400),
    help="The most seconds that anyone waits in the lobby.  [default: as in settings.py]",
)
@click.option(
    "--when-too-few",
    type=click.Choice(["smaller", "bots", "solo", "pay"]),
    help="What happens at that limit.  [default: as in settings.py]",
)
@click.option("--pilot", is_flag=True, help="Mark the session's pages and data as a pilot.")
@click.option(
    "--bots",
    type=click.IntRange(min=0),
    default=0,
    help="Simulated learners in each game of a pilot.",
)
@click.option("--agents", type=options.PATH, help="An agents file or a fit's folder, for the bots.")
@click.option("--language", help="A file in texts/: en or de.  [default: as in settings.py]")
@click.option(
    "--deadline",
    type=click.IntRange(0, 86_400),
    help="Seconds for each choice; 0 for no limit.  [default: as in settings.py]",
)
@click.option("--new", "fresh", is_flag=True, help="Do not resume an unfinished session.")
@options.seed
def run(folder: Path, **settings: Any) -> None:
    """Serve the project, and print the participants' links."""
    with suppress(KeyboardInterrupt):
        sl.experiment.run(folder, **settings)


@command.command(epilog="Example: sociallearn experiment bots lab --url https://study.example.org")
@_folder
@click.option("--url", required=True, help="The address of the server.")
@click.option("--agents", type=options.PATH, help="An agents file or a fit's folder.")
@options.seed
def bots(folder: Path, **settings: Any) -> None:
    """Play the bots of a server that `run` did not start."""
    with suppress(KeyboardInterrupt):
        sl.experiment.play_bots(folder, **settings)


@command.command(epilog="Example: sociallearn experiment export lab --out choices.csv")
@_folder
@options.out_table
@click.option("--pilots/--no-pilots", default=True, help="Keep pilots and demos (the default).")
@options.overwrite
def export(folder: Path, **settings: Any) -> None:
    """Write the choice table, and beside it the box events and the answers and pay."""
    sl.experiment.export(folder, **settings)
