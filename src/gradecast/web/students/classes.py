"""A teacher's classes. They see their students in their own course, and nothing of any other."""

from dataclasses import replace

import polars as pl
from django.http import Http404, HttpResponse

from gradecast.forecasting.forecast import SIGNALS, Forecast
from gradecast.records.transcript import SITTING, failed
from gradecast.reports.forecast_page import forecast_listing
from gradecast.reports.listing import Listing
from gradecast.reports.names import course_title, only_for, title_of
from gradecast.reports.reason_texts import reason_texts
from gradecast.reports.report import Style, Table
from gradecast.web.accounts.models import ADVISERS, TEACHER
from gradecast.web.feedback.teaching import class_lessons
from gradecast.web.forecasts.kept import current_run, kept_of
from gradecast.web.imports.records import CLASS, TAKING
from gradecast.web.in_term.parts import class_part, with_slipping
from gradecast.web.in_term.uploads import class_address
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit, page

# Reasons that quote only this course's marks. The others are put without their figures.
OF_THIS_COURSE = "^(course_|retake|term_)"
OF_ATTENDANCE = "^term_(attendance|absen)"
KEY = ["student", "course"]


@page(*ADVISERS, TEACHER)
def classes(visit: Visit) -> HttpResponse:
    visit.require(visit.account.teaches)
    return classes_page(visit)


def classes_page(visit: Visit) -> HttpResponse:
    transcript, mine, run = visit.records.transcript, visit.scope.classes, current_run(visit)
    if run and kept_of(run).forecast.method == SIGNALS:
        run = None
    if run:
        sittings = own_sittings(
            mine, visit.records.sittings(pl.col("course").is_in(list(mine["course"])), term=run.term)
        )
        ahead = (
            sittings.filter(TAKING)
            .join(only_for(kept_of(run).forecast.rows, mine["course"]), on=SITTING)
            .group_by(CLASS)
        )
        ahead_of = ahead.agg(
            expected_fails=pl.col("fail_probability").sum(), high_risk_students=(pl.col("risk") == "high").sum()
        )
        mine = mine.join(ahead_of, on=CLASS, how="left", nulls_equal=True)
    frame = (
        with_slipping(visit, mine)
        .sort("term", "course", "section", descending=[True, False, False])
        .with_columns(course_name=course_title(pl.col("course"), transcript))
    )
    addresses = [class_address(*(part or "" for part in key)) for key in frame.select(CLASS[:3]).rows()]
    frame = frame.with_columns(address=pl.Series(addresses, dtype=pl.String))
    styles: dict[str, Style] = {"fail_rate": "percent", "expected_fails": 0}
    table = Table("classes", frame, styles, term_labels=transcript.term_labels)
    shown: tuple[str, ...] = ("term", "course_name", "section", "students", "high_risk_students", "expected_fails")
    shown += ("slipping", "recorded_to", "fail_rate")
    tones = {"high_risk_students": pl.when(pl.col("high_risk_students") > 0).then(pl.lit("high"))} if run else {}
    rows = Rows(table, shown, tones, filters=("term",), opens={"course_name": ("", "address")})
    return visit.render("students/classes.html", rows=rows)


@page(*ADVISERS, TEACHER, post=True)
def one_class(visit: Visit) -> HttpResponse:
    term, course, section = (visit.request.GET.get(name, "") for name in CLASS[:3])
    mine = visit.scope.classes.filter(pl.col("section").fill_null("") == section, term=term, course=course)
    if mine.is_empty():
        raise Http404
    rows = class_rows(visit, own_sittings(mine, visit.records.sittings(term=term, course=course)))
    frame, transcript = rows.table.frame, visit.records.transcript
    so_far = class_part(visit, mine, frame["student"])
    if isinstance(so_far, HttpResponse):
        return so_far
    figures = {
        "students": frame["student"].n_unique(),
        "failed": frame.filter(pl.col("attempt").ne_missing("resit"))["failed"].sum(),
    }
    if "risk" in frame.columns:
        figures |= {"high": frame.filter(risk="high").height, "expected": round(frame["fail_probability"].sum())}
    title = " · ".join(filter(None, (title_of(course, transcript), section, transcript.label(term))))
    return visit.render(
        "students/class.html",
        rows=rows,
        heading=title,
        figures=figures,
        marked=frame["failed"].count(),
        so_far=so_far,
        lessons=class_lessons(visit, mine),
    )


