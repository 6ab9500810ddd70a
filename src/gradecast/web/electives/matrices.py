"""A programme's matrix and its editing, the rating of a proposed course, and the outcomes that have no course."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

import polars as pl
from django.db import transaction
from django.http import Http404, HttpResponse
from django.urls import reverse

from gradecast.electives.coverage import outcome_titles, unsupported_outcomes
from gradecast.electives.editing import with_course_row
from gradecast.electives.offering import offers_in
from gradecast.electives.ratings import rate_proposed
from gradecast.messages import InputError, Message
from gradecast.records.plans import PLAN, PlanKey
from gradecast.reports.elective_parts import elective_table, support_text, unsupported_table
from gradecast.reports.rating_report import rating_report
from gradecast.reports.report import Report
from gradecast.reports.words import Words
from gradecast.web import store
from gradecast.web.accounts.models import OFFICE, School
from gradecast.web.electives import tasks
from gradecast.web.electives.forms import CourseForm
from gradecast.web.electives.in_force import InForce, in_force
from gradecast.web.electives.kept import outdated, ratings_of
from gradecast.web.electives.models import MATRIX, RATINGS, Finding, Revision
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit, page


@page(OFFICE, post=True)
def matrix(visit: Visit) -> HttpResponse:
    tables = in_force()
    if not tables.matrices:
        return visit.render("electives/matrix.html", plans=[])
    key = _chosen(visit, tables)
    if visit.action == "remove":
        _revise(visit, key, "", pl.DataFrame.clear)
        return visit.redirect("elective_matrix")
    rows = tables.matrices[key].with_columns(pl.col("plan_year").cast(pl.String), text=support_text())
    details, indicator = [*PLAN, "course", "course_name", "category", "credits"], pl.col("indicator")
    # An indicator may have the name of another column.
    rows = rows.with_columns(pl.when(indicator.is_in(details)).then(indicator + " ").otherwise(indicator))
    # An indicator that no course supports must still have its column.
    grid = rows.with_columns(pl.col("text").fill_null("")).pivot("indicator", index=details, values="text")
    table = elective_table("plan_matrix", grid, visit.words, {})
    table = replace(table, headings={**table.headings, **{name: name for name in grid.columns[len(details) :]}})
    opens = {"course": (f"{_address('elective_course', key)}&course={{}}", "course")}
    return visit.render(
        "electives/matrix.html",
        plans=[(_query(other), _name(visit, other), other == key) for other in tables.matrices],
        name=_name(visit, key),
        new_course=_address("elective_course", key),
        rows=Rows(table, grid.columns[len(PLAN) :], filters=(*PLAN, "category"), opens=opens, page_rows=50),
        outcomes=outcome_titles(rows.unique("outcome", maintain_order=True)),
    )


@page(OFFICE, post=True)
def course(visit: Visit) -> HttpResponse:
    """One course of a matrix, or a proposed one. Rating it saves nothing."""
    tables, code = in_force(), visit.request.GET.get("course", "")
    key = _chosen(visit, tables)
    plan, rated = tables.matrices[key], None
    if code and code not in plan["course"]:
        raise Http404
    if visit.action == "remove" and code:
        _revise(visit, key, code, lambda rows: rows.remove(course=code))
        return visit.redirect(_address("elective_matrix", key) if plan["course"].n_unique() > 1 else "elective_matrix")
    form = CourseForm(visit, plan, code)
    if form.is_valid() and visit.action == "save":
        _revise(visit, key, form.details["course"], lambda rows: with_course_row(rows, form.details, form.supports))
        return visit.redirect(_address("elective_matrix", key))
    if form.is_valid():
        try:
            rated = _rated(visit, tables, key, form)
        except InputError as error:
            form.refuse(*error.problems)
    groups = form.indicators.group_by("outcome", maintain_order=True).agg(pl.first("outcome_name"), "indicator")
    return visit.render(
        "electives/course.html",
        form=form,
        rated=rated,
        name=_name(visit, key),
        back=_address("elective_matrix", key),
        groups=zip(outcome_titles(groups), groups["indicator"].to_list(), strict=True),
    )


@page(OFFICE, post=True)
def ratings(visit: Visit) -> HttpResponse:
    if visit.posted:
        visit.require(visit.account.runs_the_site)
        tasks.refresh_ratings(visit.account)
        return visit.reload()
    tables = in_force()
    done = Finding.done(RATINGS) if tables.matrices else None
    state = {"attempt": Finding.attempt(RATINGS), "outdated": outdated(visit, done, tables), "plans": tables.matrices}
    if done is None:
        return visit.render("electives/ratings.html", report=None, **state)
    report, shown = _rating_page(done.folder, visit.words)
    if (wanted := visit.request.GET.get("download")) in ("html", "xlsx"):
        return visit.download(report, f".{wanted}")
    return visit.render("electives/ratings.html", report=report, **shown, **state)


@page(OFFICE)
def gaps(visit: Visit) -> HttpResponse:
    tables, transcript = in_force(), visit.records.transcript
    ahead = tables.terms_after(visit.records.last_finished)
    term = next((term for term in ahead if term == visit.request.GET.get("term")), "")
    found = unsupported_outcomes(
        tables.curriculum.matrix, offers_in(tables.curriculum.offers, [term] if term else ahead)
    )
    return visit.render(
        "electives/gaps.html",
        ready=bool(tables.matrices and tables.curriculum.offers.height),
        terms=[(f"?term={one}", transcript.label(one), one == term) for one in ahead],
        term=term,
        rows=Rows(unsupported_table(found, tables.known(transcript), visit.words), filters=PLAN),
    )


def _query(key: PlanKey) -> str:
    return f"{key[1] or ''}/{key[0] or ''}"


def _address(name: str, key: PlanKey) -> str:
    return f"{reverse(name)}?{urlencode({'plan': _query(key)})}"


def _name(visit: Visit, key: PlanKey) -> str:
    programme = key[0] or visit.words("electives.every_programme")
    return visit.words("electives.plan_name", programme=programme, year=str(key[1])) if key[1] else programme


def _chosen(visit: Visit, tables: InForce) -> PlanKey:
    wanted = visit.request.GET.get("plan")
    for key in tables.matrices:
        if wanted == _query(key) or wanted is None:
            return key
    raise Http404


@transaction.atomic
def _revise(visit: Visit, key: PlanKey, code: str, change: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
    visit.require(visit.account.runs_the_site)
    # Edits take turns, so that each starts from the one before.
    School.objects.select_for_update().first()
    if (before := in_force().matrices.get(key)) is None:
        raise Http404
    if not (after := change(before)).equals(before):
        folder = store.new_folder()
        store.save_table(folder, "rows", after)
        store.flush(folder)
        Revision.objects.create(
            kind=MATRIX, state=Revision.State.APPLIED, folder=folder, plans=[key], course=code, by=visit.account
        )
        tasks.refresh_ratings(visit.account)
    visit.tell("electives.revision_applied")


def _rated(visit: Visit, tables: InForce, key: PlanKey, form: CourseForm) -> dict[str, Any]:
    if not any(form.supports.values()):
        raise InputError(Message("electives.supports_nothing"))
    if (done := Finding.done(RATINGS)) is None:
        raise InputError(Message("electives.not_rated_yet"))
    kept = ratings_of(done.folder)
    own = pl.col("programme").eq_missing(key[0]) & pl.col("plan_year").eq_missing(key[1])
    rated = rate_proposed(kept.models.filter(own), key[0], form.outcomes)
    plan, offers = tables.matrices[key], tables.curriculum.offers
    others = kept.courses.filter(own, pl.col("course").is_in(plan["course"].implode()))["observed"].drop_nulls()
    ahead = tables.terms_after(visit.records.last_finished)
    lacking = unsupported_outcomes(plan, offers_in(offers, ahead))["indicator"]
    return rated | {
        "below": (others < rated["rating"]).sum(),
        "others": len(others),
        "fills": [name for name in lacking if offers.height and form.supports[name]],
        "outdated": outdated(visit, done, tables),
    }


@lru_cache(maxsize=2)
def _rating_page(folder: str, words: Words) -> tuple[Report, dict[str, Any]]:
    report = rating_report(ratings_of(folder), words)
    return report, dict(report.page())
