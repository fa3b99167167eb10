from dataclasses import replace

import mpmath as mp
import numba
import numpy as np
import oracle
import pytest
from scipy import stats
from studies import (
    assert_gradient_matches_differences,
    centred,
    log_prior,
    posterior_of,
    random_table,
    read_table,
)

import sociallearn as sl
from sociallearn.compiler.lanes import DOUBLE, SINGLE
from sociallearn.data.subset import subset
from sociallearn.inference import pooling
from sociallearn.inference.density import Posterior, _log_density
from sociallearn.inference.sampler import block, hmc
from sociallearn.inference.trade_offs import trade_offs
from sociallearn.regression.population import draw_population, draw_varying
from sociallearn.regression.transforms.tables import non_centred, ordered_terms
from sociallearn.support.jit import call_at

NAMES = [
    "social_weight",
    "demonstrator_weight",
    "conformity",
    "experience_bias",
    "sensitivity",
    "learning_rate",
]
INVERSE_LINKS = [oracle.logistic, oracle.logistic, mp.exp, mp.mpf, mp.exp, oracle.logistic]


def baseline_density(data, position):
    """With LKJ(4) as a density on the Cholesky factor, times the Jacobian of building it."""
    effect, sd, free, z = position[:6], position[6:12], iter(position[12:27]), position[27:]
    total = -sum(x**2 for x in effect) / 2
    effect[4] -= 1  # a position counts from the prior's mean, which is -1 for the sensitivity
    total -= sum(map(abs, sd)) + sum(x**2 for x in z) / 2
    factor = mp.zeros(6)
    for i in range(6):
        for j in range(i):
            partial, left = (
                mp.tanh(next(free)),
                mp.sqrt(1 - sum(factor[i, k] ** 2 for k in range(j))),
            )
            factor[i, j] = partial * left
            total += mp.log((1 - partial**2) * left)
        factor[i, i] = mp.sqrt(1 - sum(factor[i, k] ** 2 for k in range(i)))
        total += (6 - i - 1 + 2 * 4 - 2) * mp.log(factor[i, i])
    people = len(data.individuals)
    own = mp.diag(sd) * factor * mp.matrix([z[i * people : (i + 1) * people] for i in range(6)])
    values = [
        {name: INVERSE_LINKS[i](effect[i] + own[i, person]) for i, name in enumerate(NAMES)}
        for person in range(people)
    ]
    return total + oracle.log_likelihood(
        data, lambda row: values[data.individual[row]], social=["conformity", "experience"]
    )


@pytest.fixture(scope="module")
def two_farmers():
    data = sl.read(sl.simulate(sl.designs.farming(rounds=24, phase_rounds=6), seed=4))
    return subset(data, data.individual < 2)


@pytest.mark.parametrize(
    "extremes",
    [
        {},
        {"conformity": np.log(1000)},
        {"experience_bias": 50},
        {"experience_bias": -50},
        {"sensitivity": np.log(10_000 / 12) + 1},
        {"conformity": np.log(1000), "experience_bias": 50, "sensitivity": np.log(10_000 / 12) + 1},
    ],
)
def test_the_whole_gradient_agrees_with_an_independent_one(two_farmers, extremes):
    posterior = posterior_of(sl.EWA.named("baseline"), two_farmers)
    position = posterior.starting_point(2)
    position[7] *= -1
    for name, value in extremes.items():
        position[NAMES.index(name)] = value
    value, gradient = posterior.log_density()(position)
    exact, step = list(map(mp.mpf, position)), mp.mpf("1e-25")
    here = baseline_density(two_farmers, exact)
    slopes = [
        (baseline_density(two_farmers, [x + step * (i == n) for i, x in enumerate(exact)]) - here)
        / step
        for n in range(len(exact))
    ]
    assert value == pytest.approx(float(here), rel=1e-11)
    np.testing.assert_allclose(gradient, np.array(slopes, float), rtol=1e-8, atol=1e-8)


TERMS = {
    "covariates": {"sensitivity": "1 + age * sex + log(round)"},
    "no intercept": {"sensitivity": "0 + sex"},
    "slopes": {"social_weight": "1 + round + (1 + round | individual)"},
    "uncorrelated": {"social_weight": "1 + round + (1 + round || individual)"},
    "groupings": {
        "conformity": "1 + (1 | room) + (1 | individual:game)",
        "sensitivity": "(1 | room)",
    },
    "fixed": {"learning_rate": 0.3, "links": {"conformity": "identity"}},
    "monotonic": {"social_weight": "sex + monotonic(round) + (1 | individual)"},
    "gp": {"social_weight": "gp(round) + (1 | individual)", "sensitivity": "gp(rank) + gp(age)"},
    "heavy tails": {
        "priors": {"varying": "StudentT(4)", "sd": "HalfCauchy(1)", "*": "StudentT(3, 0, 2)"}
    },
    "stated gp": {
        "default": "gp(rank)",
        "priors": {"gp": "Normal(-1, 0.5)", "correlation": "none"},
    },
}


