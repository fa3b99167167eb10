from pathlib import Path

import click

import sociallearn as sl
from sociallearn.cli import options
from sociallearn.cli.results import opened

# The options that each figure takes.
_TAKES = {
    "estimates": {"--by"},
    "priors": set(),
    "individuals": {"--individuals"},
    "checks": {"--by", "--data", "--study"},
}


@click.command("plot", epilog="Example: sociallearn plot run --what checks --by sex --out sex.pdf")
@options.fit
@click.option(
    "--what",
    type=click.Choice(list(_TAKES)),
    required=True,
    help="The estimates, priors behind posteriors, individuals' choices against their predicted "
    "probabilities, or predictive checks.",
)
@click.option("--by", help="A column to draw the estimates over, or to split the checks by.")
@click.option("--individuals", multiple=True, help="One to draw. May be repeated.  [default: all]")
@click.option(
    "--data",
    type=options.PATH,
    multiple=True,
    help="The fit's data, with --study, if --by names a column that the fit does not hold.",
)
@options.study
@options.out_figure
@options.seed
@options.overwrite
def command(
    fit: Path,
    what: str,
    by: str | None,
    individuals: tuple[str, ...],
    data: tuple[Path, ...],
    study: Path | None,
    out: Path,
    seed: int,
    overwrite: bool,
) -> None:
    """Draw a figure of a fit, for a manuscript."""
    given = {"--by": by, "--individuals": individuals, "--data": data, "--study": study}
    for name in (name for name, value in given.items() if value and name not in _TAKES[what]):
        raise click.UsageError(f"{name} does not go with --what {what}.")
    if study and not data:
        raise click.UsageError("--study says how to read --data, so it goes only with that.")
    sl.output.claim_file(out, options.FIGURE_ENDINGS, overwrite)
    loaded = opened(fit)
    if what == "checks":
        again = sl.read(data, study) if data else None
        checks = sl.predictive_checks(loaded, by=by, data=again, seed=seed)
        click.echo(checks)
        figure = checks.plot()
    elif what == "individuals":
        figure = sl.plot_individuals(loaded, individuals)
    else:
        figure = sl.plot_priors(loaded) if what == "priors" else loaded.plot(by)
    figure.write(out)
