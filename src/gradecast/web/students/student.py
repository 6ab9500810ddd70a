"""One student's page: as much of their record as the visitor's role allows."""

from dataclasses import replace
from typing import Any

import polars as pl
from django.http import Http404, HttpResponse

from gradecast.records.transcript import failed
from gradecast.reports.forecast_charts import trend_chart
from gradecast.reports.forecast_page import some_of
from gradecast.reports.names import course_title
from gradecast.reports.report import Style, Table
from gradecast.web.accounts.models import ADVISERS, STUDENT, TEACHER, student_accounts
from gradecast.web.accounts.views import show_code
from gradecast.web.cases.forms import ReleaseForm
from gradecast.web.cases.models import Case
from gradecast.web.cases.steps import open_cases
from gradecast.web.feedback.answering import student_lessons
from gradecast.web.forecasts.kept import current_run, kept_of, looks_ahead, staleness
from gradecast.web.forecasts.models import Release, Run
from gradecast.web.forecasts.releases import release
from gradecast.web.in_term.parts import adviser_part, own_part
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit, page
from gradecast.web.students.classes import class_rows, own_sittings
from gradecast.web.students.parts import contact_part, forecast_rows

MARK_COLUMNS = ("term", "course", "course_name", "credits", "grade", "attempt", "status")
# The owed courses that a card names. The transcript has the rest.
MOST_NAMED = 4
STYLES: dict[str, Style] = dict.fromkeys(("attempt", "status"), "word")


@page(*ADVISERS, TEACHER, STUDENT, post=True)
def student(visit: Visit, number: str) -> HttpResponse:
    if number not in visit.scope.numbers:
        return _for_teacher(visit, number)
    if visit.account.role == STUDENT:
        return visit.redirect("home")
    run, contacts = current_run(visit), contact_part(visit, number)
    if isinstance(contacts, HttpResponse):
        return contacts
    account, release_form = student_accounts([number]).get(number), ReleaseForm(visit, "release")
    if visit.action == "reset" and account:
        return show_code(visit, account)
    if visit.action == "open":
        visit.tell("case.opened", count=open_cases(visit.records, [number], run, visit.account))
        return visit.reload()
    if visit.action == "withdraw":
        Release.objects.filter(student=number).delete()
        return visit.reload()
    if run and release_form.is_valid():
        release(run, [number], visit.account, release_form.cleaned_data["release_note"])
        visit.tell("run.released", count=1)
        return visit.reload()
    visit.seen.add(number)
    return visit.render(
        "students/student.html",
        **_record(visit, number),
        **contacts,
        run=run,
        stale=staleness(visit, run),
        so_far=adviser_part(visit, number, run),
        forecasts=run and forecast_rows(visit, run, number),
        outlook=_outlook(run, number) if run else [],
        released=_released(visit, number),
        release_form=release_form,
        cases=Case.objects.filter(student=number).order_by("-pk"),
        has_account=account is not None,
    )


def own_page(visit: Visit) -> HttpResponse:
    """A student's home. It has no warning level but that of an issued notice, and no forecast but a released one."""
    if visit.scope.students.is_empty():
        return visit.render("students/own.html", who=None)
    number = visit.scope.numbers[0]
    released = _released(visit, number)
    return visit.render(
        "students/own.html",
        **_record(visit, number),
        so_far=own_part(visit, number),
        lessons=student_lessons(visit),
        notices=Case.objects.filter(student=number).exclude(serial=None).order_by("-pk"),
        released=released,
        forecasts=released and _worded_to_help(visit, forecast_rows(visit, released.run, number)),
    )


def _released(visit: Visit, number: str) -> Release | None:
    found = Release.objects.filter(student=number).select_related("by", "run__snapshot").first()
    return found if found and looks_ahead(visit, found.run) else None


def _for_teacher(visit: Visit, number: str) -> HttpResponse:
    sittings = own_sittings(visit.scope.classes, visit.records.sittings(student=number))
    if sittings.is_empty():
        raise Http404
    who = visit.records.transcript.students.filter(student=number).select("student", "name", "class").row(0, named=True)
    rows = class_rows(visit, sittings)
    rows = replace(rows, columns=("term", "course_name", *rows.columns[3:]), opens={})
    return visit.render("students/for_teacher.html", who=who, rows=rows)


def _record(visit: Visit, number: str) -> dict[str, Any]:
    records = visit.records
    transcript, standing, sittings = records.transcript, records.standing, records.sittings(student=number)
    sittings = sittings.with_columns(course_name=course_title(pl.col("course"), transcript))
    marks = sittings.sort("term", "course", "attempt", descending=[True, False, False]).with_columns(
        pl.when(pl.col("course_name") != pl.col("course")).then("course_name"),
        pl.when(pl.col("status") != "graded").then("status"),
        pl.when(pl.col("attempt") != "first").then("attempt"),
        failed=failed(transcript.scale),
    )
    red = pl.when("failed").then(pl.lit("high"))
    table = Table("transcript", marks, STYLES, term_labels=transcript.term_labels)
    row = standing.students.filter(student=number).rows(named=True) if standing else []
    owed = standing.owed.filter(student=number) if standing else pl.DataFrame(schema={"course": pl.String})
    return {
        "who": visit.scope.student(number),
        "standing": row[0] if row else None,
        "after": standing and transcript.label(standing.term),
        "owed": some_of(owed.select(course_title(pl.col("course"), transcript)).to_series().to_list(), MOST_NAMED),
        "trend": trend_chart(sittings, transcript, visit.words),
        "marks": Rows(table, MARK_COLUMNS, {"grade": red, "status": red}, filters=("term",), page_rows=100),
    }


def _outlook(run: Run, number: str) -> list[tuple[str, float]]:
    """The chance of each warning level or a worse one, once the term is over."""
    outlook = kept_of(run).forecast.outlook
    rows = outlook.chances.filter(student=number).rows(named=True) if outlook else []
    return [(level, rows[0][f"chance_{n}"]) for n, level in enumerate(outlook.levels, 1)] if outlook and rows else []


def _worded_to_help(visit: Visit, rows: Rows) -> Rows:
    """A student is told where effort would count and why, and not a chance of failing."""
    frame = rows.table.frame.with_columns(
        pl.when(pl.col("risk") != "unknown").then(pl.col("range", "reasons")), advice=pl.col("risk").cast(pl.String)
    )
    table = replace(
        rows.table, frame=frame, styles={"advice": "word"}, headings={"reasons": visit.words("student.based_on")}
    )
    return Rows(table, ("course", "course_name", "advice", "range", "reasons"), {"advice": rows.tones["risk"]})