@pytest.mark.parametrize("kind", TERMS)
def test_gradient_for_each_kind_of_term(kind):
    posterior = posterior_of(sl.EWA(**TERMS[kind]), read_table(random_table(1)))
    assert_gradient_matches_differences(posterior)
    assert_gradient_matches_differences(centred(posterior))


@pytest.mark.parametrize("kind", TERMS)
def test_a_position_is_found_again_from_its_parameter_vector(kind):
    plain = posterior_of(sl.EWA(**TERMS[kind]), read_table(random_table(1)))
    position, posterior = plain.starting_point(3), centred(plain)
    values = plain.values(position)
    np.testing.assert_allclose(plain.position(values, position), position, atol=1e-10)
    np.testing.assert_allclose(
        posterior.values(posterior.position(values, position)), values, atol=1e-10
    )


def test_centring_reorders_and_couples_terms():
    posterior = centred(posterior_of(sl.EWA(**TERMS["slopes"]), read_table(random_table(1))))
    centring = posterior.transform.centring
    order = centring.terms["sd"].tolist()
    assert order != sorted(order) == posterior.bound.indices("sd")
    assert centring.terms["centred"].any() and centring.coupling.any()


@pytest.mark.parametrize(
    "formula",
    [
        "sex * round + (1 + round | individual)",
        "0 + sex + (0 + sex | room)",
        "gp(rank) + (1 | room)",
    ],
)
def test_a_population_effect_trades_off_against_its_anchors(formula):
    posterior = posterior_of(sl.EWA(default="1", sensitivity=formula), read_table(random_table(1)))
    likelihood, values = posterior.likelihood, posterior.values(posterior.starting_point(1))
    anchors, weights = trade_offs(likelihood)
    effect, moved = anchors["effect"][0], values.copy()
    moved[effect] += 1
    for anchor in anchors[anchors["effect"] == effect].view(np.recarray):
        moved[anchor.first :][: anchor.levels] -= weights[anchor.first_weight :][: anchor.levels]
    np.testing.assert_allclose(*likelihood.pointwise([values, moved]))


@pytest.mark.parametrize("seed", range(3))
def test_centring_leaves_the_prior_as_it_is(seed):
    """LKJ(η) is det(R)^(η − 1), whichever term comes first."""
    model = sl.EWA(
        sensitivity="sex + (1 | individual)", priors={"*": "Normal(0, 1)", "sd": "HalfNormal(1)"}
    )
    posterior = centred(posterior_of(model, read_table(random_table(seed))))
    bound = posterior.bound
    assert posterior.transform.centring.precision.any()

    def independent(position):
        values = posterior.values(position)
        effect, sd, pairs = (
            values[bound.indices(kind)] for kind in ("effect", "sd", "correlation")
        )
        correlation = np.zeros((4, 4))
        correlation[np.tril_indices(4, -1)] = pairs
        correlation += correlation.T + np.eye(4)
        members = stats.multivariate_normal(cov=np.outer(sd, sd) * correlation)
        return (
            stats.norm.logpdf([*effect, *sd]).sum()
            + 3 * np.linalg.slogdet(correlation)[1]
            + members.logpdf(bound.varying_effects(values, "individual").T).sum()
            + log_jacobian(posterior, position)
        )

    positions = np.random.default_rng(seed).uniform(-1, 1, size=(6, bound.size))
    assert np.ptp([log_prior(posterior, x) - independent(x) for x in positions]) < 1e-6


def log_jacobian(posterior, position):
    steps = 1e-6 * np.eye(len(position))
    rows = [(posterior.values(position + h) - posterior.values(position - h)) / 2e-6 for h in steps]
    return np.linalg.slogdet(rows)[1]


def test_priors_are_the_stated_ones_with_the_right_jacobian():
    priors = {
        "*": "Cauchy(0.5, 2)",
        "sd": "HalfNormal(0.7)",
        "varying": "StudentT(5)",
        "correlation": "LKJ(3)",
        "gp": "Normal(-1, 0.5)",
    }
    model = sl.EWA(
        social=[], sensitivity="gp(rank) + (1 | room)", learning_rate="(1 | room)", priors=priors
    )
    posterior = posterior_of(model, read_table(random_table(2)))
    bound = posterior.bound

    def independent(position):
        values = posterior.values(position)
        effect, sd, (rho,), gp, offset = (
            values[bound.indices(kind)] for kind in ("effect", "sd", "correlation", "gp", "offset")
        )
        eta2, rho2, s2 = np.exp(gp)
        kernel = eta2 * np.exp(-rho2 * np.subtract.outer(range(4), range(4)) ** 2) + s2 * np.eye(4)
        shape = np.outer(sd, sd) * [[1, rho], [rho, 1]]
        return (
            stats.cauchy(0.5, 2).logpdf(effect).sum()
            + stats.halfnorm(scale=0.7).logpdf(sd).sum()
            + stats.beta(3, 3).logpdf((rho + 1) / 2)
            + stats.norm(-1, 0.5).logpdf(gp).sum()
            + stats.multivariate_normal(cov=kernel).logpdf(offset)
            + stats.multivariate_t(shape=shape, df=5)
            .logpdf(bound.varying_effects(values, "room").T)
            .sum()
            + log_jacobian(posterior, position)
        )

    positions = np.random.default_rng(0).normal(size=(6, bound.size))
    gaps = [log_prior(posterior, x) - independent(x) for x in positions]
    assert np.ptp(gaps) < 1e-6


