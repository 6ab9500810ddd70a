import secrets
from datetime import datetime
from functools import cached_property
from urllib.parse import urlencode

from django.db import models
from django.urls import reverse
from django.utils import timezone

from gradecast.feedback.forms import Measures, load_measures, load_questionnaire
from gradecast.records.questionnaire import Questionnaire
from gradecast.web.imports.records import CLASS
from gradecast.web.store import from_json, to_json


class Edition(models.Model):
    """The questionnaire and the measures. An edit makes a new row, so that a round keeps the questions it asked."""

    questionnaire = models.JSONField()
    measures = models.JSONField()
    by = models.ForeignKey("accounts.Account", models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    @classmethod
    def built_in(cls) -> "Edition":
        return cls(questionnaire=to_json(load_questionnaire()), measures=to_json(load_measures(None)))

    @classmethod
    def current(cls) -> "Edition":
        """Unsaved, on a site that has had no round and no edit."""
        return cls.objects.order_by("pk").last() or cls.built_in()

    @cached_property
    def form(self) -> Questionnaire:
        form: Questionnaire = from_json(self.questionnaire, Questionnaire)
        return form

    @cached_property
    def catalogue(self) -> Measures:
        catalogue: Measures = from_json(self.measures, Measures)
        return catalogue


class TaughtClass(models.Model):
    """A class as the roster named it, with "" for a blank. `college` is that of most of its students."""

    term = models.TextField()
    course = models.TextField()
    section = models.TextField(blank=True)
    teacher = models.TextField(blank=True)
    title = models.TextField()
    college = models.TextField(blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=CLASS, name="one_row_for_each_class"),)

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(getattr(self, name) for name in CLASS)

    @property
    def address(self) -> str:
        return f"{reverse('lesson_class')}?{urlencode(dict(zip(CLASS, self.key, strict=True)))}"


def new_token() -> str:
    return secrets.token_hex(6)


class Round(models.Model):
    """One asking of a class. It has a `label` once closed, and a `folder` once analysed.

    `answers` is their number, if they can be shown. `flagged`, `lasting` and `recovered` are codes of items.
    """

    FOLDERS = ("folder",)

    taught = models.ForeignKey(TaughtClass, models.CASCADE, related_name="rounds")
    edition = models.ForeignKey(Edition, models.PROTECT, related_name="+")
    token = models.CharField(max_length=12, unique=True, default=new_token)
    topics = models.JSONField(default=list)
    opens = models.DateTimeField()
    closes = models.DateTimeField()
    closed = models.BooleanField(default=False)
    label = models.CharField(max_length=20, blank=True)
    answers = models.PositiveIntegerField(null=True)
    folder = models.CharField(max_length=32, default="")
    needs_look = models.BooleanField(default=False)
    flagged = models.JSONField(default=list)
    lasting = models.JSONField(default=list)
    recovered = models.JSONField(default=list)
    reply = models.TextField(blank=True)
    replied = models.DateTimeField(null=True)

    class Meta:
        indexes = (models.Index(fields=("closed", "closes"), name="rounds_by_closing"),)

    def overlaps(self, opens: datetime, closes: datetime) -> bool:
        return self.opens < closes and opens < self.closes

    @property
    def state(self) -> str:
        now = timezone.now()
        if not self.closed and now < self.closes:
            return "planned" if now < self.opens else "open"
        if not self.folder:
            return "analysing"
        if not self.answers:
            return "withheld"
        return "replied" if self.reply else "unanswered" if self.needs_look else "fine"


class Answers(models.Model):
    """All that was said in a closed round, as one row: the lists of `Box.said`. Nothing says who took part."""

    round = models.OneToOneField(Round, models.CASCADE, primary_key=True, related_name="said")
    sheets = models.JSONField()
    topics = models.JSONField()
    comments = models.JSONField()
