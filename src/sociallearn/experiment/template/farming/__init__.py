"""The farming game: what is stored, and the pages in order.

One oTree group plays one schedule. All its rounds happen on the live page `Game` (game.py).
"""

import json

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, ExtraModel, Page, models

from . import game, monitor, records, schedules, storage, texts

doc = "Participants plant crops, and may look at what the others in their region planted."


class C(BaseConstants):
    NAME_IN_URL = "farming"
    PLAYERS_PER_GROUP = schedules.MEMBERS if schedules.MEMBERS > 1 else None
    NUM_ROUNDS = 1
    SURVEY = ("age", "gender", "strategy", "comments")  # these fields of Player are exported


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    schedule = models.StringField()
    trial = models.IntegerField(initial=0)  # the round being played; 0 before the first
    opened_at = models.FloatField(initial=0)
    over = models.BooleanField(initial=False)


class Player(BasePlayer):
    bot = models.BooleanField(initial=False)
    consent = models.BooleanField()
    quiz_answers = models.StringField(initial="")
    quiz_mistakes = models.IntegerField(initial=0)

    status = models.StringField(initial=game.COMING)
    joined_at = models.FloatField(initial=0)
    misses_in_a_row = models.IntegerField(initial=0)
    points = models.FloatField(initial=0)

    # The round being played. It moves to Trial when it ends.
    screen = models.LongStringField(initial="{}")
    visits = models.LongStringField(initial="[]")
    choice = models.IntegerField(initial=game.NO_CHOICE)
    response_ms = models.IntegerField(initial=0)

    age = models.IntegerField(blank=True, min=1, max=120)
    gender = models.StringField(blank=True, choices=["woman", "man", "other"])
    strategy = models.LongStringField(blank=True, max_length=2000)
    comments = models.LongStringField(blank=True, max_length=2000)
    finished = models.BooleanField(initial=False)


class Trial(ExtraModel):
    """One player's finished round."""

    player = models.Link(Player)
    trial = models.IntegerField()
    choice = models.IntegerField()
    reward = models.FloatField()
    response_ms = models.IntegerField()
    screen = models.LongStringField()
    visits = models.LongStringField()


class UsedSchedule(ExtraModel):
    """A copy of each schedule handed out. It outlives its session, so none is played twice."""

    name = models.StringField()
    seats = models.IntegerField()
    seats_before = models.IntegerField()  # in all earlier ones: individuals are numbered from here
    content = models.LongStringField()


def creating_session(subsession):
    config = subsession.session.config
    texts.check(config["language"])
    if schedules.MEMBERS == 1:
        subsession.set_group_matrix([[player] for player in subsession.get_players()])
    groups = subsession.get_groups()
    for group, name in zip(groups, schedules.take(len(groups)), strict=True):
        group.schedule = name
        for player in group.get_players():
            player.bot = player.id_in_group > schedules.MEMBERS - config.get("bots", 0)
            player.participant.vars.update(bot=player.bot, schedule=name, game_over=False)


def vars_for_admin_report(subsession):
    return {"games": [monitor.describe(group) for group in subsession.get_groups()]}


def custom_export(players):
    return records.trial_rows(players)


class PersonPage(Page):
    """A page for those who take part. Bots go straight to the game."""

    form_model = "player"

    @staticmethod
    def is_displayed(player):
        return not player.bot and player.status != game.DECLINED

    @staticmethod
    def vars_for_template(player):
        return texts.for_page(player)


class Consent(PersonPage):
    form_fields = ("consent",)

    @staticmethod
    def before_next_page(player, timeout_happened):
        if timeout_happened or not player.consent:
            player.status = game.DECLINED


class Instructions(PersonPage):
    pass


class Quiz(PersonPage):
    form_fields = ("quiz_answers",)

    @staticmethod
    def error_message(player, values):
        player.quiz_answers = values["quiz_answers"]
        if not all(question["correct"] for question in texts.quiz(player)):
            player.quiz_mistakes += 1
            return texts.for_page(player)["t"]["quiz"]["try_again"]

    @staticmethod
    def vars_for_template(player):
        return texts.for_page(player) | {"questions": texts.escaped(texts.quiz(player))}


class Game(PersonPage):
    @staticmethod
    def is_displayed(player):
        return player.status != game.DECLINED

    @staticmethod
    def live_method(player, message):
        return game.receive(player, message)

    @staticmethod
    def vars_for_template(player):
        setup = json.dumps(texts.for_game(player))
        return texts.for_page(player) | {"setup": texts.escaped(setup)}

    @staticmethod
    def error_message(player, values):
        if not player.group.over:
            return texts.for_page(player)["t"]["game"]["not_over"]


class Survey(PersonPage):
    form_fields = C.SURVEY

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.finished = True
        for name in C.SURVEY:
            if isinstance(answer := player.field_maybe_none(name), str):
                setattr(player, name, records.inert(answer))


class Pay(PersonPage):
    pass


class Declined(PersonPage):
    @staticmethod
    def is_displayed(player):
        return player.status == game.DECLINED


page_sequence = [Consent, Instructions, Quiz, Game, Survey, Pay, Declined]
storage.adjust_otree()
