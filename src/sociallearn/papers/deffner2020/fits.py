"""The output folder's fits, each made once for its inputs."""

import json
import time
from pathlib import Path

import sociallearn as sl
from sociallearn import EWA, Choices, Fit, InputError, Sampling
from sociallearn.output import check_replaceable, holds, say, spelt, write_text

_FORMAT = 1
_FILES = [
    *("inputs.json", "report.html", "claims.csv", "table1.csv", "rules.csv", "strangers.csv"),
    "fits",
    *(
        f"{stem}.{ending}"
        for stem in ("figure[2-6]", "figureS[2-7]", "learning_rules")
        for ending in ("csv", "png", "pdf")
    ),
]


def claim_or_resume(out: Path, data: list[Choices], sampling: Sampling, overwrite: bool) -> None:
    """Only a run with the same data and settings may go on in a used folder unasked."""
    inputs = {
        "format": _FORMAT,
        "data": [sl.fingerprint(each) for each in data],
        **_settings(sampling),
    }
    saved, text = out / "inputs.json", json.dumps(inputs, indent=2)
    earlier = all(holds(saved, f'"{key}": ') for key in ("format", "data", "max_draws"))
    if earlier:
        if saved.read_bytes().split() == text.encode().split():
            return
        if not overwrite:
            raise InputError(
                f"{out} holds a run with other data or settings (see {saved.name}). Repeat those "
                f"to resume it, choose another name, or pass {spelt('overwrite', True)}."
            )
    check_replaceable(out, _FILES, lambda _: earlier, overwrite)
    (out / "report.html").unlink(missing_ok=True)  # it would describe fits that are about to go
    write_text(text, saved)


class Fits:
    def __init__(self, folder: Path, sampling: Sampling) -> None:
        self._folder, self._sampling = folder, sampling
        self.made: dict[str, Fit] = {}

    def get(self, name: str, model: EWA, data: Choices) -> Fit:
        fit = self._saved(name, model, data)
        if fit is None:
            fit = self._fit(name, model, data)
        else:
            say(f"{name}: reusing the saved fit.")
        self.made[name] = fit
        return fit

    def _saved(self, name: str, model: EWA, data: Choices) -> Fit | None:
        if not (self._folder / name / "report.html").is_file():  # the last file to be saved
            return None
        try:
            fit: Fit = sl.load(self._folder / name)
        except (InputError, KeyError):  # damaged, or of a rule whose parameters have changed
            return None
        unchanged = (
            fit.model.specification.tables() == model.on(data).tables()
            and _settings(fit.sampling) == _settings(self._sampling)
            and fit.was_fitted_to(data)
        )
        return fit if unchanged and fit.complete else None

    def _fit(self, name: str, model: EWA, data: Choices) -> Fit:
        say(f"{name}: fitting.")
        start = time.perf_counter()
        fit = model.fit(data, strangers=False, **self._sampling.model_dump())
        if not fit.complete:
            say(f"{name}: interrupted. Run the same command again to resume from this fit.")
            raise KeyboardInterrupt
        fit.save(self._folder / name, overwrite=True)
        say(f"{name}: took {time.perf_counter() - start:,.0f} s.")
        return fit


def _settings(sampling: Sampling) -> dict[str, object]:
    return sampling.model_dump(exclude={"cores"})  # the draws do not depend on it
