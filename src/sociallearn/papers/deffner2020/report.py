"""Run everything, and write the figures and the page."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sociallearn import Fit, Sampling
from sociallearn.output import reserved, say, write_table
from sociallearn.papers.deffner2020 import rules, strangers, table1
from sociallearn.papers.deffner2020.claims import claims_table
from sociallearn.papers.deffner2020.fits import Fits, claim_or_resume
from sociallearn.papers.deffner2020.runs import BY_CODE, Runs, fit_everything
from sociallearn.papers.deffner2020.sections import Section, paper_sections
from sociallearn.papers.deffner2020.source import read_data
from sociallearn.papers.tables import labelled
from sociallearn.papers.verdicts import FAILS, HOLDS, UNDECIDED
from sociallearn.report import FITTING, Page, save_figure

_PAIRINGS = {"as published": "baseline", "paired by code": BY_CODE}
_MEANINGS = {
    "Paper": "the number in the paper's Table 1",
    "Ours, as published": "our estimate from the authors' file as it is",
    "Ours, paired by code": "our estimate with the other pairing of mouse traces, described below",
    "The paper": "its claim, in our words",
    "Measure": "the number by which we judge the claim; σ is the social weight, f conformity, κ "
    "the demonstrator weight, β the experience bias, λ the sensitivity and φ the learning rate",
    "Reading": "where the measure must lie for the claim to hold",
    "Ours": "our estimate of the measure, with its interval",
    "Verdict": "whether the claim holds, fails or is undecided",
    "Difference": "in LOO from the best model",
    "Its s.e.": "the standard error of that difference",
    "Unreliable trials": "those whose LOO score is rough",
    "own group": "the estimate from what people really saw",
    "strangers": "the estimate when they are shown strangers' choices instead",
}


@dataclass(frozen=True, eq=False)
class Reproduction:
    fits: dict[str, Fit]
    claims: pd.DataFrame
    table1: pd.DataFrame
    rules: pd.DataFrame
    strangers: pd.DataFrame
    conclusions: list[str]  # which survive under the best-option model, and against strangers

    @property
    def failed(self) -> bool:
        return any(fit.verdict.failed for fit in self.fits.values())

    @property
    def warnings(self) -> list[str]:
        doubtful = [name for name, fit in self.fits.items() if not fit.converged]
        return [
            f"Do not trust these results yet: {len(doubtful)} of {len(self.fits)} fits did not "
            f"converge ({', '.join(doubtful)}). The end of the report says why."
        ] * bool(doubtful)

    @property
    def findings(self) -> list[str]:
        paper = self.claims[~self.claims["where"].isin([rules.NAME, strangers.NAME])]
        held = (paper["verdict"] == HOLDS).sum()
        lines = [f"{held} of the paper's {len(paper)} claims hold."]
        for verdict, label in ((FAILS, "Failing"), (UNDECIDED, "Undecided")):
            rows = paper[paper["verdict"] == verdict].groupby("claim", sort=False)["where"]
            if named := [f"{claim} ({', '.join(places)})" for claim, places in rows]:
                lines.append(f"{label}: {'; '.join(named)}.")
        return [*lines, *table1.tally(self.table1), *self.conclusions]

    def __repr__(self) -> str:
        return "\n".join([*self.warnings, *self.findings])


def reproduce(
    out: str | Path,
    data: str | Path | None = None,
    overwrite: bool = False,
    *,
    seed: int = 1,
    chains: int = 4,
    cores: int | None = None,
    draws: int | None = None,
    max_draws: int = 10_000,
) -> Reproduction:
    """Make every table and figure of Deffner et al. (2020), or resume doing so.

    Parameters
    ----------
    out : str or Path
        A folder for the fits, the figures and report.html.
    data : str or Path, optional
        The authors' Data.zip, or a folder with its two files. By default it is downloaded.
    overwrite : bool
        Whether to replace a run with other data or settings.
    seed, chains, cores, draws, max_draws : int
        For every fit, as in `EWA.fit`.

    Returns
    -------
    Reproduction
        With `fits`, `claims`, `table1`, `rules`, `strangers` and `findings`.

    Examples
    --------
    >>> result = reproduce("deffner", draws=100)  # doctest: +SKIP
    """
    settings = Sampling.parse(
        {"seed": seed, "chains": chains, "cores": cores, "draws": draws, "max_draws": max_draws}
    )
    files = read_data(data)
    with reserved(out) as folder:
        claim_or_resume(folder, list(files), settings, overwrite)
        return _write(
            folder, fit_everything(files, Fits(folder / "fits", settings), settings.seed), settings
        )


def _write(out: Path, runs: Runs, settings: Sampling) -> Reproduction:
    say("Simulating agents, comparing rules and drawing the figures.")
    beyond, comparison = rules.rules_section(runs)
    control, against, survivors = strangers.strangers_section(runs)
    sections = [*paper_sections(runs), beyond, control]
    result = Reproduction(
        runs.fits,
        labelled({each.name: claims_table(each.claims) for each in sections}, "where"),
        table1.table1(
            {label: table1.as_defined(runs.fits[name]) for label, name in _PAIRINGS.items()}
        ),
        comparison,
        against,
        rules.survival(runs) + survivors,
    )
    page = Page(
        "Deffner, Kleinow & McElreath (2020), reproduced", cite=["deffner2020", *FITTING, "loo"]
    )
    page.explain(result.fits["baseline"].model.specification.model.parameters)
    _introduce(page, result, settings.seed)
    _add_table1(page, result)
    for section in sections:
        _add_section(page, section, out)
    _add_fits(page, result)
    for name in ("claims", "table1", "rules", "strangers"):
        write_table(getattr(result, name), out / f"{name}.csv")
    page.write(out / "report.html")
    return result


def _introduce(page: Page, result: Reproduction, seed: int) -> None:
    if result.warnings:
        page.verdict(result.warnings, good=False)
    page.heading("Findings")
    for line in result.findings:
        page.text(line)
    page.heading("How claims are judged")
    page.text(
        "Each claim is given a measure and a reading, both ours. A claim holds if our 89% interval "
        "lies inside the reading's range, fails if it lies outside, and is otherwise undecided: "
        "the estimate may well point the paper's way. A claim of no clear difference holds if the "
        "interval covers the value. For a model's parameters we give the posterior median and the "
        "central interval, which leaves 5.5% on each side. "
        "For behaviour we give the mean and a t interval over sessions, "
        f"or over people who played alone. The seed is {seed}."
    )
    page.text(
        "The paper's supplement was not available to us. Figures S2 to S7 follow the main text and "
        "the authors' scripts, and S4 and S5 are judged by the trends claimed for Figure 4."
    )


def _add_table1(page: Page, result: Reproduction) -> None:
    published, by_code = (
        "{:.0%} against {:.0%}".format(*table1.following(result.fits[name].data.table))
        for name in _PAIRINGS.values()
    )
    page.heading("Table 1: the baseline model")
    page.table(
        table1.side_by_side(result.table1),
        "Posterior means and 89% intervals. SDs are on the link scale. A number differs if it is "
        f"further from the paper's than rounding plus {table1.TOLERANCE:g} posterior SDs.",
        _MEANINGS,
    )
    page.text(
        "The mouse traces say which boxes each person saw, and can be paired with the choices in "
        "two ways. The published file has one. The first version of the authors' preparation "
        "script sorts choices by seat and traces by participant code, then joins them by position; "
        "the last column does the same. Table 1 was probably computed that way, though the authors "
        "have not confirmed it. The published pairing looks right: people should match "
        f"a choice that they looked at more often than one they did not, and the rates are "
        f"{published} as published, but {by_code} paired by code. Everything else on this page "
        "uses the file as published."
    )


def _add_section(page: Page, section: Section, out: Path) -> None:
    page.heading(f"{section.name}: {section.title}")
    if section.text:
        page.text(section.text)
    for caption, table in section.tables.items():
        page.table(table, caption, _MEANINGS)
    if plot := section.plot:
        figure = plot.draw(plot.numbers)
        save_figure(figure, plot.numbers, out / plot.stem)
        page.figure(figure, plot.caption)
    rows = [(c.words, c.measure, c.reading, str(c.ours), c.verdict) for c in section.claims]
    heads = ["The paper", "Measure", "Reading", "Ours", "Verdict"]
    page.table(pd.DataFrame(rows, columns=heads), meanings=_MEANINGS)


def _add_fits(page: Page, result: Reproduction) -> None:
    page.heading("The fits")
    rows = [(name, " ".join(fit.verdict.lines)) for name, fit in result.fits.items()]
    page.table(
        pd.DataFrame(rows, columns=["Fit", "Convergence"]),
        "Each is a folder under fits/, with its own report, model and priors.",
    )
