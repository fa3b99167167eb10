"""The EWA likelihood written straight from its equations: one trial at a time, in mpmath."""

import mpmath as mp

mp.mp.dps = 50


def normalised(weights):
    return [weight / sum(weights) for weight in weights]


def logistic(x):
    return 1 / (1 + mp.exp(-x))


def social_probabilities(data, row, p, model):
    options, social = range(len(data.options)), model.get("social", ["conformity"])
    counts, offset = [mp.mpf(float(n)) for n in data.counts[row]], model.get("count_offset", 0)
    cue = [
        mp.exp(
            sum(
                p[f"{name}_bias"] * data.cues[name][row, k] for name in model.get("option_cues", [])
            )
        )
        for k in options
    ]
    frequency = None
    if "conformity" in social:
        powers = [(n + offset) ** p["conformity"] if n + offset else 0 for n in counts]
        frequency = normalised([power * factor for power, factor in zip(powers, cue, strict=True)])
    elif "cues" in social:
        frequency = normalised(cue)
    attributes = [name for name in social if name not in ("conformity", "cues", "value-shaping")]
    if not attributes or not any(counts):
        return frequency
    seen, pull = data.demonstrations, [mp.mpf(0) for _ in options]
    for entry in range(seen.start[row], seen.start[row + 1]):
        logit = sum(p[f"{name}_bias"] * seen.attributes[name][entry] for name in attributes)
        pull[seen.choice[entry]] += mp.exp(logit)
    if frequency is None:
        return normalised(pull)
    kappa = p["demonstrator_weight"]
    return [(1 - kappa) * a + kappa * b for a, b in zip(frequency, normalised(pull), strict=True)]


def probabilities(data, parameters, extra_logits=None, **model):
    """Each row's choice probabilities. `parameters(row)` gives a dict on the natural scale."""
    options, social = range(len(data.options)), model.get("social", ["conformity"])
    state = {}
    for row in range(len(data)):
        p, choice = parameters(row), data.choice[row]
        if data.starts[row]:
            initial = model.get("initial_attractions", 0)
            start = [
                mp.mpf(float(data.table[initial[k]][row] if isinstance(initial, list) else initial))
                for k in options
            ]
            attraction, last, rewarded, trial = list(start), [0] * len(options), False, 0
        trial += 1
        for column in model.get("forget_at", []):
            kept = 1 - p[f"{column}_forgetting"] * int(data.table[column][row])
            attraction = [kept * a + (1 - kept) * s for a, s in zip(attraction, start, strict=True)]
            last = [kept * each for each in last]
        watching = (
            bool(social)
            and trial >= model.get("social_from_trial", 1)
            and (data.counts[row].any() or (model.get("count_offset", 0) and trial > 1))
        )
        shaped = attraction
        if watching and "value-shaping" in social:
            lead = data.counts[row] - data.counts[row].mean()
            shaped = [attraction[k] + p["shaping"] * lead[k] for k in options]
        logits = [p["sensitivity"] * shaped[k] + p.get("stickiness", 0) * last[k] for k in options]
        if extra_logits:
            logits = logits + extra_logits(row, p, shaped, state)
        chance = normalised([mp.exp(logit) for logit in logits])
        if watching and "social_weight" in p:
            copied, sigma = social_probabilities(data, row, p, model), p["social_weight"]
            chance = [(1 - sigma) * chance[k] + sigma * copied[k] for k in options]
        lapse = model.get("lapse", 0)
        yield [(1 - lapse) * each + mp.mpf(lapse) / len(options) for each in chance]
        if choice < 0:
            continue
        attraction, last = list(shaped), [int(k == choice) for k in options]
        everything = model.get("first_payoff_updates_all") and not rewarded
        for k in options:
            if k == choice or everything:
                attraction[k] += p["learning_rate"] * (data.payoff[row] - attraction[k])
            elif model.get("learning", "decay") == "decay":
                attraction[k] *= 1 - p["learning_rate"]
        rewarded = True


def log_likelihood(data, parameters, **model):
    rows = zip(probabilities(data, parameters, **model), data.choice, data.scored, strict=True)
    return sum(mp.log(chance[choice]) for chance, choice, scored in rows if scored)
