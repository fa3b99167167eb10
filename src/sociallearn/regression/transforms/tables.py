"""A bound model's priors and varying terms, as the tables that compiled code reads."""

from collections.abc import Mapping, Sequence

import numpy as np

from sociallearn.regression.bound_model import BoundModel
from sociallearn.regression.transforms import transform
from sociallearn.regression.transforms.gaussian_process import PROCESS
from sociallearn.regression.transforms.transform import Centring, Priors
from sociallearn.support.arrays import Records, records

_FORMS = {
    "normal": transform.NORMAL,
    "student": transform.STUDENT,
    "exponential": transform.EXPONENTIAL,
}


def tabulate(bound: BoundModel) -> Priors:
    scalars = [
        {"element": index, "location": prior.location, "scale": prior.scale}
        | {"form": _FORMS[prior.standard[0]], "df": prior.standard[1]}
        for index, prior in bound.priors.items()
    ]
    shifts: list[tuple[int, int, float]] = []
    processes, squares = [], [np.empty(0)]
    for process in bound.processes:
        first, x = process.levels.first, process.levels.values
        # An offset's prior is its process's, and it is shifted before the intercept is.
        for offset in range(first, first + len(x)):
            scalars.append(
                {"element": offset, "location": process.origin, "scale": process.scale}
                | {"form": transform.FLAT, "df": 0}
            )
            if process.intercept is not None:
                shifts.append((offset, process.intercept, 1))
        processes.append(
            {"first": first, "levels": len(x), "settings": process.settings}
            | {"distances": sum(map(len, squares))}
        )
        squares.append(np.subtract.outer(x, x).ravel() ** 2)
    blocks: list[dict[str, float]] = []
    for grouping in bound.groupings.values():
        for block in grouping.blocks:
            blocks.append(
                {
                    "first_term": sum(each["terms"] for each in blocks),
                    "terms": len(block.terms),
                    "first_sd": grouping.sds[block.terms[0]],
                    "first_pair": block.first_correlation,
                    "levels": len(grouping.labels),
                    "eta": block.correlation.arguments.get("eta", 1.0),
                    "df": grouping.distribution.arguments.get("df", 0.0),
                }
            )
    monotonic_terms = [
        {"first": each.levels.first, "steps": len(each.levels.values) - 1}
        | {**each.prior.arguments}
        for each in bound.monotonic_terms
    ]
    return Priors(
        records(scalars, transform.SCALAR),
        np.array(shifts + bound.centring, transform.SHIFT),
        records(blocks, transform.BLOCK),
        records(monotonic_terms, transform.MONOTONIC),
        records(processes, PROCESS),
        np.concatenate(squares),
    )


def ordered_terms(bound: BoundModel, rank: Mapping[int, float] | None = None) -> Records:
    """Non-centred terms, each block's sorted by the `rank` of their SDs' places, which is 0 unless
    given."""
    terms, couplings = [], 0
    for name, grouping in bound.groupings.items():
        levels, sds = len(grouping.labels), grouping.sds
        rows: Sequence[int] = [
            row
            for block in grouping.blocks
            for row in sorted(block.terms, key=lambda row: (rank or {}).get(sds[row], 0))
        ]
        for earlier, row in enumerate(rows):
            terms.append(
                {"sd": sds[row], "first": bound.varying_slices[name].start + row * levels}
                | {"centred": False, "earlier": earlier, "first_coupling": couplings}
            )
            couplings += earlier * levels
    return records(terms, transform.TERM)


def non_centred(bound: BoundModel) -> Centring:
    precision, pull = np.zeros((2, bound.size))
    anchors = np.empty(0, transform.ANCHOR)
    return Centring(ordered_terms(bound), precision, pull, np.empty(0), anchors, np.empty(0))
