"""Deffner, Kleinow & McElreath (2020), from the authors' data."""

from sociallearn.papers.deffner2020.learning_curves import curve_errors, optimal_curves
from sociallearn.papers.deffner2020.report import Reproduction, reproduce

__all__ = ["Reproduction", "curve_errors", "optimal_curves", "reproduce"]
