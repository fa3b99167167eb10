"""The farming game: what is stored, and the pages in order.

The lobby and all rounds happen on the page `Game`. Who plays with whom is decided in play/, so
oTree's own groups are not used.
"""

import json
import time
from contextlib import contextmanager

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, ExtraModel, Page, models
from play import people

from . import monitor, patches, payments, records, storage, texts

doc = "Participants plant crops, and may look at what the others in their region planted."


class C(BaseConstants):
    NAME_IN_URL = "farming"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1
    SURVEY = ("age", "gender", "strategy", "comments")  # these fields of Player are asked


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    state = models.LongStringField(initial="{}")  # a `Person`, written only by storage.py
    consent = models.BooleanField()
    quiz_answers = models.StringField(initial="")
    quiz_mistakes = models.IntegerField(initial=0)
    points = models.FloatField(initial=0)  # once the game is over

    age = models.IntegerField(blank=True, min=1, max=120)
    gender = models.StringField(blank=True, choices=["woman", "man", "other"])
    strategy = models.LongStringField(blank=True, max_length=2000)
    comments = models.LongStringField(blank=True, max_length=2000)


class StoredGame(ExtraModel):
    subsession = models.Link(Subsession)
    schedule = models.StringField()
    state = models.LongStringField()


class Round(ExtraModel):
    """A finished round, with the record of each seat."""

    game = models.Link(StoredGame)
    trial = models.IntegerField()
    seats = models.LongStringField()


class UsedSchedule(ExtraModel):
    """A copy of each schedule handed out. It outlives its session, so none is played twice."""

    name = models.StringField()
    seats = models.IntegerField()
    seats_before = models.IntegerField()  # in all earlier ones: individuals are numbered from here
    content = models.LongStringField()


def creating_session(subsession):
    storage.seat_everyone(subsession)


def vars_for_admin_report(subsession):
    return monitor.describe(subsession.session)


def custom_export(players):
    return records.trial_rows(players)


@contextmanager
def changing(player):
    with storage.editing(player.participant._session_code):
        _, person = storage.find(player)
        person.active_at = time.time()
        yield person


class PersonPage(Page):
    """A page for those who are still taking part. Base any page that you add on it."""

    form_model = "player"

    @staticmethod
    def is_displayed(player):
        _, person = storage.find(player)
        return person.status not in people.ENDED

    @staticmethod
    def vars_for_template(player):
        return texts.for_page(player)

    def form_invalid(self, form):
        """oTree's own messages would be in one language for all sessions."""
        for field in filter(lambda field: field.errors, form):
            limits = {name: (field.render_kw or {}).get(name) for name in ("min", "max")}
            has_range = None not in limits.values()
            text = texts.message(self.player, "errors", "range" if has_range else "answer")
            field.errors = [text.format_map(limits)]
        form.non_field_error = form.non_field_error or texts.message(self.player, "errors", "form")
        return super().form_invalid(form)


class Consent(PersonPage):
    form_fields = ("consent",)

    @staticmethod
    def before_next_page(player, timeout_happened):
        with changing(player) as person:
            if not player.consent and person.status == people.READING:
                person.status = people.DECLINED


class Instructions(PersonPage):
    pass


class Quiz(PersonPage):
    form_fields = ("quiz_answers",)

    @staticmethod
    def error_message(player, values):
        player.quiz_answers = values["quiz_answers"]
        if not all(question["correct"] for question in texts.quiz(player)):
            player.quiz_mistakes += 1
            return texts.message(player, "quiz", "try_again")

    @staticmethod
    def vars_for_template(player):
        return texts.for_page(player) | {"questions": texts.escaped(texts.quiz(player))}


class Game(PersonPage):
    @staticmethod
    def vars_for_template(player):
        with changing(player) as person:
            person.passed = True
        setup = json.dumps(texts.for_game(player))
        return texts.for_page(player) | {"setup": texts.escaped(setup)}

    @staticmethod
    def error_message(player, values):
        room, person = storage.find(player)
        if room.view(person, time.time())["view"] not in ("over", "ended"):
            return texts.message(player, "game", "not_over")

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.points = payments.to_person(player)[1].points
        player.participant.payoff = max(player.points, 0)


class Survey(PersonPage):
    form_fields = C.SURVEY

    @staticmethod
    def before_next_page(player, timeout_happened):
        for name in C.SURVEY:
            if isinstance(answer := player.field_maybe_none(name), str):
                setattr(player, name, records.inert(answer))


class Pay(Page):
    """Everyone ends here, whatever became of them. Keep it last."""

    @staticmethod
    def vars_for_template(player):
        with changing(player) as person:
            person.finished = person.status not in people.ENDED
        return texts.for_the_end(player, *payments.to_person(player))

    @staticmethod
    def error_message(player, values):
        return texts.message(player, "pay", "title")  # so that nobody can lose this page


page_sequence = [Consent, Instructions, Quiz, Game, Survey, Pay]
patches.apply()
