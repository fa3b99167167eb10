"""The figures, tables and report.html of a power analysis, or of a recovery."""

from collections.abc import Sequence
from pathlib import Path

from sociallearn.models.description import describe_model
from sociallearn.report import study_figures
from sociallearn.report.meanings import OF_STUDIES
from sociallearn.report.page import FITTING, Page
from sociallearn.report.style import Figure, save_figure
from sociallearn.studies.model_recovery import ModelRecoveryTables
from sociallearn.studies.performance import CLEAR_RATE
from sociallearn.studies.power import PowerTables
from sociallearn.studies.recovery import RecoveryTables, Result, brief
from sociallearn.studies.runner import in_words, matching
from sociallearn.support.errors import unknown
from sociallearn.support.files import write_table

_MOST_PANELS = 18


def plot_power(result: PowerTables) -> Figure:
    labels, interval = result.outcome.labels, result.running.interval
    return study_figures.power_figure(result.table, labels, result.target, interval)


def plot_recovery(result: RecoveryTables, quantities: Sequence[str] | None = None) -> Figure:
    rows = matching(result.estimates, label := result.scenarios[-1].label)
    main = rows.kind.isin(["typical", "contrast", "effect", "sd"])
    main &= ~rows.quantity.str.contains(r"\.Intercept$|\[\d[\d.]*\]$")
    names = quantities or list(rows.quantity[main].unique()[:_MOST_PANELS])
    for name in set(names) - set(rows.quantity):
        raise unknown("quantity", name, rows.quantity.unique())
    return study_figures.recovery_figure(rows, names, in_words(label))


def plot_model_recovery(result: ModelRecoveryTables) -> Figure:
    return study_figures.model_recovery_figure(result.table, result.outcome.labels[1:])


def write_power(result: PowerTables, folder: Path) -> None:
    page = _page(result, "Power")
    for line in (*result.conclusions, result.method):
        page.text(line)
    caption = (
        "Power is the share of replicates that showed the claim. Bars are 95% Monte Carlo "
        "intervals. Dotted lines mark the power aimed for"
        + (", no bias, and the coverage that the intervals should have" * result.has_fits)
        + (", and a difference of zero" * bool(result.behaviour_claims))
        + "."
    )
    _show(page, folder / "power", result, plot_power(result), caption)
    if result.behaviour_claims:
        write_table(result.behaviour, folder / "behaviour.csv")
    if result.has_fits:
        write_recovery(
            RecoveryTables(result.outcome, result.scenarios, result.running), folder, page
        )
    else:
        page.write(folder / "report.html")


def write_recovery(result: RecoveryTables, folder: Path, page: Page | None = None) -> None:
    page = page or _page(result, "Parameter recovery")
    page.heading("Recovery of every quantity")
    caption = (
        "Each replicate's estimate and interval, in the last design. The red line marks the truth, "
        "and hollow points did not converge."
    )
    _show(page, folder / "recovery", result, plot_recovery(result), caption)
    _finish(result, page, folder, "estimates.csv")


def write_model_recovery(result: ModelRecoveryTables, folder: Path) -> None:
    page = _page(result, "Model recovery")
    caption = (
        "How often each model had the best PSIS-LOO score, with 95% Monte Carlo intervals. The "
        f"solid part is where it led every other in a one-sided t test at {CLEAR_RATE:.1%}."
    )
    _show(page, folder / "model_recovery", result, plot_model_recovery(result), caption)
    _finish(result, page, folder, "scores.csv")


def _page(result: Result, title: str) -> Page:
    outcome, running = result.outcome, result.running
    models = [each.model for each in result.scenarios[0].models.values()]
    populations = [kind for each in result.scenarios for kind in each.agents.types]
    models += [each.specification.model for each in populations]
    page = Page(title, cite=[source for each in models for source in each.sources])
    page.cite(each.agents.source for each in result.scenarios if not each.agents.types)
    page.explain(parameter for each in models for parameter in each.parameters)
    for note in result.notes:
        page.text(note)
    if not result.has_fits:
        page.text(
            f"Each design was simulated {running.replicates:,} times, with seed {running.seed}. No "
            "model was fitted. A number after ± is a Monte Carlo standard error."
        )
        return page
    page.cite([*FITTING, *["loo"] * (len(result.scenarios[0].models) > 1)])
    page.verdict(outcome.verdict, bool(result.replicates.converged.all()) and not outcome.caveats)
    chains = (
        "one chain, which was compared with itself"
        if running.chains == 1
        else f"{running.chains} chains"
    )
    length = (
        f"for {running.draws:,} draws" if running.draws else "until it converged or reached its cap"
    )
    page.text(
        f"Each design was simulated and fitted {running.replicates:,} times, with seed "
        f"{running.seed} and {running.interval * 100:g}% highest-density intervals. "
        f"Each of these replicates was fitted {length}, with {chains}. "
        "A number after ± is a Monte Carlo standard error."
    )
    return page


def _show(
    page: Page,
    stem: Path,
    result: PowerTables | RecoveryTables | ModelRecoveryTables,
    figure: Figure,
    caption: str,
) -> None:
    table, labels = result.table, result.outcome.labels
    save_figure(figure, table, stem)
    page.figure(figure, caption)
    meanings = dict.fromkeys(labels, "a setting that was varied") | OF_STUDIES
    page.table(brief(table), f"{stem.name}.csv has more columns.", meanings)


def _finish(result: Result, page: Page, folder: Path, rows: str) -> None:
    for name, model in result.scenarios[0].models.items():
        page.heading(f"The fitted model{name and ': '}{name}")
        page.code(describe_model(model, None))
    write_table(result.replicates, folder / "replicates.csv")
    write_table(result.outcome.rows, folder / rows)
    page.write(folder / "report.html")
