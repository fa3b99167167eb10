"""When each browser was last heard. Kept in memory, so that a ping writes nothing.

While nobody in a game is heard, because the server or the network is down, nobody is late:
its clocks start again with the next message.
"""

ASLEEP_SECONDS = 20

_player_heard = {}
_game_heard = {}
_awake_since = {}


def hear(player, group, now):
    if now - _game_heard.get(group.id, 0) > ASLEEP_SECONDS:
        _awake_since[group.id] = now
    _game_heard[group.id] = _player_heard[player.id] = now


def awake_since(group, now):
    return _awake_since.get(group.id, now)


def last_heard(player):
    """0 if not since the server started."""
    return _player_heard.get(player.id, 0)
