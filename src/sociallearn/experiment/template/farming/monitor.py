"""The experimenter's view, under Report in the admin: who is being waited for."""

from . import game, presence, texts


def describe(group):
    table = game.Table(group)
    seats = [_seat(table, player) for player in table.players]
    return texts.escaped(
        {
            "number": group.id_in_subsession,
            "progress": _progress(table),
            "awaited": ", ".join(seat["name"] for seat in seats if seat["awaited"]),
            "seats": seats,
        }
    )


def _progress(table):
    if table.group.over:
        return "finished"
    if table.group.trial == 0:
        return "not started"
    paused = ", paused until someone returns" if table.is_paused() else ""
    return f"round {table.group.trial} of {len(table.schedule['phase'])}{paused}"


def _seat(table, player):
    participant = player.participant
    heard = presence.last_heard(player)
    return {
        "name": f"P{participant.id_in_session}",
        "label": "bot" if player.bot else participant.label or "",
        "awaited": table.is_awaited(player),
        "doing": _doing(table, player),
        "heard": f"{table.now - heard:.0f} s ago" if heard and not table.group.over else "",
        "points": f"{player.points:g}",
    }


def _doing(table, player):
    if player.status == game.COMING or table.group.over:
        page = player.participant._current_page_name
        return f"on the page {page}" if page else "has not opened the link"
    if player.status != game.PLAYING:
        return player.status
    if table.group.trial == 0:
        return "ready"
    if table.is_awaited(player):
        return f"choosing, for {table.seconds_taken(player):.0f} s"
    return "out of time" if player.choice == game.NO_CHOICE else "has chosen"
