"""Null replay: what the model finds in agents who are known not to learn from each other."""

from functools import partial

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.designs.replay.study import Replay
from sociallearn.inference.short_run import short_run
from sociallearn.models.specification import DEFAULT_FORMULA
from sociallearn.results.applied_model import AppliedModel
from sociallearn.results.fit import FittedModel
from sociallearn.results.validation.control import AgainstControl
from sociallearn.results.validation.finding import Finding
from sociallearn.simulation.fitted import agents_from
from sociallearn.studies.validation.check import Repeater
from sociallearn.studies.validation.replays import remarks, replay_and_fit
from sociallearn.studies.workers import Json

_MOST_VARYING = 6  # biases that vary by individual; more would be slow, and each say little


class NullReplay:
    name, title = "null", "Null replay"
    question = (
        "The same learning rule is fitted with nothing social, but with any bias for an option. "
        "Such agents then replay the study's own schedule, and the social model is fitted to each "
        "replay. This shows what the design and the biases alone would produce. It cannot show "
        "what a wrong learning rule produces, since these agents follow the model's own."
    )

    def __call__(self, fit: FittedModel, repeat: Repeater) -> Finding:
        replay, model, times = Replay(fit.data), _asocial(fit), repeat.running.replicates
        (fitted,) = repeat("The asocial fit", partial(_fit, model, fit.data), 1)
        agents = agents_from(model, fit.data, np.array(fitted["population"]))
        results = repeat("Null replays", partial(replay_and_fit, fit.social, replay, agents), times)
        found = AgainstControl("null replays", fit.social, fit.draws.pooled, results, fit.interval)
        lines = found.sentences("that of asocial agents")
        if found.passed is False:
            lines.append("Agents who ignore each other could have produced such an estimate.")
        biased = len(model.bound.parameters.keys() - fit.bound.parameters.keys()) > 0
        method = (
            f"Agents from an asocial fit{' with option biases' * biased} replayed the study's "
            f"schedule {len(results)} times, and the social model was fitted to each replay."
        )
        lines += remarks(replay, results, times)
        return Finding(self.name, found.passed, lines, list(found.rows.values()), method)


def _asocial(fit: FittedModel) -> AppliedModel:
    specification = fit.model.specification.asocial(option_biases=True).meeting_data(fit.data)
    added = [x.name for x in specification.model.parameters if x.name not in fit.bound.parameters]
    tables = specification.tables()
    biases = dict.fromkeys(added, DEFAULT_FORMULA if len(added) <= _MOST_VARYING else "1")
    tables["formulas"] = tables.get("formulas", {}) | biases
    return AppliedModel.of(specification.parse(tables), fit.data)


def _fit(model: AppliedModel, data: Choices, seed: int) -> Json:
    if not model.bound.quantities:
        return {"population": [[]]}
    watched = model.bound.indices("effect", "sd")
    run = short_run(model.likelihood(data), lambda draws: draws[:, watched], seed)
    return {"population": run.draws.pooled.tolist()}
