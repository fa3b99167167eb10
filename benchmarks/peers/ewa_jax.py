"""The baseline model in JAX and NumPyro, vectorised over individuals.

Run as a module, it samples one chain on one core, with NumPyro's NUTS or with nutpie, in single or
double precision. The first --centred parameters are centred and the others non-centred; each
individual's choices determine the first three well.
"""

import argparse
import os
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.scipy.linalg import solve_triangular
from numpyro.infer import MCMC, NUTS, init_to_uniform
from numpyro.infer.util import potential_energy

from benchmarks.peers.ewa_data import EFFECTS, PARAMETERS, SPREADS, require_complete, seen
from sociallearn.data.choices import Choices

# XLA reads these on first use. Each chain gets one core, with the widest vectors that it has.
os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_cpu_prefer_vector_width=512"
os.environ["PJRT_NPROC"] = "1"
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)  # read on first use too

CORRELATIONS = 15
Draws = dict[str, np.ndarray]


class Arrays(NamedTuple):
    """All that depends on the data alone. Trials come first and individuals last."""

    chosen: np.ndarray  # (trials, options, individuals), one-hot
    reward: np.ndarray  # the same, times the payoff
    saw_any: np.ndarray
    frequency_base: np.ndarray
    frequency_tilt: np.ndarray
    present: np.ndarray  # (trials, demonstrators, individuals)
    agrees: np.ndarray
    experience_gap: np.ndarray  # to the first demonstrator, which saves one exponential


def prepare(choices: Choices) -> Arrays:
    require_complete(choices)
    option, experience = seen(choices)
    trials = choices.position.max()
    if option.shape[1] > 3 or len(choices) != trials * len(choices.individuals):
        raise ValueError("the JAX peer needs equally long series and at most three demonstrators")

    chosen = np.eye(len(choices.options))[choices.choice]
    # Among three demonstrators, conformity matters only when they split two against one.
    count, total = (choices.counts * chosen).sum(axis=1), choices.counts.sum(axis=1)
    split = (total == 3) & (choices.counts.max(axis=1) == 2)
    present = option >= 0
    present[:, 0] = True  # keeps a denominator above 0 when nobody was seen
    by_row = Arrays(
        chosen=chosen,
        reward=chosen * choices.payoff[:, None],
        saw_any=total > 0,
        frequency_base=np.where(split, count == 1, count / np.maximum(total, 1)),
        frequency_tilt=split * ((count == 2) * 1.0 - (count == 1)),
        present=present,
        agrees=option == choices.choice[:, None],
        experience_gap=(experience - experience[:, :1]) * present,
    )
    return Arrays(
        *(
            np.moveaxis(each.reshape(-1, trials, *each.shape[1:]), 0, -1).astype(float, order="C")
            for each in by_row
        )
    )


def model(data: Arrays, centred: int) -> None:
    individuals = data.chosen.shape[-1]
    effect = numpyro.sample("effect", dist.Normal(jnp.array([-1.0, 0, 0, 0, 0, 0]), 1).to_event())
    sd = numpyro.sample("sd", dist.Exponential(1.0).expand([6]).to_event())
    factor = sd[:, None] * numpyro.sample("correlation_factor", dist.LKJCholesky(6, 4.0))
    z = numpyro.sample("z", dist.Normal().expand([6 - centred, individuals]).to_event())
    if centred:
        flat = dist.ImproperUniform(dist.constraints.real, (), (centred, individuals))
        known, corner = numpyro.sample("known", flat), factor[:centred, :centred]
        standard = solve_triangular(corner, known - effect[:centred, None], lower=True)
        jacobian = individuals * jnp.log(corner.diagonal()).sum()
        numpyro.factor("known_prior", -0.5 * (standard**2).sum() - jacobian)
        z = jnp.concatenate([standard, z])
    numpyro.factor("choices", _log_likelihood(data, effect[:, None] + factor @ z))


def log_likelihood(choices: Choices, values: dict) -> float:
    """`values["per_individual"]` holds each parameter's link-scale values."""
    linear = jnp.array([values["per_individual"][name] for name in PARAMETERS])
    return float(jax.jit(partial(_log_likelihood, prepare(choices)))(linear))


def seconds_per_gradient(choices: Choices, seconds: float = 3.0, single: bool = False) -> float:
    """The whole gradient, repeated inside one compiled loop as NUTS does, so with no dispatch.

    All effects are non-centred here, which is the cheapest."""
    with jax.enable_x64(not single):
        return _seconds_per_gradient(choices, seconds)


