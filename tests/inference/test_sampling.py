import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from studies import QUICK, posterior_of, random_table, read_table

import sociallearn as sl
from sociallearn.inference import sampling
from sociallearn.inference.chains import Chains
from sociallearn.inference.density import Posterior
from sociallearn.inference.diagnostics import judge, mixing
from sociallearn.inference.draws import Draws
from sociallearn.inference.run import Window
from sociallearn.inference.sampler import block


@pytest.fixture(scope="module")
def data():
    return read_table(random_table(3, people=16, longest=30))


def test_the_default_run_converges_on_the_posterior_found_by_quadrature(data):
    model = sl.EWA(social=[], default="1")
    fit = model.fit(data, progress=False)
    posterior, axis = posterior_of(model, data), np.linspace(-6, 6, 121)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    density = posterior.log_density()
    logs = np.array([density(point)[0] for point in grid])
    mean = np.average(
        [posterior.values(x) for x in grid], axis=0, weights=np.exp(logs - logs.max())
    )
    effects = fit.summary().query("kind == 'effect'")
    assert fit.converged
    assert (effects.ess_bulk >= 400).all() and (effects.r_hat <= 1.01).all()
    assert (abs(effects["mean"] - mean) < 4 * effects.sd / np.sqrt(effects.ess_bulk)).all()


def test_the_same_seed_gives_the_same_draws_on_any_number_of_cores(data):
    model = sl.EWA(social=[])
    one, same, other = (
        model.fit(data, seed=seed, cores=cores, progress=False).draws
        for seed, cores in ((5, 1), (5, None), (6, None))
    )
    np.testing.assert_array_equal(one.whole, same.whole)
    np.testing.assert_array_equal(one.statistics["energy"], same.statistics["energy"])
    assert not np.array_equal(one.population[:, :50], other.population[:, :50])


def test_long_runs_thin_the_varying_effects(data):
    draws = sl.EWA(social=[]).fit(data, draws=1500, chains=2, progress=False).draws
    assert draws.population.shape[:2] == (2, 1500)
    assert draws.kept.tolist() == list(range(0, 1500, 2))


def test_reaching_the_cap_is_a_failure_but_a_short_fixed_run_is_only_unconverged(data):
    capped = sl.EWA().fit(data, max_draws=20, progress=False).verdict
    fixed = sl.EWA().fit(data, **QUICK).verdict
    assert capped.failed and "--max-draws" in str(capped)
    assert not fixed.failed and not fixed.converged and "Leave out the number" in str(fixed)


@pytest.mark.parametrize(
    "fault", ["none", "stuck", "diverged", "incomplete", "did not converge", "among them p03"]
)
def test_the_verdict_names_each_fault(data, fault):
    bound = sl.EWA(social=[], sensitivity=1.0).on(data).bound
    population, varying = np.split(np.random.default_rng(0).normal(size=(4, 1000, 18)), [2], axis=2)
    varying[0, :, 3] += 5 * fault.endswith("p03")
    diverging = np.zeros((4, 1000), bool)
    diverging[0, : 40 if fault == "diverged" else 2] = True
    if fault == "stuck":
        population[2, 300:500] = 0.1
    if fault == "did not converge":
        population[0] += 1
    draws = Draws(population, {"diverging": diverging}, np.arange(1000), varying, "judged")
    if fault == "incomplete":
        draws = replace(draws, ending="interrupted")
    verdict = judge(bound, draws)
    assert verdict.converged == (fault == "none")
    assert fault == "none" or fault in str(verdict)


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ({"default": 0.5}, {}, "nothing to fit"),
        ({"social_weight": 1.0}, {}, "impossible under this model"),
        ({}, {"interval": 89}, "between 0 and 1"),
        ({}, {"chain": 2}, "Did you mean 'chains'"),
        ({"contrasts": {"old": [{"age": 1}, {"age": 2}]}}, {}, "unknown covariate 'age'"),
    ],
)
def test_what_cannot_be_fitted_is_refused_before_sampling(data, model, settings, message):
    with pytest.raises(sl.InputError, match=message):
        sl.EWA(**model).fit(data, **settings)


