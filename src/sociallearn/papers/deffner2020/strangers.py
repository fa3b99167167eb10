"""Beyond the paper: which of its conclusions are left once strangers are the control."""

from collections.abc import Iterator
from math import inf

import numpy as np
import pandas as pd

from sociallearn import Fit
from sociallearn.papers.deffner2020.claims import Claim, posterior
from sociallearn.papers.deffner2020.estimates import DIFFERENCE, Floats, after_changes, typical
from sociallearn.papers.deffner2020.runs import BEST, BEST_CONTRASTS, STRANGERS, Runs
from sociallearn.papers.deffner2020.sections import Section
from sociallearn.papers.verdicts import FAILS, HOLDS, UNDECIDED

NAME = "Strangers"

_MODELS = {"the paper's model": ("baseline", "contrasts"), BEST: (BEST, BEST_CONTRASTS)}
_OUTCOMES = {HOLDS: "survives", FAILS: "is reversed", UNDECIDED: "does not survive"}
_UNSHOWN = "is not clear even with one's own group"
_AFTER = "migration − phase change"


def strangers_section(runs: Runs) -> tuple[Section, pd.DataFrame, list[str]]:
    """The section, its numbers, and a sentence on each conclusion."""
    rng, claims, rows = np.random.default_rng(runs.seed), [], []
    for model, names in _MODELS.items():
        real, control = (_measures(*(runs.fits[x + end] for x in names)) for end in ("", STRANGERS))
        for (words, measure, null, ours), (*_, theirs) in zip(real, control, strict=True):
            # A conclusion must hold in the real data, and by more than with strangers.
            excess = ours - np.maximum(rng.choice(theirs, len(ours)), null)
            what = f"{measure}, less the strangers' (at least {null:g}), under {model}"
            claims.append(Claim(words, what, posterior(excess), (0.0, inf)))
            shown = Claim(words, measure, posterior(ours), (null, inf)).verdict == HOLDS
            rows.append(
                {"conclusion": words, "model": model, "measure": measure}
                | {"own group": str(posterior(ours)), "strangers": str(posterior(theirs))}
                | {"verdict": _OUTCOMES[claims[-1].verdict] if shown else _UNSHOWN}
            )
    table = pd.DataFrame(rows)
    sentences = [
        f'Against strangers, "{words.lower()}" {_under(own)}.'
        for words, own in table.groupby("conclusion", sort=False)
    ]
    section = Section(
        NAME,
        "is it really social learning?",
        claims,
        text="Each model was fitted again, with what each person saw replaced by what the person "
        "in the same seat of another session saw in the same round. Crops were aligned by when "
        "they were best. Nobody can have copied those choices, so whatever they show comes from "
        "errors in the learning rule. A conclusion survives if its measure is clearly above both "
        "the strangers' and the value that means no effect. One that does not survive may still be "
        "true: the strangers' estimate of conformity is vague where their social weight is small.",
        tables={"Posterior medians and 89% intervals, with one's own group and strangers.": table},
    )
    return section, table, sentences


def _under(rows: pd.DataFrame) -> str:
    models = rows.groupby("verdict", sort=False).model.agg(" and under ".join)
    return ", but ".join(f"{verdict} under {names}" for verdict, names in models.items())


def _measures(plain: Fit, contrasts: Fit) -> Iterator[tuple[str, str, float, Floats]]:
    """Each conclusion, its measure, the value that means no effect, and the draws."""
    weight, conformity = (after_changes(contrasts, x) for x in ("social_weight", "conformity"))
    yield "People copy each other", "σ", 0.0, typical(plain, "social_weight", {})
    yield "People are conformist", "f", 1.0, typical(plain, "conformity", {})
    yield "More social learning after migration", f"σ, {_AFTER}", 0.0, weight[DIFFERENCE]
    yield "More conformist after migration", f"f, {_AFTER}", 0.0, conformity[DIFFERENCE]
