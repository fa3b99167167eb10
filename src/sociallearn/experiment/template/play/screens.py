"""What a player is shown in a round. Nothing else about the game reaches a browser.

Each farmer on a screen has a `place`, from 1, which is the number of their columns in the export.
"""

import random

PRIVATE = "slots"  # which of the schedule's slots stands in each place: it would identify people


def draw(game, seat, taken):
    """The screen of the round that has just opened. Only the `taken` seats are shown."""
    schedule, trial = game.schedule, game.trial
    slots = _slots(schedule, trial, seat, taken)
    screen = {
        "region": schedule.region(trial, seat),
        "varieties": schedule.varieties(trial),
        "options": _shuffled(schedule.offered(trial)),
        "notices": _notices(schedule, trial, seat),
        "boxes": {},
        PRIVATE: slots,
    }
    if not schedule.is_fresh(trial):
        screen |= _own_harvest(game, seat)
    farmers = [_neighbour(game, seat, *each) for each in enumerate(slots, start=1)]
    farmers += [_demonstrator(game, *each) for each in schedule.demonstrations(trial, seat)]
    if schedule.live:
        return screen | {"farmers": farmers} | _last_arrivals(game, seat)
    if schedule.counts_only:
        choices = [farmer["choice"] for farmer in farmers]
        counts = [choices.count(option) for option in range(len(schedule.options))]
        return screen | ({"counts": counts} if farmers else {})
    for farmer in farmers:
        boxed = [kind for kind in ("choice", "experience") if kind in farmer]
        screen["boxes"] |= {f"{kind}{farmer['place']}": farmer.pop(kind) for kind in boxed}
    return screen | {"farmers": farmers}


def arrivals(game, seat, before_tick):
    """Where choices are live: the farmers on this seat's screen who have chosen by then."""
    schedule, screen = game.schedule, game.seats[seat].screen
    neighbours, found = schedule.neighbours(game.trial, seat), []
    for farmer in screen["farmers"]:
        if "choice" in farmer:
            found.append(farmer)
            continue
        other = neighbours[screen[PRIVATE][farmer["place"] - 1]]
        if 0 < game.seats[other].tick < before_tick:
            choice = game.seats[other].choice
            payoff = schedule.payoffs(game.trial, other)[choice]
            found.append(farmer | _earned(schedule, game.trial, game.trial, choice, payoff))
    return found


def public(screen):
    return {key: value for key, value in screen.items() if key != PRIVATE}


def _slots(schedule, trial, seat, taken):
    if schedule.is_fresh(trial) and not schedule.live:
        return []
    slots = [
        slot
        for slot, other in schedule.neighbours(trial, seat).items()
        if other in taken and random.random() < schedule.chance_of_seeing(trial, seat, slot)
    ]
    return slots if "who" in schedule.shows else _shuffled(slots)


def _notices(schedule, trial, seat):
    happens = {
        "fresh" if schedule.is_fresh(trial) else "phase": schedule.is_new_phase(trial),
        "migration": schedule.has_moved(trial, seat),
    }
    return [notice for notice in happens if happens[notice] and trial > 1]


def _own_harvest(game, seat):
    schedule = game.schedule
    trial, choice, payoff = game.last[seat] or (game.trial - 1, None, None)
    feedback, shown = schedule.feedback(trial), {"boxes": {"own_choice": choice}}
    if feedback != "none":
        shown["boxes"]["own_payoff"] = payoff
    if "experience" in schedule.features:
        shown["boxes"]["own_experience"] = schedule.experience(game.trial, seat)
    if feedback == "full" and choice is not None:
        shown["harvests"] = [[k, schedule.payoffs(trial, seat)[k]] for k in schedule.offered(trial)]
    return shown


def _neighbour(game, seat, place, slot):
    schedule, trial = game.schedule, game.trial
    other = schedule.neighbours(trial, seat)[slot]
    farmer = {"place": place} | ({"who": other + 1} if "who" in schedule.shows else {})
    attributes = {"attributes": schedule.attributes(trial, seat, slot)}
    if "experience" in schedule.features:
        farmer["experience"] = schedule.experience(trial, other)
    if schedule.live:
        return farmer | attributes
    if game.last[other] is None or schedule.is_withheld(trial, seat, slot):
        return farmer | {"choice": None}
    return farmer | attributes | _earned(schedule, trial, *game.last[other])


def _demonstrator(game, slot, who, choice, payoff, attributes):
    farmer = {"place": slot + 1, "who": who, "attributes": attributes}
    return farmer | _chosen(game.schedule, game.trial, choice, payoff)


def _earned(schedule, trial, made_on, choice, payoff):
    """A harvest that is kept from its own farmer is kept from the others too."""
    is_told = schedule.feedback(made_on) != "none"
    return _chosen(schedule, trial, choice, payoff) if is_told else {"choice": choice}


def _chosen(schedule, trial, choice, payoff):
    return {"choice": choice} | ({"payoff": payoff} if schedule.shows_payoffs(trial) else {})


def _last_arrivals(game, seat):
    """Where everyone ended in the last round, which the last to choose had no time to see."""
    has_last = game.last[seat] and not game.schedule.is_fresh(game.trial)
    return {"ended": game.seats[seat].ended} if has_last else {}


def _shuffled(items):
    items = list(items)
    random.shuffle(items)
    return items
