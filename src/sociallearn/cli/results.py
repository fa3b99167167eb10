"""How commands begin with a saved fit, and how they end."""

from __future__ import annotations

from pathlib import Path

import sociallearn as sl

UNTRUSTED = 3  # the exit status for a result that was saved but cannot be relied on


def opened(path: Path) -> sl.Fit:
    fit = sl.load(path)
    if not fit.converged:
        sl.output.say(str(fit.verdict))
    return fit


def finish(folder: Path | None, failed: bool = False) -> None:
    if folder:
        sl.output.say(f"Saved. The report is {folder / 'report.html'}")
    if failed:
        raise SystemExit(UNTRUSTED)