@pytest.mark.parametrize("default", ["1", "1 + (1 | individual)"])
@pytest.mark.parametrize("settings", [{}, {"draws": 1500}])
def test_payoffs_that_single_precision_cannot_tell_apart_give_the_right_posterior(
    default, settings
):
    """The delta rule sees only differences, so adding 100 million to everything changes nothing."""
    table = sl.simulate("farming-solo", sessions=6, seed=1).query("trial <= 30")
    fits = [
        sl.EWA(learning="delta", default=default, initial_attractions=offset).fit(
            sl.read(table.assign(payoff=table.payoff + offset)), progress=False, **settings
        )
        for offset in (0.0, 1e8)
    ]
    near, far = (fit.summary().query("kind == 'effect'") for fit in fits)
    error = np.sqrt(near.sd**2 / near.ess_bulk + far.sd**2 / far.ess_bulk)
    assert (abs(near["mean"] - far["mean"]) < 4 * error).all()
    assert fits[1].likelihood.rounding_error(fits[1].draws.spaced(24)) > 0.1


def test_a_run_stops_short_of_filling_the_memory(data, monkeypatch):
    monkeypatch.setattr(sampling, "_room", lambda *_: 120)
    fit = sl.EWA().fit(data, chains=1, progress=False)
    assert fit.draws.population.shape[1] == 120
    assert fit.verdict.failed and "filled the memory" in str(fit.verdict)
    with pytest.raises(sl.InputError, match="would not fit in memory"):
        sl.EWA().fit(data, draws=300)


@pytest.mark.parametrize(("fault", "index"), [("bulk", 1), ("tail", 0), ("tail", 1)])
def test_tails_and_sds_meet_the_strict_standard_but_not_in_older_fits(data, fault, index):
    bound = sl.EWA(social=[], sensitivity=1.0).on(data).bound
    rng = np.random.default_rng(0)
    population, varying = np.split(rng.normal(size=(4, 1000, 18)), [2], axis=2)
    draws = population[..., index]
    if fault == "bulk":
        draws[:] = draws[:, ::20].repeat(20, axis=1) + 0.01 * draws
    else:  # each half of each chain meets its lowest values in one run
        for half in (*draws[:, :500], *draws[:, 500:]):
            half[:] = half[np.argsort(half > np.quantile(half, 0.05), kind="stable")]
    found = Draws(
        population, {"diverging": np.zeros((4, 1000))}, np.arange(1000), varying, "judged"
    )
    assert not judge(bound, found).converged
    assert judge(bound, replace(found, stopping_rule=1)).converged


def test_divergences_bring_shorter_steps(data, monkeypatch, capsys):
    verdicts = iter([True])
    monkeypatch.setattr(sampling, "too_divergent", lambda _: next(verdicts, False))
    fit = sl.EWA(social=[]).fit(data)
    assert "needs shorter steps" in capsys.readouterr().err
    assert fit.converged and fit.draws.statistics["acceptance_rate"].mean() > 0.9


def test_steps_that_are_far_too_long_are_reported_as_divergences(data, monkeypatch):
    monkeypatch.setattr(sampling, "_TARGET_ACCEPTANCES", (0.01,))
    assert "draws diverged" in str(sl.EWA(social=[]).fit(data, **QUICK).verdict)


