"""What goes with failing a course, and a finished term's surprises. Each is found once, for the whole school."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import polars as pl
from django.db import transaction
from django.http import Http404, HttpResponse
from django.urls import reverse

from gradecast.forecasting.course_rules import CourseRules
from gradecast.forecasting.narrowing import narrowed_surprises
from gradecast.forecasting.surprises import Surprises
from gradecast.messages import Message
from gradecast.reports.names import course_title, title_of
from gradecast.reports.report import Report, Table
from gradecast.reports.rules_report import course_rules_report
from gradecast.reports.surprises_report import surprises_report
from gradecast.web import store
from gradecast.web.accounts.models import ADVISERS, TEACHER
from gradecast.web.in_term.kept import digest, of_term
from gradecast.web.in_term.models import Search
from gradecast.web.jobs.queue import enqueue
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit, page


@page(*ADVISERS, TEACHER)
def patterns(visit: Visit) -> HttpResponse:
    transcript, classes = visit.records.transcript, _classes(visit).drop_nulls("fail_rate")
    fails = (pl.col("fail_rate") * pl.col("students")).sum()
    courses = classes.group_by("course").agg(pl.col("students").sum(), fail_rate=fails / pl.col("students").sum())
    courses = courses.sort("fail_rate", "course", descending=[True, False])
    table = Table(
        "courses",
        courses.with_columns(course_name=course_title(pl.col("course"), transcript)),
        {"fail_rate": "percent"},
    )
    opens = dict.fromkeys(("course", "course_name"), (reverse("all_rules") + "{}/", "course"))
    return visit.render(
        "in_term/patterns.html",
        courses=Rows(table, ("course", "course_name", "students", "fail_rate"), opens=opens, page_rows=10),
        terms=[(term, transcript.label(term)) for term in classes["term"].unique().sort(descending=True)],
    )


@page(*ADVISERS, TEACHER, post=True)
def rules(visit: Visit, course: str = "") -> HttpResponse:
    """Without a course, those of all courses. A rule counts students, and names none."""
    if course not in _classes(visit)["course"] if course else visit.account.role == TEACHER:
        raise Http404
    name = title_of(course, visit.records.transcript)
    title = visit.words("term.rules_of", course=name) if course else visit.words("term.rules_of_all")
    folder = _found(visit, "rules", course, digest((), visit.snapshot.pk), title)
    if isinstance(folder, HttpResponse):
        return folder
    report = replace(course_rules_report(_load(folder, "rules"), visit.words), title=title)
    if file := _download(visit, report):
        return file
    view = report.page()
    return visit.render("in_term/rules.html", report=report, **{**view, "listing": Rows.of(view["listing"])})


@page(*ADVISERS, TEACHER, post=True)
def surprises(visit: Visit, term: str) -> HttpResponse:
    if term not in _classes(visit).drop_nulls("fail_rate")["term"]:
        raise Http404
    title = visit.words("surprises.title", term=visit.records.transcript.label(term))
    folder = _found(visit, "surprises", term, digest(of_term(term), visit.snapshot.pk), title)
    if isinstance(folder, HttpResponse):
        return folder
    found: Surprises = _load(folder, "surprises")
    if not visit.scope.everyone:
        found = narrowed_surprises(found, visit.scope.numbers, visit.scope.classes.filter(term=term))
    report = surprises_report(found, visit.words)
    if not visit.scope.everyone:
        # This count is the whole school's.
        report = replace(report, notes=[note for note in report.notes if note.code != "surprises.with_coursework"])
    # The chart names them all, whichever page of the list is shown.
    visit.seen = set(found.students["student"])
    if file := _download(visit, report):
        return file
    view = report.page()
    sections = [(Rows.of(listing, page_rows=listing.page_rows), *texts) for listing, *texts in view["sections"]]
    return visit.render(report.template, report=report, **{**view, "sections": sections})


def _classes(visit: Visit) -> pl.DataFrame:
    return visit.scope.classes if visit.account.role == TEACHER else visit.records.classes


def _found(visit: Visit, kind: str, subject: str, basis: str, title: str) -> str | HttpResponse:
    """The folder of findings from the records as they are now; or the page that offers to make them."""
    searches = Search.objects.filter(kind=kind, subject=subject)
    search = searches.select_related("job").filter(basis=basis).first()
    if search and search.folder:
        return search.folder
    if not visit.posted:
        lead = Message(f"term.{kind}_lead")
        return visit.render("in_term/search.html", heading=title, lead=lead, job=search and search.job)
    with transaction.atomic():
        search = searches.select_for_update().get_or_create(kind=kind, subject=subject)[0]
        if not (search.basis == basis and (search.folder or (search.job and search.job.active))):
            job = enqueue(f"in_term.{kind}", visit.account, visit.request.get_full_path()[:200], number=search.pk)
            searches.update(job=job, basis=basis, folder="")
    return visit.reload()


def _download(visit: Visit, report: Report) -> HttpResponse | None:
    wanted = visit.request.GET.get("download")
    return visit.download(report, f".{wanted}") if wanted in ("html", "xlsx") else None


@lru_cache(maxsize=4)
def _load(folder: str, kind: str) -> Any:
    return store.load(folder, "found", CourseRules) if kind == "rules" else store.load(folder, "found", Surprises)
