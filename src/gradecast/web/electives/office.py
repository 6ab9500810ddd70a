"""Making the lists, how far to trust them, and who has a plan."""

from collections import Counter
from typing import Any

import polars as pl
from django.http import HttpResponse
from django.urls import reverse

from gradecast.reports.elective_parts import (
    crowded,
    demand_hint,
    demand_table,
    elective_table,
    listed,
    lists_headline,
    replay_lines,
    replay_table,
)
from gradecast.web.accounts.models import ADVISERS, COUNSELLOR, STUDENT
from gradecast.web.electives import tasks
from gradecast.web.electives.forms import ListsForm
from gradecast.web.electives.in_force import InForce, in_force
from gradecast.web.electives.kept import current_lists, outdated, overview_of
from gradecast.web.electives.models import LISTS, TABLES, Finding, StudyPlan
from gradecast.web.electives.plans import own_plan
from gradecast.web.pages.lists import Rows, frame_of
from gradecast.web.pages.visit import Visit, page


@page(*ADVISERS, STUDENT, post=True)
def electives(visit: Visit) -> HttpResponse:
    if visit.account.role == STUDENT:
        return own_plan(visit)
    visit.require(visit.account.runs_the_site or not visit.posted)
    if visit.account.role == COUNSELLOR:
        return visit.redirect("elective_students")
    tables, lists = in_force(), current_lists(visit)
    form = ListsForm(visit, initial={"lists_top": overview_of(lists.folder).top} if lists else {})
    if form.is_valid():
        given = form.cleaned_data
        tasks.start(LISTS, visit.account, term=given["lists_term"] or None, top=given["lists_top"])
        tasks.refresh_ratings(visit.account)
        return visit.reload()
    return visit.render(
        "electives/overview.html",
        form=form,
        lists=lists,
        attempt=Finding.attempt(LISTS),
        outdated=outdated(visit, lists, tables),
        lacking=[visit.words.value("plan_table", kind) for kind in TABLES if tables.table(kind).is_empty()],
        **(_findings(visit, lists, tables) if lists else {}),
    )


@page(*ADVISERS)
def students(visit: Visit) -> HttpResponse:
    """Lists that are out of date are not shown: only a student's own page checks theirs against the latest record."""
    lists, plans = current_lists(visit), StudyPlan.objects.exclude(courses=[])
    stale = outdated(visit, lists, in_force())
    saved = frame_of(plans, student=pl.String, plan_saved=("at", pl.Datetime))
    rows = visit.scope.students.filter(pl.col("present").fill_null(True)).join(saved, "student", "left")
    if lists:
        rows = rows.join(overview_of(lists.folder).students, "student", "left")
        rows = rows.drop("listed") if stale else rows.with_columns(listed(pl.col("listed"), visit.words))
    rows = rows.with_columns(has_plan=pl.col("plan_saved").is_not_null()).sort("student")
    shown = ("student", "name", "class", "programme", "cohort", "covered", "listed", "plan_saved")
    opens = dict.fromkeys(("student", "name"), (reverse("elective_students") + "{}/", "student"))
    table = elective_table("elective_students", rows, visit.words, {"covered": "percent"})
    return visit.render(
        "electives/students.html",
        planned=rows["has_plan"].sum(),
        outdated=stale,
        rows=Rows(table, shown, filters=("programme", "cohort", "class", "has_plan"), opens=opens),
    )


def _findings(visit: Visit, lists: Finding, tables: InForce) -> dict[str, Any]:
    """Demand and the replay are the whole school's, and name nobody."""
    found, transcript, words = overview_of(lists.folder), tables.known(visit.records.transcript), visit.words
    own = visit.scope.within(found.students)
    ticks = Counter(course for courses in StudyPlan.objects.values_list("courses", flat=True) for course in courses)
    demand = found.demand.with_columns(planned=pl.Series([ticks[c] for c in found.demand["course"]], dtype=pl.Int64))
    tones = {name: crowded(name) for name in ("first_choices", "planned")}
    served, label = own["listed"].count(), transcript.label(lists.term)
    verdict, _, telling = replay_lines(found.replay)
    return {
        "headline": [lists_headline(served, own.height, label, found.top), *(verdict if telling else [])],
        "idle": [] if telling else verdict,
        "demand_hint": demand_hint(demand, words),
        "found": found,
        "demand": Rows(demand_table(demand, transcript, words), tones=tones, page_rows=10),
        "replay": Rows(
            replay_table(found.replay, transcript, words), ("term", "method", "students", "recall", "mark_gap")
        ),
    }
