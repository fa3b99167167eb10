"""Phases that end early. The rounds left out pay what the best crop would have given, since
otherwise it would pay to keep making mistakes."""


def next_trial(schedule, trial, seats, playing):
    """The row to play after `trial`."""
    seated = {number: seat for number, seat in enumerate(seats) if seat}
    for team in _teams(schedule, trial, seats):
        members = [seat for number, seat in team.items() if number in playing]
        if members and all(seat.has_met for seat in members):
            for seat in team.values():
                seat.resting = True
    following = trial + 1
    while following <= schedule.trials and not schedule.is_new_phase(following):
        resting = {number: seat for number, seat in seated.items() if seat.resting}
        goes_on = not resting or any(not seated[number].resting for number in playing)
        for number, seat in (resting if goes_on else seated).items():
            seat.skipped += 1
            if number in playing:
                seat.credit += schedule.payoffs(following, number)[schedule.best(following, number)]
        if goes_on:
            return following
        following += 1
    for seat in seated.values():
        seat.correct, seat.has_met, seat.resting = [], False, False
    return following


def judge(schedule, trial, seats, playing):
    """Note who has met the criterion with this round's choices. Only the `playing` count."""
    share, window = schedule.criterion(trial)

    def exceed(members):
        is_full = any(len(seat.correct) == window for seat in members)
        total = sum(sum(seat.correct) for seat in members)
        return is_full and total / (window * len(members)) > share

    for team in _teams(schedule, trial, seats) if share else []:
        for number, seat in team.items():
            correct = int(seat.choice == schedule.best(trial, number))
            seat.correct = [*seat.correct, correct][-window:]
        members = [seat for number, seat in team.items() if number in playing]
        for seat in members:
            seat.has_met = seat.has_met or exceed([seat] if schedule.by_individual else members)


def _teams(schedule, trial, seats):
    """The seats that end a phase together, unless they have."""
    teams = {}
    for number, seat in enumerate(seats):
        if seat and not seat.resting:
            teams.setdefault(schedule.team(trial, number), {})[number] = seat
    return teams.values()
