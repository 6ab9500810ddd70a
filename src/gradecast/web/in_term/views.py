"""The office's page for the term: its start, the school's records and the weekly forecasts."""

from collections import Counter, defaultdict

import polars as pl
from django.http import HttpResponse
from django.utils import timezone

from gradecast.messages import Message
from gradecast.reports.report import Table
from gradecast.reports.week_report import week_basis
from gradecast.web.accounts.models import OFFICE
from gradecast.web.forecasts.kept import current_run, kept_of
from gradecast.web.forecasts.stages import Stages
from gradecast.web.in_term import updates
from gradecast.web.in_term.calendar import Calendar
from gradecast.web.in_term.forms import SchoolForm, StartForm
from gradecast.web.in_term.models import Term, Upload
from gradecast.web.in_term.reading import checked_starts
from gradecast.web.in_term.uploads import receive, upload_rows
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit, page
from gradecast.web.pages.wording import day

CLASS, SCHOOL, CALENDAR = Upload.Kind
RECORDS = ("coursework", "attendance", "events", "totals", "campus")
# The office's list has this many of the teachers' latest snapshots. A class's own page has all of its own.
MOST_SNAPSHOTS = 500


@page(OFFICE, post=True)
def in_term(visit: Visit) -> HttpResponse:
    visit.require(visit.account.runs_the_site)
    if not visit.snapshot.folder:
        return visit.render("refusal.html", message=Message("import.marks_first"))
    calendar = Calendar.load()
    name = calendar.term_now(visit.records)
    form, start_form = SchoolForm(visit, calendar), StartForm(visit, "start", initial={"start_of": name})
    if form.is_valid():
        given = form.cleaned_data
        about = {"term": given["of_term"], "course": given["of_course"], "as_of": given["exported"]}
        about = about if given["holding"] == SCHOOL else {}
        return visit.redirect(
            "term_upload", receive(given["school_files"], visit.account, given["holding"], **about).pk
        )
    if start_form.is_valid():
        starts = checked_starts(
            {start_form.cleaned_data["start_of"]: start_form.cleaned_data["first_day"]}, visit.records
        )
        Upload.objects.create(
            kind=CALENDAR, state=updates.APPLIED, holds=starts, by=visit.account, decided=timezone.now()
        )
        visit.tell("site.saved")
        updates.keep_up()
        return visit.reload()
    if name and visit.action in ("begin", "again", "stop"):
        by = None if visit.action == "stop" else visit.account
        Term.objects.update_or_create(term=name, defaults={"started_by": by})
        updates.queue_update(even_if_current=True)
        updates.keep_up()
        return visit.reload()
    counts, run, snapshots = _row_counts(), current_run(visit), Upload.objects.filter(kind=CLASS)
    oldest = snapshots.order_by("-pk").values_list("pk", flat=True)[MOST_SNAPSHOTS:].first() or 0
    listed = Upload.objects.exclude(kind=CLASS, pk__lte=oldest)
    found = kept_of(run).forecast.in_term if run and run.term == name else None
    return visit.render(
        "in_term/in_term.html",
        label=name and visit.records.transcript.label(name),
        week=name and calendar.week(name),
        start=calendar.starts.get(name or ""),
        recorded=name in counts,
        term=Term.objects.select_related("job").filter(term=name or "").first(),
        run=run if found else None,
        basis=found and week_basis(found, visit.records.transcript),
        signal_cards=run and Stages(visit, run).signal_cards(),
        form=form,
        start_form=start_form,
        terms=_terms(visit, calendar, counts),
        history=upload_rows(visit, listed),
    )


def _row_counts() -> dict[str, Counter[str]]:
    """For each term, the rows of each kind that were uploaded."""
    counts = defaultdict[str, Counter[str]](Counter)
    for holds in Upload.objects.filter(state=updates.APPLIED).exclude(kind=CALENDAR).values_list("holds", flat=True):
        for term, held in holds.items():
            counts[term].update(held)
    return counts


def _terms(visit: Visit, calendar: Calendar, counts: dict[str, Counter[str]]) -> Rows:
    rows = [
        (term, day(calendar.starts.get(term)) or None, *(counts.get(term, Counter()).get(name) for name in RECORDS))
        for term in visit.records.terms["term"].reverse()
        if term in counts or term > visit.records.last_finished
    ]
    schema = {"term": pl.String, "term_start": pl.String, **dict.fromkeys(RECORDS, pl.Int64)}
    frame = pl.DataFrame(rows, schema, orient="row")
    frame = frame.with_columns(pl.col("term_start").fill_null(visit.words("term.start_missing")))
    headings = {name: visit.words.value("record", name) for name in RECORDS}
    return Rows(Table("term_records", frame, headings=headings, term_labels=visit.records.transcript.term_labels))
