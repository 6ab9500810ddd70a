from django.db import models
from django.utils import timezone

MATRIX, OFFERED, REQUIREMENTS = TABLES = ("matrix", "offered", "requirements")
LISTS, RATINGS = "lists", "ratings"


class Revision(models.Model):
    """An upload of one of the `TABLES`, or an edit of a matrix. Its rows are in `folder`.

    It replaces the plans that `plans` names, even those for which it has no rows. An offer list replaces the whole.
    A draft that could not be read names none.
    """

    class State(models.TextChoices):
        DRAFT = "draft"
        APPLIED = "applied"
        UNDONE = "undone"

    FOLDERS = ("upload", "folder")

    kind = models.CharField(max_length=12)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    files = models.JSONField(default=list)
    upload = models.CharField(max_length=32, default="")
    folder = models.CharField(max_length=32, default="")
    plans = models.JSONField(default=list)
    # The course that an edit changed.
    course = models.TextField(blank=True)
    # How a person has said that the files are to be read.
    options = models.JSONField(default=dict)
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")
    by = models.ForeignKey("accounts.Account", models.PROTECT, null=True, related_name="+")
    # When it was uploaded and, once it is applied, when that was.
    at = models.DateTimeField(default=timezone.now)


class Finding(models.Model):
    """The `LISTS` or the `RATINGS`, with the snapshot and revisions that they come from. Done, it has a `folder`."""

    FOLDERS = ("folder",)

    kind = models.CharField(max_length=12)
    term = models.CharField(max_length=10, blank=True)
    folder = models.CharField(max_length=32, default="")
    snapshot = models.PositiveBigIntegerField(default=0)
    revisions = models.JSONField(default=list)
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    @classmethod
    def done(cls, kind: str) -> "Finding | None":
        return cls.objects.filter(kind=kind).exclude(folder="").order_by("pk").last()

    @classmethod
    def attempt(cls, kind: str) -> "Finding | None":
        """The latest, if it is under way or has failed."""
        last = cls.objects.filter(kind=kind).select_related("job").order_by("pk").last()
        return last if last and not last.folder else None


class StudyPlan(models.Model):
    """The courses that a student has ticked. Only they can change it."""

    student = models.TextField(unique=True)
    courses = models.JSONField(default=list)
    at = models.DateTimeField(auto_now=True)
