"""A paragraph for a paper's methods, made from what the fit and its model say of themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sociallearn.data.wording import counted
from sociallearn.inference.diagnostics import RULES, shortfall
from sociallearn.models.description import prior_lines
from sociallearn.results.fit import FittedModel
from sociallearn.support import citations
from sociallearn.support.citations import cited

_PRIORS_ON = {
    "effect": "the effects on",
    "sd": "the SD by {} of",
    "gp": "the Gaussian process of",
    "steps": "the monotonic steps of {}",
    "varying": "the effects that vary by {}",
    "correlation": "the correlations among effects by {}",
}


@dataclass(frozen=True, repr=False)
class Methods:
    """`text` is the paragraph, and `references` are the works that it cites."""

    text: str
    references: list[str]

    def __repr__(self) -> str:
        return "\n\n".join([self.text, "\n".join(self.references)])


def methods_of(fit: FittedModel) -> Methods:
    model = fit.model.specification.model
    sentences = [*_data(fit), *model.account, *_parameters(fit), _priors(fit), *_sampling(fit)]
    if fit.strangers and fit.strangers.method:
        sentences.append(fit.strangers.method)
    text = " ".join(sentences)
    references = {*model.sources, _sampler(fit), *[citations.R_HAT] * ("R-hat" in text)}
    return Methods(text, sorted(references))


def _data(fit: FittedModel) -> Iterator[str]:
    data = fit.data
    people = len(np.unique(data.individual[data.scored]))
    yield (
        f"We modelled {data.scored.sum():,} choices among {len(data.options)} options by "
        f"{counted(people, 'individual')}."
    )
    if missed := int((~data.made).sum()):
        yield f"The data also had {counted(missed, 'missed trial')}, with no likelihood."
    if unscored := int((~data.fitted & data.made).sum()):
        yield f"Individuals also learnt from {counted(unscored, 'choice')} that we did not fit."
    if left_out := len(data.description.get("left_out", ())):
        yield f"We left out {counted(left_out, 'individual')} with too few choices to fit."
    if kept := data.data_keys.get("keep_rows"):
        yield f"Only rows with {kept} were used."
    if data.starts.sum() > len(data.individuals):
        yield "Learning started afresh in each block."
    if data.payoff_scale != 1:
        yield f"Payoffs were multiplied by {data.payoff_scale:g}."


def _parameters(fit: FittedModel) -> Iterator[str]:
    specification = fit.model.specification
    free, by_formula = [], dict[str, list[str]]()
    for parameter in specification.model.parameters:
        text = specification.text(parameter)
        if isinstance(text, str):
            notes = filter(None, [parameter.meaning, f"{specification.link(parameter)} link"])
            free.append(f"{parameter.name} ({'; '.join(notes)})")
            by_formula.setdefault(f"~ {text}", []).append(parameter.name)
        else:
            yield f"We fixed {parameter.name} at {text:g}."
    yield f"We estimated {_listed(free)}."
    formulas = "; ".join(f"{text} for {_listed(names)}" for text, names in by_formula.items())
    one = len(by_formula) == 1
    yield (f"In the notation of lme4, the formula{' was' if one else 's were'} {formulas}.")


def _priors(fit: FittedModel) -> str:
    bound, named = fit.bound, dict[str, list[str]]()
    lines = [each.rpartition(" ~ ") for each in prior_lines(bound)]
    for index, (_, _, prior) in zip(bound.priors, lines, strict=False):
        quantity = bound.quantities[index]
        prior, _, remark = prior.partition("), ")
        text = f"{prior}) ({remark})" if remark else prior
        term = "" if quantity.term == "Intercept" else f" ({quantity.term})"
        what = _PRIORS_ON[quantity.kind].format(quantity.grouping)
        if quantity.kind == "effect" and not term:
            what = "the intercept of"
        named.setdefault(f"{text} for {what}", []).append(quantity.parameter + term)
    clauses = [f"{text} {_listed(names)}" for text, names in named.items()]
    for name, _, prior in lines[len(bound.priors) :]:
        kind, _, owner = name.partition(".")
        clauses.append(f"{prior} for {_PRIORS_ON[kind].format(owner)}")
    return f"The priors, on the link scale, were {'; '.join(clauses)}."


def _sampler(fit: FittedModel) -> str:
    return citations.NUTS if fit.draws.stopping_rule == 1 else citations.HMC


def _sampling(fit: FittedModel) -> Iterator[str]:
    chains, length, _ = fit.draws.population.shape
    if _sampler(fit) == citations.NUTS:
        how = "nutpie's No-U-Turn sampler"
    else:
        how = "Hamiltonian Monte Carlo"
        if any(map(fit.bound.varies_by_individual, fit.bound.parameters)):
            how = f"Metropolis–Hastings moves of individuals' effects, alternating with {how}"
    yield cited(
        f"With sociallearn {fit.draws.version} and seed {fit.sampling.seed}, we ran "
        f"{counted(chains, 'chain')} of {length:,} draws after warm-up, using {how}",
        [_sampler(fit)],
    )
    rule = RULES[fit.draws.stopping_rule]
    ess, r_hat, _ = shortfall(fit.bound.quantities, fit.draws.population, rule)
    diverged = int(fit.draws.statistics["diverging"].sum())
    if np.isfinite(ess).any():
        yield cited(
            f"Over the population's quantities, R-hat was at most "
            f"{np.ceil(np.nanmax(r_hat) * 1000) / 1000:.3f} and the effective sample size at least "
            f"{int(np.nanmin(ess)):,}{' in the bulk and in the tails' * rule.tails}",
            [citations.R_HAT],
        )
    yield f"{counted(diverged, 'draw') if diverged else 'No draw'} diverged."
    if not fit.converged:
        yield "The chains had not converged, so these estimates are not reliable."
    yield f"We report posterior means with {fit.interval * 100:g}% highest-density intervals."


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
