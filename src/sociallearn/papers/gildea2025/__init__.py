"""Gildea et al. (2025) under our reconstruction of its model."""

from sociallearn.papers.gildea2025.report import reproduce, tally

__all__ = ["reproduce", "tally"]
