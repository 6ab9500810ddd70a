from collections.abc import Sequence
from dataclasses import dataclass

from django.db import models
from django.utils import timezone

from gradecast.messages import Message
from gradecast.web.store import from_json


@dataclass(frozen=True)
class Debt:
    """`term` is spelt as the school spells it."""

    course: str
    title: str
    term: str
    credits: float | None
    mark: float | None


@dataclass(frozen=True)
class Grounds:
    """What a warning says, fixed when it is drawn up, so that a notice never changes afterwards."""

    term: str
    rules: Sequence[Message]
    debts: Sequence[Debt]
    credits_earned: float | None
    gpa: float | None


class Case(models.Model):
    """A warning under the regulation, or a student who is being followed because of a forecast.

    A warning goes from draft to checked to issued, and the student sees it only from then on.
    """

    class Kind(models.TextChoices):
        WARNING = "warning"
        FORECAST = "forecast"

    class State(models.TextChoices):
        DRAFT = "draft"
        CHECKED = "checked"
        ISSUED = "issued"
        FOLLOWED = "followed"
        # It was found to be wrong before any notice; or a later round's warning has taken its place.
        DISMISSED = "dismissed"
        CONTINUED = "continued"
        LIFTED = "lifted"
        CLOSED = "closed"

    student = models.TextField(db_index=True)
    # The student's name, class and college when the case was made.
    who = models.JSONField(default=dict)
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, db_index=True)
    term = models.CharField(max_length=10)
    level = models.TextField(blank=True)
    severity = models.PositiveSmallIntegerField(default=0)
    basis = models.JSONField(null=True)
    run = models.ForeignKey("forecasts.Run", models.PROTECT, null=True, related_name="+")
    # The notice's number among those of its term.
    serial = models.PositiveIntegerField(null=True)
    created = models.DateTimeField(default=timezone.now)
    # When it was issued, or opened from a forecast.
    opened = models.DateTimeField(null=True)
    acknowledged = models.DateTimeField(null=True)
    # What the student added on acknowledging it.
    comment = models.TextField(blank=True)
    talked = models.DateField(null=True)
    ended = models.DateTimeField(null=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("term", "serial"), name="one_notice_for_each_number"),
            models.UniqueConstraint(
                fields=("student", "term", "kind", "state"),
                condition=models.Q(ended__isnull=True),
                name="one_open_case_in_each_state",
            ),
        )

    @property
    def number(self) -> str:
        return f"{self.term}-{self.serial:04}" if self.serial else ""

    @property
    def grounds(self) -> Grounds | None:
        grounds: Grounds | None = from_json(self.basis, Grounds)
        return grounds


PENDING = (Case.State.DRAFT, Case.State.CHECKED)
OPEN = (Case.State.ISSUED, Case.State.FOLLOWED)


class Event(models.Model):
    """Who did what to a case."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="events")
    step = models.CharField(max_length=20)
    note = models.TextField(blank=True)
    by = models.ForeignKey("accounts.Account", models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class Contact(models.Model):
    """The record of a talk. Only counsellors and the office see it."""

    WAYS = ("meeting", "phone", "message")
    CAUSES = ("foundations", "methods", "attendance", "motivation", "health", "family", "work", "other")

    student = models.TextField(db_index=True)
    day = models.DateField()
    way = models.CharField(max_length=10)
    causes = models.JSONField(default=list)
    notes = models.TextField(blank=True)
    plan = models.TextField(blank=True)
    follow_up = models.DateField(null=True)
    # It is the student's latest, so its follow-up is still to be done.
    latest = models.BooleanField(default=True, db_index=True)
    by = models.ForeignKey("accounts.Account", models.PROTECT, related_name="+")
    created = models.DateTimeField(default=timezone.now)
