from django.db import models
from django.utils import timezone


class Upload(models.Model):
    """Files of in-term records, or the first days of terms. `upload` holds the files until they are confirmed.

    A class's snapshot has its `term course section teacher`. The school's files may state a term and a course.
    """

    FOLDERS = ("upload", "folder")

    class Kind(models.TextChoices):
        CLASS = "class"
        SCHOOL = "school"
        CALENDAR = "calendar"

    class State(models.TextChoices):
        DRAFT = "draft"
        APPLIED = "applied"
        UNDONE = "undone"

    kind = models.CharField(max_length=10, choices=Kind, db_index=True)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    term = models.CharField(max_length=10, blank=True)
    course = models.TextField(blank=True)
    section = models.TextField(blank=True)
    teacher = models.TextField(blank=True)
    as_of = models.DateField(null=True)
    files = models.JSONField(default=list)
    upload = models.CharField(max_length=32, default="")
    folder = models.CharField(max_length=32, default="")
    # For each term, how many rows of each of its frames there are; or, of a calendar, its first day.
    holds = models.JSONField(default=dict)
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")
    by = models.ForeignKey("accounts.Account", models.PROTECT, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    decided = models.DateTimeField(null=True)


class Term(models.Model):
    """What has been worked out for a term under way. A `basis` is the digest of all that a job was started from.

    `folder` has its classes' weeks. `by_week` has the scores of earlier terms, replayed.
    """

    FOLDERS = ("folder",)

    term = models.CharField(max_length=10, unique=True)
    # Who started its weekly forecasts. Until someone has, only teachers and students see the term's records.
    started_by = models.ForeignKey("accounts.Account", models.PROTECT, null=True, related_name="+")
    # The demo's term stands still on this day.
    today = models.DateField(null=True)
    folder = models.CharField(max_length=32, default="")
    basis = models.CharField(max_length=64, default="")
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")
    by_week = models.JSONField(default=list)
    replay_basis = models.CharField(max_length=64, default="")
    replay_job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")


class Search(models.Model):
    """The whole school's rules for a course, or its surprises in a term. Each visitor is shown their own part."""

    FOLDERS = ("folder",)

    kind = models.CharField(max_length=10)
    subject = models.TextField(blank=True)
    basis = models.CharField(max_length=64, default="")
    folder = models.CharField(max_length=32, default="")
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = (models.UniqueConstraint(fields=("kind", "subject"), name="one_search_for_each_subject"),)
