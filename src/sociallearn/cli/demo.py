from pathlib import Path

import click

from sociallearn.cli import options


@click.command("demo", epilog="Example: sociallearn demo --out demo")
@click.option("--out", type=options.PATH, help="A folder for the data, the fit and its report.")
@options.seed
@options.overwrite
def command(out: Path | None, seed: int, overwrite: bool) -> None:
    """Simulate a small study, fit it, and show true against recovered values."""
    from sociallearn import demo, rounded
    from sociallearn.output import say

    fit, recovery = demo(out, seed=seed, overwrite=overwrite)
    click.echo(f"{fit.verdict}\n\n{rounded(recovery).to_string(index=False)}")
    say("\nlow and high bound 89% intervals, so about one in nine should miss the true value.")
    if out:
        say(f"The report is {out / 'report.html'}")
    if fit.verdict.failed:
        raise SystemExit(options.UNTRUSTED)