def test_draws_from_the_priors_have_their_closed_form_moments():
    model = sl.EWA(
        social_weight="monotonic(rank) + (1 | individual)", priors={"sd": "Exponential(2)"}
    )
    bound = model.on(read_table(random_table(2))).bound
    rng = np.random.default_rng(1)
    draws = draw_population(bound, 40_000, rng)
    correlations, steps = (draws[:, bound.indices(kind)] for kind in ("correlation", "progress"))
    np.testing.assert_allclose(
        correlations.var(axis=0), 1 / (2 * 4 + 5 - 1), rtol=0.04
    )  # LKJ(4), 5 terms
    assert stats.kstest(steps[:, 0], stats.beta(2, 4).cdf).pvalue > 0.001
    assert stats.kstest(draws[:, bound.indices("sd")[0]], stats.expon(scale=0.5).cdf).pvalue > 0.001
    effects = draw_varying(bound.groupings["individual"], draws[:1], np.arange(40_000)[None], rng)[
        0
    ]
    np.testing.assert_allclose(effects.std(axis=1), draws[0, bound.indices("sd")], rtol=0.02)
    np.testing.assert_allclose(
        np.corrcoef(effects)[np.tril_indices(5, -1)], correlations[0], atol=0.02
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("change", ["payoff", "age", "rank", "labels", "rows"])
def test_default_priors_do_not_depend_on_units_labels_or_order(seed, change):
    """The sampler meets the same density, so every conclusion is the same."""
    table = random_table(seed)
    if change == "labels":
        changed = table.assign(choice=table.choice.map({"a": "z", "b": "x", "c": "y"}))
    elif change == "rows":
        changed = table.sample(frac=1, random_state=seed)
    else:
        changed = table.assign(**{change: table[change] * 100})
    model = sl.EWA(
        social=["conformity", "age"],
        option_cues=["gain"],
        social_weight="age * sex + (1 + rank | individual)",
        learning_rate="gp(rank)",
    )
    one, other = (posterior_of(model, read_table(each)) for each in (table, changed))
    position = one.starting_point(seed)
    np.testing.assert_allclose(
        other.log_density()(position)[1], one.log_density()(position)[1], rtol=1e-7, atol=1e-8
    )


def test_correlations_too_near_singular_to_be_stored_are_never_entered_and_give_no_nan():
    plain = posterior_of(sl.EWA(**TERMS["slopes"]), read_table(random_table(1)))
    position = plain.starting_point(1)
    position[plain.bound.indices("correlation")] = 9
    assert log_prior(plain, position) == -np.inf
    assert np.isfinite(centred(plain).position(plain.values(position), position)).all()


@numba.njit
def store(partial, values):
    call_at(partial.store, (partial, values))


@pytest.mark.parametrize("kind", ["slopes", "groupings", "monotonic", "heavy tails", "unpooled"])
@pytest.mark.parametrize("precision", [DOUBLE, SINGLE], ids=["double", "single"])
def test_a_block_is_steered_by_the_whole_gradient_along_the_coordinates_that_it_may_move(
    kind, precision, monkeypatch
):
    keys, places = TERMS.get(kind), [0, 1]  # social_weight and conformity
    if kind == "unpooled":  # so that the block holds a loop over the demonstrations
        monkeypatch.setattr(pooling, "_MOST_POOLS", 1)
        keys, places = {"social": ["conformity", "age"]}, [1, 2, 3]
    likelihood = posterior_of(sl.EWA(**keys), read_table(random_table(1))).likelihood
    posterior = Posterior(likelihood, precision=precision)
    position = posterior.starting_point(1)
    last = {
        sd: 1
        for sd, x in enumerate(posterior.bound.quantities)
        if x.parameter in ("conformity", "age_bias")
    }
    posterior.centre(
        replace(non_centred(posterior.bound), terms=ordered_terms(posterior.bound, last))
    )
    moves = block.movable(posterior, places, position)
    metric = hmc.Hamiltonian(moves * 1.0, np.empty(0, np.int64), np.empty((0, 0)), 1.0)
    steering = block.Steering([posterior])
    (partial,), gradient = steering.of(block.Block(np.array(places), metric, 1)), 0 * position
    store(partial, posterior.values(position))
    tolerance, gaps = 1e-9 if precision is DOUBLE else 1e-3, []
    for shift in (0, 0.3):
        whole, slopes = posterior.log_density()(position + shift * moves)
        gaps.append(whole - _log_density(partial.density, position + shift * moves, gradient))
        np.testing.assert_allclose(gradient[moves], slopes[moves], atol=tolerance)
    assert moves.any() and gaps[0] == pytest.approx(gaps[1], abs=tolerance)
    assert gaps[0] < -1  # the trials that were left out
