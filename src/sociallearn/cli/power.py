import tomllib
from pathlib import Path
from typing import Any

import click

import sociallearn as sl
from sociallearn.cli import options
from sociallearn.cli.results import finish


def _grid(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for text in given:
        name, _equals, values = text.partition("=")
        if not (name.strip() and values.strip()):
            raise click.BadParameter(f"{text!r} should look like sessions=5,10,25.")
        grid.setdefault(name.strip(), []).extend(_values(values))
    return grid


def _values(text: str) -> list[Any]:
    """As they would be written in a design file, though a word needs no quotes."""
    try:
        return list(tomllib.loads(f"values = [{text}]")["values"])
    except tomllib.TOMLDecodeError as error:
        if set(text) & set("[]{}\"'"):
            raise click.BadParameter(f"{text!r} is not a list of TOML values: {error}.") from None
    if "," in text:
        return [each for part in text.split(",") for each in _values(part)]
    try:
        return [float(text)]  # TOML has no .5
    except ValueError:
        return [text.strip()]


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
    help='What the study should show: of a parameter, as in "conformity > 1", or of behaviour, as '
    'in "trials_to_criterion[group] < trials_to_criterion[alone]". Repeatable.',
)
@click.option(
    "--vary",
    multiple=True,
    callback=_grid,
    metavar="NAME=A,B,...",
    help="Values of sessions, of any key of the design, or of a typical value, effect or SD of the "
    "agents, such as conformity or sd.conformity. Repeatable.",
)
@options.count("--sessions", "Unless they are varied.  [default: 5, or a replay's own]")
@options.study
@click.option("--model", help="A named model to fit.  [default: the study's, or the agents' own]")
@options.count("--replicates", "For each design.", 100)
@click.option("--target", default=0.8, show_default=True, help="The power asked for.")
@options.interval
@options.workers
@options.scheduler
@options.count("--chains", "For each fit.", 1)
@options.draws
@options.max_draws
@options.out_folder
@options.seed
@options.overwrite
def command(design: str, out: Path, **settings: Any) -> None:
    """Simulate and refit a study many times, to see how large it must be.

    DESIGN is a named design such as farming, a TOML file, or the folder of a fit whose study is to
    be replayed. Each replicate is saved as it finishes, and the same command resumes a run. The
    exit status is 3 if over a tenth of some design's fits went wrong.
    """
    result = sl.power(design, out=out, **settings)
    click.echo(result)
    finish(out, failed=not result.trusted)
