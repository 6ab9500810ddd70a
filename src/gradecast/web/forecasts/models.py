from django.db import models
from django.utils import timezone

from gradecast.forecasting.pooled import POOLED
from gradecast.web.imports.models import Snapshot


class Run(models.Model):
    """One forecast, with the `snapshot` of records and settings that it was made from. It has a `folder` once done.

    `outcome` is the folder with its scores against the real marks, as they stood in the snapshot `scored_with`.
    """

    FOLDERS = ("folder", "outcome")

    by = models.ForeignKey("accounts.Account", models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")
    term = models.CharField(max_length=10, blank=True)
    method = models.CharField(max_length=20, default=POOLED)
    college = models.TextField(blank=True)
    cohort = models.TextField(blank=True)
    course = models.TextField(blank=True)
    seed = models.PositiveIntegerField(default=0)
    snapshot = models.ForeignKey("imports.Snapshot", models.PROTECT, null=True, related_name="+")
    folder = models.CharField(max_length=32, default="")
    # It covers everyone by the default method, and was made before its term had marks. The homes show the latest.
    overall = models.BooleanField(default=False)
    figures = models.JSONField(default=dict)
    # A later run of its week has taken its place. It is kept for the cases and releases that quote it.
    superseded = models.BooleanField(default=False)
    outcome = models.CharField(max_length=32, default="")
    outcome_figures = models.JSONField(default=dict)
    scored_with = models.PositiveBigIntegerField(default=0)
    score_job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")

    @property
    def week(self) -> int | None:
        """None for a forecast from before the term."""
        week: int | None = self.figures.get("week")
        return week

    def stands_in(self, snapshot: Snapshot) -> bool:
        """False once an import that it was made from has been undone."""
        return self.snapshot is not None and set(self.snapshot.imports) <= set(snapshot.imports)


class Release(models.Model):
    """A member of staff has let a student see this run's forecasts of them."""

    student = models.TextField(unique=True)
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    note = models.TextField(blank=True)
    by = models.ForeignKey("accounts.Account", models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
