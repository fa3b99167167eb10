from pathlib import Path

import click

import sociallearn as sl
from sociallearn.cli import options
from sociallearn.cli.results import opened

_PLAIN, _TYPESET = (".csv", ".csv.gz", ".parquet"), (".tex", ".docx")
_OF_DRAWS = ("draws", "effects", "loglik", "trials")
_CAPTIONS = {
    "estimates": "Typical values on the natural scale, and any SDs on the link scale",
    "conditions": "Typical values in each condition, on the natural scale",
    "summary": "Every estimate",
    "individuals": "Each individual's parameters, on the natural scale",
}


@click.command("export", epilog="Example: sociallearn export run --what estimates --out table.tex")
@options.fit
@click.option(
    "--what",
    type=click.Choice([*_CAPTIONS, "methods", *_OF_DRAWS]),
    required=True,
    help="For a manuscript: the main estimates, those for each condition, every estimate, each "
    "individual's, or a methods paragraph. For further analysis: draws of the population or of "
    "varying effects, each trial's log-likelihood in each draw, or a row for each trial.",
)
@click.option("--by", multiple=True, help="A column that makes the conditions. May be repeated.")
@click.option(
    "--out",
    type=options.PATH,
    required=True,
    help="A .csv or .parquet file, or for a manuscript .tex or .docx. Methods may be .txt.",
)
@options.overwrite
def command(fit: Path, what: str, by: tuple[str, ...], out: Path, overwrite: bool) -> None:
    """Write part of a fit as CSV, Parquet, LaTeX or Word."""
    if by and what != "conditions":
        raise click.UsageError("--by goes only with --what conditions.")
    endings = (*_TYPESET, ".txt") if what == "methods" else _PLAIN + _TYPESET * (what in _CAPTIONS)
    sl.output.claim_file(out, endings, overwrite)
    loaded = opened(fit)
    if what == "methods":
        sl.typeset(sl.methods(loaded), out, overwrite=overwrite)
        return
    table = sl.conditions(loaded, by) if what == "conditions" else sl.export(loaded, what)
    if out.suffix.lower() not in _TYPESET:
        sl.output.write_table(table, out)
        return
    caption = (
        f"{_CAPTIONS[what]}: posterior means with {loaded.interval * 100:g}% highest-density "
        "intervals."
        + " Correlations with payoff have central intervals." * (what in ("estimates", "summary"))
        + " The chains had not converged." * (not loaded.converged)
    )
    sl.typeset(table, out, caption, overwrite)
