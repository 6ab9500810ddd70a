"""The term so far, as parts of the pages of a class, a student and the homes."""

from dataclasses import replace
from typing import Any

import polars as pl
from django.http import HttpResponse

from gradecast.behaviour.signals import STALE_DAYS
from gradecast.forecasting.narrowing import narrowed_weeks
from gradecast.forecasting.week_classes import CAMPUS, ClassWeeks, class_by_week, warnings_in
from gradecast.records.in_term import WEEK
from gradecast.records.transcript import SITTING
from gradecast.reports import week_classes_report as report
from gradecast.web import store
from gradecast.web.forecasts.kept import kept_of
from gradecast.web.forecasts.models import Run
from gradecast.web.imports.records import CLASS, TAKING
from gradecast.web.in_term.calendar import Calendar
from gradecast.web.in_term.forms import ClassForm
from gradecast.web.in_term.kept import class_weeks_in
from gradecast.web.in_term.models import Term, Upload
from gradecast.web.in_term.uploads import receive, upload_rows
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit

# After this week there is little left that a warning could change.
LAST_USEFUL_WEEK = 16


def class_part(visit: Visit, mine: pl.DataFrame, students: pl.Series) -> dict[str, Any] | HttpResponse:
    """The variables of `class_term.html` for the rows of one class; or, if files were posted, the answer to that."""
    key = mine.sort("teacher").select(pl.col("term", "course", "section", "teacher").fill_null("")).row(0, named=True)
    name, course, calendar = key["term"], key["course"], Calendar.load()
    form = ClassForm(visit, calendar, name)
    if form.is_valid():
        files, exported = form.cleaned_data["exports"], form.cleaned_data["exported"]
        return visit.redirect("term_upload", receive(files, visit.account, Upload.Kind.CLASS, as_of=exported, **key).pk)
    uploads, over = Upload.objects.filter(kind=Upload.Kind.CLASS, **key), name <= visit.records.last_finished
    term = None if over else Term.objects.select_related("job").filter(term=name).first()
    part = {
        **key,
        "form": form,
        "uploads": upload_rows(visit, uploads, "upload_kind", "course", "section"),
        "over": over,
        "begun": bool(calendar.week(name)),
        "job": term and term.job,
        "week": None,
    }
    if not (term and term.folder):
        return part
    found, theirs = class_weeks_in(term.folder), (pl.col("course") == course) & pl.col("student").is_in(list(students))
    progress = found.progress.filter(theirs)
    last_day = progress["last_day"].max()
    if not isinstance(last_day, int):
        return part
    weeks, transcript = store.scan_table(term.folder, "weeks").filter(theirs).collect(), visit.records.transcript
    by_week = class_by_week(weeks)
    return part | {
        "week": found.week,
        "stale_since": -(-last_day // WEEK) if last_day <= found.week * WEEK - STALE_DAYS else None,
        "slipping": Rows.of(report.slipping(progress, weeks, found.week, transcript, visit.words), page_rows=10),
        "by_week": Rows.of(report.class_weeks(by_week, visit.words)),
        "charts": report.class_weeks_charts(by_week, visit.words),
        "traits": _traits(visit, found, theirs, "student", "name"),
    }


def with_slipping(visit: Visit, mine: pl.DataFrame) -> pl.DataFrame:
    """Add to a teacher's classes of this term how many are `slipping`, and the week that they are `recorded_to`."""
    if not (found := _latest(visit)):
        return mine
    theirs = pl.col("course").is_in(mine["course"].implode())
    progress = found.progress.filter(theirs).drop_nulls("last_day")
    warned = warnings_in(progress, visit.records.transcript)["row"].implode()
    members = visit.records.sittings(theirs, TAKING, term=found.term).select("student", *CLASS)
    counts = members.join(progress.drop("section"), on=SITTING).group_by(CLASS)
    counts_of = counts.agg(
        slipping=pl.col("row").is_in(warned).sum(), recorded_to=(pl.col("last_day").max() + WEEK - 1) // WEEK
    )
    return mine.join(counts_of, on=CLASS, how="left", nulls_equal=True)


def own_part(visit: Visit, student: str) -> dict[str, Any]:
    """A student's traits and feedback. They are the student's own records, and no forecast."""
    found = _latest(visit)
    traits = found and _traits(visit, found, pl.col("student") == student, "course_name", "feedback")
    return {"week": found and found.week, "traits": traits and replace(traits, opens={}, tones={})}


def adviser_part(visit: Visit, student: str, run: Run | None) -> dict[str, Any]:
    part, found = own_part(visit, student), _latest(visit)
    campus = found.campus.filter(student=student).select(CAMPUS).rows(named=True) if found else []
    facts = [(f"value.indicator_{n}", f"{v:.1f}") for row in campus for n, v in row.items() if v is not None]
    part |= {"courses": None, "facts": [(visit.words(code), text) for code, text in facts]}
    if run and (weeks := kept_of(run).forecast.in_term):
        weeks = narrowed_weeks(weeks, pl.Series([student]))
        courses = report.courses_so_far(weeks, visit.records.transcript, visit.words)
        part |= {"week": weeks.week, "courses": Rows.of(courses, opens={}) if weeks.progress.height else None}
        part |= {"help": next(iter(weeks.students["help"]), None)}
    return part


def is_worth_loading(visit: Visit, run: Run | None) -> bool:
    """Whether the office should be asked for the term's records: while the term runs, and no forecast has them."""
    calendar = Calendar.load()
    term = calendar.term_now(visit.records)
    if term is None or (run and run.week):
        return False
    return 0 < calendar.week(term) <= LAST_USEFUL_WEEK if term in calendar.starts else run is not None


def _latest(visit: Visit) -> ClassWeeks | None:
    term = Term.objects.filter(term__gt=visit.records.last_finished).exclude(folder="").order_by("term").last()
    return class_weeks_in(term.folder) if term else None


def _traits(visit: Visit, found: ClassWeeks, whose: pl.Expr, *shown: str) -> Rows | None:
    if found.profiles is None or "course" not in found.profiles.rows.columns:
        return None
    profiles = replace(found.profiles, rows=found.profiles.rows.filter(whose))
    listing = report.trait_listing(profiles, visit.records.transcript, visit.words, *shown)
    return Rows.of(listing, page_rows=15) if listing.table.frame.height else None
