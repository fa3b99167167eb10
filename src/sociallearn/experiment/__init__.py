"""The oTree project template, and starting and exporting it."""

from sociallearn.experiment.attendance import play_bots
from sociallearn.experiment.project import new
from sociallearn.experiment.records import export
from sociallearn.experiment.session import run

__all__ = ["export", "new", "play_bots", "run"]