def own_sittings(mine: pl.DataFrame, sittings: pl.DataFrame) -> pl.DataFrame:
    """The sittings of these classes, with their students' resits."""
    members = sittings.filter(TAKING).join(mine, on=CLASS, how="semi", nulls_equal=True)
    return sittings.join(members, on=SITTING, how="semi", maintain_order="left")


def class_rows(visit: Visit, sittings: pl.DataFrame) -> Rows:
    """Marks where there are any, and the current forecast where there are none yet."""
    transcript, run = visit.records.transcript, current_run(visit)
    frame = sittings.join(transcript.students.select("student", "name", "class", "present"), on="student")
    frame = frame.filter(pl.col("present").fill_null(True) | (pl.col("status") != "enrolled")).with_columns(
        course_name=course_title(pl.col("course"), transcript), failed=failed(transcript.scale)
    )
    red = pl.when("failed").then(pl.lit("high"))
    styles: dict[str, Style] = {"attempt": "word", "status": "word"}
    frame = frame.with_columns(
        pl.when(pl.col("attempt") != "first").then("attempt"),
        pl.when(~pl.col("status").is_in(["graded", "enrolled"])).then("status"),
    ).sort("term", "grade", "student", descending=[True, False, False])
    table, shown = Table("class", frame, styles, term_labels=transcript.term_labels), ("grade", "attempt", "status")
    rows = Rows.of(Listing(table, ("student", "name", "class", *shown), {"grade": red, "status": red}), page_rows=100)
    if run is None or frame.filter(term=run.term).is_empty() or kept_of(run).forecast.method == SIGNALS:
        return rows
    forecast = kept_of(run).forecast
    ahead = only_for(forecast.rows, frame["student"]).join(frame, on=SITTING, how="semi").drop("credits")
    ahead = ahead.join(_brief_reasons(visit, forecast, ahead), on=KEY, how="left")
    frame = frame.join(ahead, on=SITTING, how="left")
    frame = frame.sort(
        "term", "risk", "fail_probability", "student", descending=[True, False, True, False], nulls_last=True
    )
    styles |= {"predicted": transcript.scale.decimals, "fail_probability": "percent", "risk": "word"}
    listing = forecast_listing(forecast, replace(table, frame=frame, styles=styles), visit.words)
    columns = (*rows.columns, "predicted", "range", "fail_probability", "risk", "reasons")
    return Rows.of(
        listing, columns=columns, tones={**listing.tones, **rows.tones}, filters=("risk", "class"), page_rows=100
    )


def _brief_reasons(visit: Visit, forecast: Forecast, rows: pl.DataFrame) -> pl.DataFrame:
    reasons = only_for(forecast.reasons, rows["course"].unique()).join(rows, on=KEY, how="semi", maintain_order="left")
    if forecast.in_term:
        # Attendance that the school keeps across courses is not the teacher's to see.
        general = forecast.in_term.progress.filter("beyond_course")["student"].implode()
        reasons = reasons.remove(pl.col("student").is_in(general), pl.col("reason").str.contains(OF_ATTENDANCE))
    reasons = reason_texts(reasons, forecast.transcript, visit.words)
    other = {"course": course_title(pl.col("other_course"), forecast.transcript)}

    def brief(what: str) -> pl.Expr:
        weak, strong = (visit.words.sentence(f"student.{what}_{how}", other) for how in ("weak", "strong"))
        return pl.when(pl.col("effect") < 0).then(weak).otherwise(strong)

    reason = pl.col("reason")
    text = pl.when(reason.str.contains(OF_THIS_COURSE)).then("text").when(reason == "related").then(brief("related"))
    said = text.otherwise(brief("record")).unique(maintain_order=True)
    return reasons.group_by(KEY).agg(reasons=said.str.join(visit.words.semicolon))
