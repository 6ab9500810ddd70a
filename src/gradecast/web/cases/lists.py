"""Cases and talks as tables, within a visitor's scope, and what is overdue among them."""

from datetime import date, timedelta
from typing import Any, TypeVar

import polars as pl
from django.db.models import Q, QuerySet
from django.utils import timezone

from gradecast.reports.names import only_for
from gradecast.web.cases.grounds import cleared_students, provisional_students
from gradecast.web.cases.models import OPEN, PENDING, Case, Contact
from gradecast.web.pages.lists import frame_of
from gradecast.web.pages.visit import Visit

Row = TypeVar("Row", Case, Contact)
# How long a student has to acknowledge a notice, and a counsellor to hold the first talk.
TO_ACKNOWLEDGE, TO_TALK = timedelta(days=7), timedelta(days=14)
STATE = pl.col("case_state")
IS_OPEN, IS_PENDING = (STATE.is_in([str(state) for state in states]) for states in (OPEN, PENDING))
DETAILS = ("name", "class", "college", "counsellor", "present")


def in_scope(visit: Visit, rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows if visit.scope.everyone else rows.filter(student__among=visit.scope.numbers.to_list())


def case_frame(visit: Visit, ended: bool = False, **conditions: Any) -> pl.DataFrame:
    """The cases under way, or those that have ended. `overdue` says what is late, and `liftable` who is clear."""
    cases = frame_of(
        in_scope(visit, Case.objects.filter(ended__isnull=not ended, **conditions)).annotate(
            commented=Q(comment__gt="")
        ),
        id=pl.Int64,
        commented=pl.Boolean,
        student=pl.String,
        case_state=("state", pl.String),
        case_kind=("kind", pl.String),
        term=pl.String,
        level=pl.String,
        severity=pl.Int64,
        serial=pl.Int64,
        opened=pl.Datetime,
        acknowledged=pl.Datetime,
        talked=pl.Date,
        ended=pl.Datetime,
    ).with_columns(pl.col("opened", "acknowledged", "ended").str.head(10).str.to_date("%Y-%m-%d"))
    cases = with_details(visit, cases).join(latest_contacts(visit), on="student", how="left")
    today = timezone.localdate()
    overdue = (
        pl.when(~IS_OPEN | pl.col("present").eq_missing(False))
        .then(None)
        .when(pl.col("talked").is_null(), pl.col("opened") < today - TO_TALK)
        .then(pl.lit("talk"))
        .when(pl.col("follow_up") < today)
        .then(pl.lit("follow_up"))
        .when(STATE == "issued", pl.col("acknowledged").is_null(), pl.col("opened") < today - TO_ACKNOWLEDGE)
        .then(pl.lit("acknowledgement"))
    )
    return cases.with_columns(
        number=pl.format("{}-{}", "term", pl.col("serial").cast(pl.String).str.zfill(4)),
        overdue=overdue,
        remark=pl.when(~pl.col("present")).then(pl.lit("away")).when("commented").then(pl.lit("commented")),
        provisional=pl.when(IS_PENDING, pl.col("student").is_in(provisional_students(visit.records).implode())).then(
            True
        ),
        liftable=(STATE == "issued") & pl.col("student").is_in(cleared_students(visit.records).implode()),
    ).sort("severity", "term", "student", descending=[True, True, False])


def severity_tone(visit: Visit) -> pl.Expr:
    """Red is for the regulation's worst level alone."""
    worst = len(visit.records.standing.rulebook.names) if visit.records.standing else 0
    return pl.when(pl.col("severity") >= worst).then(pl.lit("high")).otherwise(pl.lit("medium"))


def latest_contacts(visit: Visit) -> pl.DataFrame:
    latest = in_scope(visit, Contact.objects.filter(latest=True))
    return frame_of(latest, student=pl.String, last_contact=("day", pl.Date), follow_up=pl.Date)


def contact_frame(visit: Visit, since: date | None = None) -> pl.DataFrame:
    contacts = in_scope(visit, Contact.objects.filter(day__gte=since or date.min)).order_by("-day", "-pk")
    texts = dict.fromkeys(("student", "way", "notes", "plan"), pl.String)
    dates = dict.fromkeys(("day", "follow_up"), pl.Date)
    frame = frame_of(contacts, **texts, **dates, causes=pl.List(pl.String), by=("by__name", pl.String))
    causes = {code: visit.words.value("cause", code) for code in Contact.CAUSES}
    worded = pl.col("causes").list.eval(pl.element().replace(causes)).list.join(visit.words.semicolon)
    return with_details(visit, frame.with_columns(worded))


def with_details(visit: Visit, rows: pl.DataFrame) -> pl.DataFrame:
    details = only_for(visit.records.transcript.students, rows["student"]).select("student", *DETAILS)
    return rows.join(details, on="student", how="left", maintain_order="left")
