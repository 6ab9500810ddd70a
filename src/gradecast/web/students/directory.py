"""Every student within the visitor's scope, and those of them who are on financial aid."""

import polars as pl
from django.http import HttpResponse

from gradecast.intake.vocabulary import load_words, plain
from gradecast.reports.listing import Listing
from gradecast.reports.names import only_for
from gradecast.reports.report import Style, Table
from gradecast.reports.standing_report import level_tone
from gradecast.web.accounts.models import ADVISERS
from gradecast.web.cases.lists import latest_contacts
from gradecast.web.forecasts.kept import current_run, kept_of
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit, page

DETAILS = ("student", "name", "college", "programme", "class", "cohort", "counsellor")
FIGURES = ("credits_earned", "credits_failed", "average", "gpa", "level", "expected_failed_credits", "talk")
STYLES: dict[str, Style] = {"average": 1, "gpa": 2, "level": "word", "expected_failed_credits": 1}


def overview(visit: Visit, *more: str) -> pl.DataFrame:
    """A row for each student who is present, with their standing and their current forecast."""
    students, standing, run = visit.scope.students, visit.records.standing, current_run(visit)
    frame = students.filter(pl.col("present").fill_null(True)).select(*DETAILS, *more)
    if standing:
        frame = frame.join(only_for(standing.students, frame["student"]), on="student", how="left")
    if run:
        frame = frame.join(
            only_for(kept_of(run).forecast.students, frame["student"]).drop("credits"), on="student", how="left"
        )
    absent = {"level": pl.String, "severity": pl.Int8, "talk": pl.Boolean, "credits_failed": pl.Float64}
    frame = frame.with_columns(pl.lit(None, kind).alias(n) for n, kind in absent.items() if n not in frame.columns)
    return frame.sort("severity", "credits_failed", "student", descending=[True, True, False], nulls_last=True)


@page(*ADVISERS)
def students(visit: Visit) -> HttpResponse:
    away = visit.scope.students.filter(~pl.col("present")).select(DETAILS)
    if "away" in visit.request.GET:
        rows = Rows.of(Listing(Table("students", away), filters=("college", "cohort")))
        return visit.render("students/students.html", rows=rows, tab="away")
    return visit.render("students/students.html", rows=_rows(visit, overview(visit)), tab="present")


@page(*ADVISERS)
def on_aid(visit: Visit) -> HttpResponse:
    visit.require(visit.account.sees_aid)
    frame, none = overview(visit, "aid"), {*load_words("lists")["no"], *load_words("accounts")["no_aid"]}
    aided = pl.col("aid").is_in([text for text in frame["aid"].drop_nulls().unique() if plain(text) not in none])
    groups = (
        frame.group_by(aided=aided.fill_null(False))
        .agg(
            students=pl.len(), warned=pl.col("level").is_not_null().mean(), talk=pl.col("talk").fill_null(False).mean()
        )
        .rows_by_key("aided", named=True, unique=True)
    )
    return visit.render(
        "students/students.html", rows=_rows(visit, frame.filter(aided), "aid"), tab="aid", groups=groups
    )


def _rows(visit: Visit, frame: pl.DataFrame, *more: str) -> Rows:
    frame = frame.join(latest_contacts(visit), on="student", how="left", maintain_order="left")
    frame, standing = frame.with_columns(pl.when("talk").then("talk")), visit.records.standing
    listing = Listing(
        Table("students", frame, STYLES),
        ("student", "name", "class", *more, *FIGURES, "last_contact"),
        {"level": level_tone(standing.rulebook.names)} if standing else {},
        {"level": "severity"},
        ("college", "programme", "cohort", "counsellor", "level", "talk", *more),
    )
    return Rows.of(listing)
