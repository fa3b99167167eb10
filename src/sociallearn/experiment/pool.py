"""Schedules as the JSON files that a project plays, and back again."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sociallearn import InputError
from sociallearn.designs import Design, Schedule
from sociallearn.experiment.features import features, numbers
from sociallearn.live import BY_SESSION, already_played, draw_payoffs

FORMAT = 2
ADDED_COLUMNS = ("pilot", "started_as", "people_in_game", "people_in_group", "interval")
_MOST_IN_A_SESSION = 1_000_000  # the server holds each schedule in memory
_MOST_IN_A_POOL = 50_000_000


def check_playable(design: Design, schedules: int) -> None:
    for variant in design.variants:
        for problem in _problems(variant):
            raise InputError(problem)
    largest = max(each.rounds * each.members for each in design.variants)
    least = len(design.variants)
    most = min(_MOST_IN_A_POOL // (largest * len(design.options)), 10_000)
    if not least <= schedules <= most:
        raise InputError(
            f"schedules must be from {least} to {most:,} for this design, not {schedules}."
        )


def _problems(design: Design) -> Iterator[str]:
    if design.turnover_every:
        yield "turnover_every: the lobby cannot promise a newcomer for a game that is under way."
    for key in ("types", "initial_attractions"):
        if getattr(design, key):
            yield f"{key}: describes simulated agents, and cannot be given to people. Take it out."
    for name, covariate in design.covariates.items():
        if covariate.by == "individual" and name not in design.shows:
            yield (
                f"covariates.{name}: would be made up for each person, and exported as if it were "
                "true of them. Take it out, and ask for it in the survey."
            )
    for name in {*design.covariates, *design.all_phases[0].conditions} & {*ADDED_COLUMNS}:
        yield f"{name}: the export has a column of this name. Choose another."
    size = design.rounds * design.members
    size *= max(len(design.options), 1 if design.alone else design.group_size - 1)
    if size > _MOST_IN_A_SESSION:
        yield (
            "The design is too large to play with people: rounds × members × options or boxes is "
            f"{size:,}, and the limit is {_MOST_IN_A_SESSION:,}."
        )


def best_total(design: Design) -> float:
    """The points that the best options give one player on average, in the richest condition."""
    totals = []
    for schedule in design.schedules(3 * len(design.variants), np.random.default_rng(0)):
        best = np.take_along_axis(schedule.mean, schedule.best[..., None], axis=3)
        if schedule.all_or_nothing:
            best = best * schedule.rewards[0] + (1 - best) * schedule.rewards[1]
        totals.append(best[:, schedule.period].mean() * schedule.shape[1])
    return float(max(0, *totals))


def write_pool(folder: Path, design: Design, schedules: int, seed: int) -> None:
    """The numbered files go through the conditions in turn."""
    rng = np.random.default_rng(seed)
    keys = design.model_dump(mode="json", exclude_defaults=True)
    fingerprint = hashlib.sha256(json.dumps(keys).encode()).hexdigest()[:16]
    conditions = {}
    folder.mkdir()
    for variant, drawn in enumerate(design.schedules(schedules, rng)):
        schedule, payoffs = _as_displayed(drawn, draw_payoffs(drawn, rng))
        shared = {name: each for name, each in schedule.to_json().items() if name not in BY_SESSION}
        told = {"features": features(schedule, payoffs), "numbers": numbers(schedule)}
        conditions[_condition(design, variant)] = shared | told | {"variant": variant}
        for index in range(len(payoffs)):
            own = {name: _listed(getattr(schedule, name), index) for name in BY_SESSION}
            path = folder / f"{seed}-{index * len(design.variants) + variant + 1:05}.json"
            _write(path, {"design": fingerprint, "payoffs": payoffs[index].tolist()} | own)
    members = max(each.members for each in design.variants)
    header = {"format": FORMAT, "design": fingerprint, "members": members}
    _write(folder / "layout.json", header | {"keys": keys, "conditions": conditions})


def _as_displayed(schedule: Schedule, payoffs: NDArray[Any]) -> tuple[Schedule, NDArray[Any]]:
    """People are paid, and the export holds, exactly the numbers that are on the screens."""
    scripted = schedule.scripted_payoff
    if schedule.decimals is None and (payoffs % 1).any():
        decimals = max(2, 2 - int(np.floor(np.log10(payoffs.std() or 1))))
        payoffs = payoffs.round(decimals)
        scripted = None if scripted is None else scripted.round(decimals)
    shown = {
        name: each.round(2) for name, each in schedule.covariates.items() if name in schedule.shows
    }
    schedule = replace(
        schedule, scripted_payoff=scripted, covariates={**schedule.covariates, **shown}
    )
    return schedule, payoffs if (payoffs % 1).any() else payoffs.astype(np.int64)


def _condition(design: Design, variant: int) -> str:
    covariates = design.variants[variant].covariates
    levels = {
        name: each.levels for name, each in covariates.items() if name not in design.covariates
    }
    return ", ".join(f"{name} {each[0]}" for name, each in levels.items() if each)


def _listed(values: Any, session: int) -> Any:
    if isinstance(values, Mapping):
        return {name: _listed(each, session) for name, each in values.items()}
    return None if values is None else values[session].tolist()


def read_entry(folder: Path, name: str) -> dict[str, Any]:
    try:
        entry: dict[str, Any] = json.loads((folder / f"{name}.json").read_bytes())
    except ValueError as error:
        raise InputError(f"{folder / name}.json is damaged: {error}.") from None
    return entry


def read_layout(folder: Path) -> dict[str, Any]:
    layout = read_entry(folder, "layout")
    if layout["format"] > FORMAT:
        raise InputError(
            f"The schedules have format {layout['format']}, but this version of sociallearn reads "
            f"formats up to {FORMAT}. Use the version that wrote the project."
        )
    return layout


def design_of(stored: Mapping[str, Any]) -> Design:
    """Of a layout or of a game's schedule. It may be one that would now be refused."""
    with already_played():
        design = Design.parse(stored["keys"], "schedules/layout.json")
        design.variants  # noqa: B018  # they are made on first use
    return design


def _write(path: Path, content: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(content, separators=(",", ":")), encoding="utf-8")