def _seconds_per_gradient(choices: Choices, seconds: float) -> float:
    data = prepare(choices)
    z = np.random.default_rng(1).standard_normal(6 * len(choices.individuals))
    start = np.concatenate([EFFECTS, np.log(SPREADS), np.full(CORRELATIONS, 0.1), z])
    steps = 50

    def climb(point: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        value, gradient = jax.value_and_grad(_log_density, argnums=2)(data, 0, point)
        return point + 1e-8 * gradient, value

    run = jax.jit(lambda point: jax.lax.scan(climb, point, length=steps))
    jax.block_until_ready(run(start))
    timings = []
    while sum(timings) < seconds:
        began = time.perf_counter()
        jax.block_until_ready(run(start))
        timings.append(time.perf_counter() - began)
    return float(np.median(timings)) / steps


def _log_likelihood(data: Arrays, linear: jax.Array) -> jax.Array:
    sensitivity, conformity, bias = jnp.exp(linear[0]), jnp.exp(linear[3]), linear[4]
    rate, social_weight, demonstrator_weight = (jax.nn.sigmoid(linear[i]) for i in (1, 2, 5))

    # The scan holds only the recurrence, on attractions divided by the learning rate.
    _, memory = jax.lax.scan(
        lambda past, reward: ((1 - rate) * past + reward, past),
        jnp.zeros(data.reward.shape[1:]),
        data.reward,
    )
    score = sensitivity * rate * memory
    weight = jnp.exp(score - jax.lax.stop_gradient(score.max(axis=1, keepdims=True)))
    own = (weight * data.chosen).sum(axis=1) / weight.sum(axis=1)

    majority = jax.nn.sigmoid(conformity * np.log(2))
    frequency = data.frequency_base + data.frequency_tilt * majority
    agreeing, everyone = data.agrees[:, 0], data.present[:, 0]
    for other in range(1, data.present.shape[1]):
        pull = jnp.exp(bias * data.experience_gap[:, other])
        agreeing = agreeing + pull * data.agrees[:, other]
        everyone = everyone + pull * data.present[:, other]
    social = (1 - demonstrator_weight) * frequency + demonstrator_weight * agreeing / everyone
    return jnp.log((1 - social_weight * data.saw_any) * own + social_weight * social).sum()


def _log_density(data: Arrays, centred: int, point: jax.Array) -> jax.Array:
    """The NumPyro model's density, of one unconstrained vector."""
    effect, log_sd, factor, own = jnp.split(point, [6, 12, 12 + CORRELATIONS])
    known, z = jnp.split(own.reshape(6, -1), [centred])
    values = {"effect": effect, "sd": log_sd, "correlation_factor": factor, "known": known, "z": z}
    return -potential_energy(model, (data, centred), {}, values)


def sample_numpyro(data: Arrays, centred: int, seed: int, tune: int, draws: int) -> Draws:
    kernel = NUTS(partial(model, data, centred), init_strategy=init_to_uniform(radius=0.5))
    mcmc = MCMC(kernel, num_warmup=tune, num_samples=draws, progress_bar=False)
    mcmc.run(jax.random.key(seed), extra_fields=("num_steps", "~z.z", "~z.known"))
    samples, stats = mcmc.get_samples(), mcmc.get_extra_fields()
    return {
        "effect": np.asarray(samples["effect"]),
        "sd": np.asarray(samples["sd"]),
        "steps": np.asarray(stats["num_steps"]),
        "diverging": np.asarray(stats["diverging"]),
    }


def sample_nutpie(data: Arrays, centred: int, seed: int, tune: int, draws: int) -> Draws:
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    size, dtype = 12 + CORRELATIONS + 6 * data.chosen.shape[-1], jnp.zeros(0).dtype
    gradient_of = jax.jit(jax.value_and_grad(partial(_log_density, data, centred)))
    compiled = gradient_of.lower(np.zeros(size, dtype)).compile()

    def value_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = compiled(point.astype(dtype, copy=False))
        return float(value), np.asarray(gradient, float)

    def expand(point: np.ndarray) -> Draws:
        return {"effect": point[:6].copy(), "sd": np.exp(point[6:12])}

    target = from_pyfunc(
        size,
        lambda: value_and_gradient,
        lambda *_: expand,
        [np.dtype(float)] * 2,
        [(6,), (6,)],
        ["effect", "sd"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-0.5, 0.5, size),
    )
    trace = nutpie.sample(target, seed=seed, chains=1, tune=tune, draws=draws, progress_bar=False)
    return {
        "effect": trace.posterior["effect"].to_numpy()[0],
        "sd": trace.posterior["sd"].to_numpy()[0],
        "steps": trace.sample_stats["n_steps"].to_numpy()[0],
        "diverging": trace.sample_stats["diverging"].to_numpy()[0],
    }


def main() -> None:
    import sociallearn as sl

    samplers = {"numpyro": sample_numpyro, "nutpie": sample_nutpie}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sampler", choices=samplers, default="numpyro")
    parser.add_argument("--precision", choices=("single", "double"), default="double")
    for name, default in {"centred": 3, "seed": 1, "tune": 1000, "draws": 1000}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--out", type=Path, required=True, help="an .npz file")
    args = parser.parse_args()

    jax.config.update("jax_enable_x64", args.precision == "double")
    data = prepare(sl.read(args.data))
    np.savez(
        args.out, **samplers[args.sampler](data, args.centred, args.seed, args.tune, args.draws)
    )


if __name__ == "__main__":
    main()
