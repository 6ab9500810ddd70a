"""A counsellor's home: whom to talk to this week, and what has changed."""

from dataclasses import replace
from datetime import timedelta

import polars as pl
from django.http import HttpResponse
from django.utils import timezone

from gradecast.messages import Message
from gradecast.reports.listing import Listing
from gradecast.reports.report import Style, Table
from gradecast.reports.week_report import week_basis
from gradecast.web.cases.lists import IS_OPEN, case_frame, latest_contacts, severity_tone, with_details
from gradecast.web.forecasts.kept import current_run, kept_of, latest_runs, staleness, worded_for
from gradecast.web.forecasts.models import Run
from gradecast.web.forecasts.stages import Stages
from gradecast.web.forecasts.views import act_on_students
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit
from gradecast.web.students.parts import cases_card
from gradecast.web.students.week_signals import stale_classes, with_term_so_far

WEEK = timedelta(days=7)
# After a talk with no follow-up date, a student stays off the week's list for this long.
REST = timedelta(days=28)
# The reasons for being on the week's list, most pressing first.
CALLS = pl.Enum(["follow_up", "warning", "case", "forecast", "signals"])
# A change in expected failed credits that is worth pointing out: about half a course.
NOTABLE_CREDITS = 1.5
TREND_TONE = pl.when(pl.col("trend").is_in(["new", "worse"])).then(pl.lit("medium"))


def counsellor_home(visit: Visit) -> HttpResponse:
    run, cases = current_run(visit), case_frame(visit)
    present = visit.scope.students.filter(pl.col("present").fill_null(True))["student"]
    forecast = pl.DataFrame(schema={"student": pl.String, "talk": pl.Boolean, "rank": pl.UInt32})
    changes, since, stale, cautions = None, None, None, []
    if run:
        theirs = worded_for(visit, run)
        forecast = theirs.table("students").frame.filter(pl.col("student").is_in(present.implode()))
        forecast = forecast.select(pl.col("^(student|talk|rank|watch|reasons|expected_failed_credits)$"))
        forecast = forecast.with_columns(
            pl.col("watch", "reasons").str.replace_all(visit.words.semicolon, "\n", literal=True)
        )
        if earlier := latest_runs(visit, 2)[1:]:
            forecast, since = _with_trend(forecast, earlier[0]), earlier[0]
            changes = _changes(visit, forecast)
        cautions = staleness(visit, run)
        cautions += [Message("forecast.roster_inferred")] if theirs.forecast.roster_source == "inferred" else []
        if found := theirs.forecast.in_term:
            forecast, stale = with_term_so_far(forecast, theirs), stale_classes(theirs)
            cautions += [] if found.learnt_from else [week_basis(found, theirs.forecast.transcript)]
    week = _week(visit, present, forecast, cases)
    if visit.posted and run:
        return act_on_students(visit, run, week)
    count = week.table.frame.height
    cards = [
        (
            "week",
            f"{count:,}",
            visit.words("home.this_week", count=count),
            visit.words("home.of_students", count=len(present)),
            "high" if count else "",
        ),
        cases_card(visit, cases),
    ]
    if stale:
        behind = stale.table.frame.filter(freshness="stale").height
        detail = visit.words("home.without_records", count=stale.table.frame.height - behind)
        cards.append(("stale", f"{behind:,}", visit.words("run.stale", count=behind), detail))
    return visit.render(
        "students/counsellor.html",
        run=run,
        cards=cards,
        cautions=cautions,
        week=week,
        changes=changes,
        since=since,
        stale=stale,
        stages=run and Stages(visit, run).names,
    )


def _week(visit: Visit, present: pl.Series, forecast: pl.DataFrame, cases: pl.DataFrame) -> Rows:
    today = timezone.localdate()
    untalked = cases.filter(IS_OPEN, pl.col("talked").is_null(), ~pl.col("liftable")).unique("student", keep="first")
    frame = (
        present.to_frame()
        .join(forecast, on="student", how="left")
        .join(latest_contacts(visit), on="student", how="left")
    )
    frame = frame.join(untalked.select("student", "case_kind", "level", "severity"), on="student", how="left")
    rested = pl.col("follow_up").is_null() & (pl.col("last_contact") < today - REST).fill_null(True)
    call = (
        pl.when(pl.col("follow_up") <= today + WEEK)
        .then(pl.lit("follow_up"))
        .when(pl.col("case_kind") == "warning")
        .then(pl.lit("warning"))
        .when(pl.col("case_kind").is_not_null())
        .then(pl.lit("case"))
        .when("talk", rested)
        .then(pl.lit("forecast"))
        .when("alarming" if "alarming" in frame.columns else False, rested)
        .then(pl.lit("signals"))
    )
    frame = with_details(visit, frame.with_columns(call=call.cast(CALLS)).drop_nulls("call"))
    frame = frame.sort(
        "call",
        "follow_up",
        "severity",
        "rank",
        "student",
        descending=[False, False, True, False, False],
        nulls_last=True,
    )
    table = Table(
        "week",
        frame,
        dict.fromkeys(("call", "trend", "level", "help"), "word"),
        {"help": visit.words("in_term.column_help")},
    )
    lines = [table.translated(name, visit.words) for name in ("call", "level", "trend") if name in frame.columns]
    due = visit.words.sentence("home.due_on", {"day": pl.col("follow_up").cast(pl.String)})
    lines.insert(1, frame.select(due=pl.when(call="follow_up").then(due)).to_series())
    frame = frame.with_columns(because=pl.concat_str(map(pl.lit, lines), separator="\n", ignore_nulls=True))
    shown = ("name", "student", "class", "because", "watch", "reasons", "so_far", "help", "last_contact")
    tones = {"because": pl.when(pl.col("call").is_in(["follow_up", "warning"])).then(severity_tone(visit))}
    return Rows.of(
        Listing(replace(table, frame=frame), shown, tones, {"because": "call"}, filters=("call", "help", "class")),
        ticks="student",
        page_rows=15,
    )


def _with_trend(forecast: pl.DataFrame, earlier: Run) -> pl.DataFrame:
    before = kept_of(earlier).forecast.students.select("student", was="talk", credits_before="expected_failed_credits")
    rise, was = pl.col("expected_failed_credits") - pl.col("credits_before"), pl.col("was").fill_null(False)
    trend = (
        pl.when("talk", ~was)
        .then(pl.lit("new"))
        .when(~pl.col("talk"), was)
        .then(pl.lit("off"))
        .when("talk", rise.abs() >= NOTABLE_CREDITS)
        .then(pl.when(rise > 0).then(pl.lit("worse")).otherwise(pl.lit("better")))
    )
    return forecast.join(before, on="student", how="left").with_columns(
        trend=trend.cast(pl.Enum(["new", "worse", "better", "off"]))
    )


def _changes(visit: Visit, forecast: pl.DataFrame) -> Rows:
    frame = with_details(visit, forecast.drop_nulls("trend").sort("trend", "rank"))
    styles: dict[str, Style] = {"trend": "word", "credits_before": 1, "expected_failed_credits": 1}
    shown = ("name", "student", "trend", "credits_before", "expected_failed_credits", "reasons")
    return Rows.of(
        Listing(Table("changed", frame, styles), shown, {"trend": TREND_TONE}, filters=("trend",)), page_rows=10
    )
