"""The design that a fit's data were played on, where that is known for certain."""

import numpy as np

from sociallearn import designs
from sociallearn.data.choices import Choices
from sociallearn.designs.consistency import already_played
from sociallearn.designs.design import Design
from sociallearn.designs.played_design import has_totals, played_design
from sociallearn.support.errors import InputError

# The two files of Deffner et al. (2020): their totals, and what must be said of their design.
_PUBLISHED: dict[str, tuple[list[float], str]] = {
    "farming": ([20000, 10104, 29465, 30000, 1010000, 50000, 197500, 290159.0], ""),
    "farming-solo": (
        [3700, 1717, 5385, 5560, 186850, 9250, 35150, 53162.0],
        ", except that in the study the best crop did not change with the move after round 90",
    ),
}


def recognise(data: Choices) -> tuple[Design, str]:
    """The design, and a phrase that says which it is. InputError says why there is none."""
    design, source = played_design(data), "the design that the data carry"
    for name, (totals, remark) in _PUBLISHED.items():
        if design is None and "best_mean" in data.table and has_totals(data, totals):
            design, source = designs.load(name), f"the {name} design of Deffner et al.{remark}"
    if design is None:
        raise InputError("The data do not carry their design.")
    people = data.table["bot"].to_numpy() == 0 if "bot" in data.table else data.fitted
    if data.starts.sum() > len(data.individuals) or not data.fitted[people].all():
        raise InputError("The study fits only some rows, or splits them into blocks.")
    if not (looks := _looks(data)):
        return design, source
    source += (
        f", looking as in the data at {looks['look_at_choice']:.0%} of others' choices and at the "
        f"experience behind {looks['look_at_experience']:.0%} of those"
    )
    with already_played():
        return design.replace(**looks), source


def _looks(data: Choices) -> dict[str, float]:
    """How often boxes were looked at, unless agents looked as the design says."""
    shown, seen = data.table.filter(regex=r"^shown_choice\d+$").count().sum(), data.demonstrations
    if not shown or data.tick is not None:  # within a trial, all neighbours were watched
        return {}
    boxes = data.description["data"].get("neighbours", {}).get("choice", [""])[0]
    if seen is None or boxes not in ("seen_choice1", "shown_choice1"):
        raise InputError("The study reads what was seen from other columns than the design's.")
    if boxes == "seen_choice1" and "dwell_choice1" not in data.table:
        return {}
    experience = seen.attributes.get("experience", np.zeros(0))
    return {
        "look_at_choice": round(float(len(seen.choice) / shown), 3),
        "look_at_experience": round(np.count_nonzero(experience) / max(len(experience), 1), 3),
    }
