"""Design, simulate, run and fit social-learning experiments."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `sociallearn --help` imports no numerical library.
_HOMES = {
    "CCM": "api.ccm",
    "EWA": "api.ewa",
    "Fit": "api.fit",
    "InputError": "support.errors",
    "check": "api.read",
    "compare": "api.compare",
    "export": "api.export",
    "example_path": "api.read",
    "load": "api.fit",
    "plot_schedule": "api.schedule",
    "starter_study": "api.read",
    "power": "api.power",
    "predictive_checks": "api.checks",
    "recover": "api.recovery",
    "recover_models": "api.recovery",
    "what_if": "api.what_if",
    "read": "api.read",
    "simulate": "api.simulate",
}
_MODULES = ["designs", "experiment", "rules"]
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