def test_the_posterior_is_the_one_that_nutpie_finds(data):
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        import nutpie
        from nutpie.compiled_pyfunc import from_pyfunc
    model = sl.EWA(
        sensitivity="monotonic(rank) + (1 | room)",
        learning_rate="gp(rank) + (1 + round | individual)",
        conformity="1",
        priors={"varying": "StudentT(6)"},
    )
    likelihood = posterior_of(model, data).likelihood
    posterior, size = Posterior(likelihood), len(likelihood.bound.quantities)
    oracle = from_pyfunc(
        likelihood.bound.size,
        lambda: Posterior(likelihood).log_density(),
        lambda *_: lambda position: {"values": posterior.values(position.copy())[:size]},
        [np.dtype(float)],
        [(size,)],
        ["values"],
        make_initial_point_fn=posterior.starting_point,
    )
    trace = nutpie.sample(
        oracle, chains=1, draws=3000, seed=1, target_accept=0.9, progress_bar=False
    )
    both = trace.posterior["values"].to_numpy(), model.fit(data, progress=False).draws.population
    for moment in (1, 2):
        powers = [(each - both[0].mean(axis=(0, 1))) ** moment for each in both]
        error = np.sqrt(sum(each.var(axis=(0, 1)) / mixing(each)[0] for each in powers))
        gap = powers[0].mean(axis=(0, 1)) - powers[1].mean(axis=(0, 1))
        assert np.nanmax(abs(gap) / error) < 4


def test_priors_far_wider_than_the_columns_warrant_do_not_strand_the_chains():
    data = sl.read(sl.simulate("farming", sessions=2, seed=1))
    model = sl.EWA(
        default="1",
        sensitivity="1 + trial + (1 + trial | individual)",
        priors={"sd": "Exponential(1)", "sensitivity": "Normal(0, 10)"},
    )
    statistics = model.fit(data, **QUICK).draws.statistics
    assert statistics["step_size"].min() > 0.02 and statistics["diverging"].mean() < 0.1


def started(model, data, pool, *windows):
    chains = Chains(posterior_of(model, data).likelihood, 2, True, pool)
    return chains, chains.start(1, windows, 0.8)


def test_chains_start_with_the_population_effects_near_the_data():
    agents = {"model": {"social": []}, "formulas": {"default": "1"}}
    agents["typical"] = {"sensitivity": 0.4, "learning_rate": 0.3}
    data = sl.read(sl.simulate("farming-solo", agents, sessions=20, seed=1))
    model = sl.EWA(social=[], priors={"sensitivity": "Normal(-3, 1)"})
    with ThreadPoolExecutor(1) as pool:
        values = started(model, data, pool)[1].states.values
    np.testing.assert_allclose(values[:, 0], np.log(0.4), atol=0.4)


@pytest.mark.parametrize(("step_size", "repeated"), [(0.001, True), (0.5, False)])
def test_the_last_window_is_repeated_while_its_steps_are_far_too_short(data, step_size, repeated):
    with ThreadPoolExecutor(1) as pool:
        windows = Window(30, 16), Window(30, 16), Window(30, 16, repeats=1)
        chains, run = started(sl.EWA(social=[]), data, pool, *windows)
        for _ in range(2):
            run = chains.adapt(run, lambda _: None)[0]
        run = chains.adapt(replace(run, step_sizes=np.full((2, 2), step_size)), lambda _: None)[0]
    assert bool(run.warm_up) == repeated


def test_a_run_with_a_block_finds_the_same_posterior_and_goes_on_from_a_checkpoint(
    data, monkeypatch
):
    model = sl.EWA(default="1", conformity="1 + (1 | individual)")
    plain = model.fit(data, progress=False).draws.population
    for name, value in {
        "_FEWEST_ROWS": 0,
        "_SLOW": 0,
        "_STANDS_OUT": 0,
        "_LONGEST_WHOLE": 9,
        "_HIGHEST_COST": 1,
    }.items():
        monkeypatch.setattr(block, name, value)
    capped = model.fit(data, max_draws=20, progress=False)
    assert capped.draws.checkpoint["tuning.block.repeats"] > 0
    both = plain, capped.resume(max_draws=10_000, progress=False).draws.population
    error = np.sqrt(sum(each.var(axis=(0, 1)) / mixing(each)[0] for each in both))
    assert (abs(both[0].mean(axis=(0, 1)) - both[1].mean(axis=(0, 1))) < 4 * error).all()
