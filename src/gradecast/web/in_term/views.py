"""The office's page for the term, and the page of one upload: what was understood, to confirm or undo."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

import polars as pl
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from gradecast.messages import Message
from gradecast.reports.names import title_of
from gradecast.reports.report import Style, Table
from gradecast.reports.week_report import unmatched_table, week_basis
from gradecast.web import store
from gradecast.web.accounts.models import ADVISERS, OFFICE, TEACHER, Account
from gradecast.web.forecasts.kept import current_run, kept_of
from gradecast.web.forecasts.stages import Stages
from gradecast.web.in_term import updates
from gradecast.web.in_term.calendar import Calendar
from gradecast.web.in_term.forms import SchoolForm, StartForm
from gradecast.web.in_term.kept import Understood, in_force, place_of
from gradecast.web.in_term.models import Term, Upload
from gradecast.web.in_term.reading import checked_starts, class_of
from gradecast.web.jobs.queue import enqueue
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.uploads import save_uploads
from gradecast.web.pages.visit import Visit, page
from gradecast.web.pages.wording import day, minute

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


@page(*ADVISERS, TEACHER, post=True)
def one_upload(visit: Visit, number: int) -> HttpResponse:
    upload = get_object_or_404(Upload.objects.select_related("job", "by"), pk=number)
    mine = class_of(visit.scope.classes, upload) if upload.kind == CLASS else visit.scope.classes.clear()
    teaches = upload.teacher in mine["teacher"].fill_null("")
    if not (teaches or visit.account.runs_the_site):
        raise Http404
    back = class_address(upload.term, upload.course, upload.section) if teaches else reverse("in_term")
    if visit.action == "discard" and upload.state == updates.DRAFT:
        upload.delete()
        store.remove(upload.upload, upload.folder)
        return visit.redirect(back)
    if visit.action in ("confirm", "undo") and upload.holds:
        (updates.confirm if visit.action == "confirm" else updates.undo)(upload)
        updates.keep_up()
        visit.tell(f"term.done_{visit.action}")
        return visit.redirect(back)
    if not upload.holds:
        return visit.render("in_term/unread.html", upload=upload, back=back)
    standing = in_force(Upload.objects.filter(kind=upload.kind, term=upload.term, course=upload.course))
    rival = next((other for other in standing if place_of(other) == place_of(upload) and other != upload), None)
    return visit.render(
        "in_term/upload.html",
        upload=upload,
        about=_about(visit, upload),
        state=_state(upload, set(standing)),
        replaces=rival if upload.state == updates.DRAFT else None,
        back=back,
        **_understood(visit, upload),
    )


@transaction.atomic
def receive(files: Sequence[Any], by: Account, kind: str, **about: Any) -> Upload:
    """Keep the files, and queue their reading."""
    folder, names = save_uploads(files)
    upload = Upload.objects.create(kind=kind, files=names, upload=folder, by=by, **about)
    upload.job = enqueue("in_term.read", by, reverse("term_upload", args=[upload.pk]), number=upload.pk)
    upload.save()
    return upload


def class_address(term: str, course: str, section: str) -> str:
    return f"{reverse('class')}?{urlencode({'term': term, 'course': course, 'section': section})}"


def upload_rows(visit: Visit, uploads: QuerySet[Upload], *hidden: str) -> Rows:
    texts, stands = (
        ("at", "upload_kind", "course", "section", "files", "exported", "upload_state", "by"),
        set(in_force(uploads)),
    )
    rows = [
        (
            *(upload.pk, minute(upload.created), upload.kind, upload.course, upload.section, ", ".join(upload.files)),
            *(day(upload.as_of), _state(upload, stands), str(upload.by)),
        )
        for upload in uploads.select_related("by").order_by("-pk")
    ]
    frame = pl.DataFrame(rows, {"id": pl.Int64, **dict.fromkeys(texts, pl.String)}, orient="row")
    frame = frame.with_columns(pl.col(pl.String).replace("", None))
    table = Table("uploads", frame, {"upload_kind": "word", "upload_state": "word"})
    opens = dict.fromkeys(("at", "files"), (reverse("in_term") + "uploads/{}/", "id"))
    shown = [name for name in texts if name not in hidden]
    return Rows(table, shown, filters=("upload_kind", "upload_state"), opens=opens, page_rows=10)


def _state(upload: Upload, standing: set[Upload]) -> str:
    replaced = upload.kind == CLASS and upload.state == updates.APPLIED and upload not in standing
    return "replaced" if replaced else "unread" if not upload.holds else upload.state


def _about(visit: Visit, upload: Upload) -> str:
    transcript = visit.records.transcript
    course, term = upload.course and title_of(upload.course, transcript), upload.term and transcript.label(upload.term)
    return " · ".join(filter(None, (course, upload.section, term))) or visit.words.value("upload_kind", upload.kind)


def _understood(visit: Visit, upload: Upload) -> dict[str, Any]:
    transcript = visit.records.transcript
    if upload.kind == CALENDAR:
        rows = [(transcript.label(term), start) for term, start in sorted(upload.holds.items(), reverse=True)]
        return {"summary": Rows(Table("starts", pl.DataFrame(rows, ["term", "term_start"], orient="row"))), "notes": ()}
    found = store.load(upload.folder, "understood", Understood)
    styles: dict[str, Style] = {"record": "word", "work_kind": "word", "mean_score": 1}
    summary = found.summary.drop(("term", "courses") if upload.kind == CLASS else ())
    unmatched = unmatched_table(found.unmatched, transcript, visit.words)
    return {
        "summary": Rows(Table("understood", summary, styles, term_labels=transcript.term_labels)),
        "items": Rows(Table("work_items", found.items, styles)),
        "unmatched": Rows(
            unmatched, ("student", "name", "mismatch", "file") if upload.kind == CLASS else (), filters=("mismatch",)
        ),
        "notes": found.notes,
    }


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
