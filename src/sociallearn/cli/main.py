"""The `sociallearn` command. The API loads only when a command uses it, to keep --help quick."""

import atexit
import gc
import io
import runpy
import signal
import sys
from importlib import import_module
from typing import Any

import click

from sociallearn import InputError
from sociallearn.output import command_line

# Each is `command` in the module of that name.
_COMMANDS = [
    "demo",
    "check",
    "init",
    "priors",
    "fit",
    "validate",
    "compare",
    "export",
    "plot",
    "simulate",
    "power",
    "reproduce",
    "experiment",
]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return import_module(f"sociallearn.cli.{name}").command if name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with command_line():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when its reader has gone
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, epilog="Example: sociallearn demo --out demo")
@click.version_option(package_name="sociallearn")
@click.option(
    "--rules",
    type=click.Path(exists=True, dir_okay=False),
    multiple=True,
    help="Run this Python file first, for the learning rules that it registers.",
)
def main(rules: tuple[str, ...]) -> None:
    """Design, simulate, run and fit social-learning experiments."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # to stop as gently as on Ctrl-C
    # Searching the libraries' millions of objects for cycles costs a short command a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would redirect it in a code page
        sys.stdout.reconfigure(encoding="utf-8")
    for path in rules:
        runpy.run_path(path)
