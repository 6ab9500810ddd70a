import polars as pl
from django import forms
from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone

from gradecast.web.accounts.models import OFFICE, username_of
from gradecast.web.accounts.scope import USERNAME
from gradecast.web.jobs.queue import enqueue
from gradecast.web.pages.forms import Form
from gradecast.web.pages.visit import Visit, page
from gradecast.web.retention.export import everything_on
from gradecast.web.retention.models import Erasure
from gradecast.web.retention.tasks import cohorts_up_to

# No programme is shorter than this, so no younger cohort can have finished.
FEWEST_YEARS = 3


class StudentForm(Form):
    student = forms.CharField(max_length=100)


class CohortsForm(Form):
    years = forms.IntegerField(min_value=FEWEST_YEARS, max_value=100, initial=10)


@page(OFFICE, post=True)
def retention(visit: Visit) -> HttpResponse:
    """Nothing is erased until a second page has said whom, and the count has been typed."""
    visit.require(visit.account.runs_the_site)
    one, old = StudentForm(visit, "student"), CohortsForm(visit, "cohorts")
    if one.is_valid():
        typed = one.cleaned_data["student"]
        # Someone whose import was undone is in no list, and yet in its stored files.
        found = visit.scope.students.filter(username_of(typed) == USERNAME).select("student", "name", "class", "cohort")
        number = found["student"][0] if found.height else typed
        if "export" in visit.request.POST:
            visit.seen.add(number)
            return visit.attachment(everything_on(number), number, ".json")
        return _confirm(visit, [number], found, "")
    if old.is_valid():
        year = timezone.localdate().year - old.cleaned_data["years"]
        students = cohorts_up_to(visit.records, year)
        counts = visit.scope.students.filter(pl.col("student").is_in(students)).group_by("cohort").len().sort("cohort")
        return _confirm(visit, students, counts, str(year))
    done = Erasure.objects.select_related("by").order_by("-pk")
    return visit.render("retention/retention.html", one=one, old=old, done=done)


def _confirm(visit: Visit, students: list[str], shown: pl.DataFrame, up_to: str) -> HttpResponse:
    posted = visit.request.POST
    if students and username_of(posted.get("count", "")) == str(len(students)):
        job = enqueue("retention.erase", visit.account, reverse("retention"), students=students, up_to=up_to)
        return visit.redirect("job", job.pk)
    again = {name: posted[name] for name in ("action", "student", "years") if name in posted}
    context = {"students": students, "shown": shown.rows(), "up_to": up_to, "again": again, "slip": "count" in posted}
    return visit.render("retention/confirm.html", **context)
