"""One game's schedule, as `sociallearn experiment new` wrote it. Trials count from 1, seats from 0.

Each seat has numbered slots: first those of its neighbours, then those of scripted demonstrators.
"""

_FEEDBACK = ("none", "chosen", "full")
_NOT_ATTRIBUTES = ("who", "payoff")


class Schedule:
    def __init__(self, content):
        self._content = content
        self.options, self.shows = content["options"], content["shows"]
        self.live, self.counts_only = content["live"], content["counts_only"]
        self.features, self.numbers = content["features"], content["numbers"]
        self.trials, self.seats = len(content["phase"]), len(content["region"][0])
        self.neighbour_slots = len(content["neighbours"][0][0])

    def phase(self, trial):
        return self._content["phase"][trial - 1]

    def is_new_phase(self, trial):
        return trial == 1 or self.phase(trial) != self.phase(trial - 1)

    def is_fresh(self, trial):
        """Whether this is the first round with these crops."""
        return self.is_new_phase(trial) and self._of_phase("fresh", trial)

    def varieties(self, trial):
        """Which set of crops this is, from 1."""
        return sum(self._content["fresh"][: self.phase(trial) + 1])

    def feedback(self, trial):
        return _FEEDBACK[self._of_phase("feedback", trial)]

    def criterion(self, trial):
        """The share of best choices that ends this phase, or None, and over how many rounds."""
        return self._of_phase("criterion", trial), self._of_phase("criterion_window", trial)

    def team(self, trial, seat):
        """Those with the same number meet a criterion together."""
        return self._of_seat("group", trial, seat) if self.by_individual else 0

    @property
    def by_individual(self):
        return self._content["criterion_by_individual"]

    def region(self, trial, seat):
        return self._of_seat("region", trial, seat)

    def experience(self, trial, seat):
        return self._of_seat("experience", trial, seat)

    def has_moved(self, trial, seat):
        return trial > 1 and self.region(trial, seat) != self.region(trial - 1, seat)

    def offered(self, trial):
        offers = self._content["offered"]
        return [k for k in range(len(self.options)) if not offers or offers[trial - 1][k]]

    def payoffs(self, trial, seat):
        return self._of_seat("payoffs", trial, seat)

    def best(self, trial, seat):
        period = trial - 1 if self._content["by_trial"] else self.phase(trial)
        return self._content["best"][period][self.region(trial, seat)]

    # The others

    def neighbours(self, trial, seat):
        """The seat in each slot that has one."""
        others = enumerate(self._of_seat("neighbours", trial, seat))
        return {slot: other for slot, other in others if other >= 0}

    def is_withheld(self, trial, seat, slot):
        return not self._of_seat("choice_shown", trial, seat)[slot]

    def chance_of_seeing(self, trial, seat, slot):
        is_chance = self._content["ties"] and self._content["ties_are_chances"]
        return self._of_seat("ties", trial, seat)[slot] if is_chance else 1

    def shows_payoffs(self, trial):
        return "payoff" in self.shows and not self._of_phase("hide_payoffs", trial)

    def attributes(self, trial, seat, slot):
        """The numbers that come with a neighbour's choice."""
        other = self._of_seat("neighbours", trial, seat)[slot]

        def value(name):
            if name == "tie":
                return self._of_seat("ties", trial, seat)[slot]
            by_trial = self._content["covariates"][name]
            by_seat = by_trial[(trial - 1) % len(by_trial)]  # one row may stand for all
            return by_seat[other % len(by_seat)]

        return {name: value(name) for name in self.shows if name not in _NOT_ATTRIBUTES}

    def demonstrations(self, trial, seat):
        """Before this round, in order: (slot, who, choice, payoff, attributes)."""
        if not self._content["scripted_choice"]:
            return []
        region, found = self.region(trial, seat), []
        choices = self._content["scripted_choice"][trial - 1][region]
        payoffs = self._content["scripted_payoff"][trial - 1][region]
        for box, (choice, payoff) in enumerate(zip(choices, payoffs, strict=True)):
            named = {k: v[trial - 1][box] for k, v in self._content["scripted_attributes"].items()}
            if choice >= 0:
                who = int(named.pop("who"))
                found.append((self.neighbour_slots + box, who, choice, payoff, named))
        return found

    def _of_phase(self, name, trial):
        return self._content[name][self.phase(trial)]

    def _of_seat(self, name, trial, seat):
        return self._content[name][trial - 1][seat]
