"""One upload, from its arrival: what was understood, to correct, confirm or undo."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode

import polars as pl
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from gradecast.api.term_uploads import unknown_words
from gradecast.reports.names import title_of
from gradecast.reports.report import Style, Table
from gradecast.reports.week_report import unmatched_table
from gradecast.web import store
from gradecast.web.accounts.models import ADVISERS, TEACHER, Account
from gradecast.web.in_term import updates
from gradecast.web.in_term.forms import CorrectionsForm
from gradecast.web.in_term.kept import Preview, Understood, in_force, place_of
from gradecast.web.in_term.models import Upload
from gradecast.web.in_term.reading import class_of
from gradecast.web.jobs.queue import enqueue
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.uploads import save_uploads
from gradecast.web.pages.visit import Visit, page
from gradecast.web.pages.wording import day, minute

CLASS, SCHOOL, CALENDAR = Upload.Kind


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
    preview = Preview.of(upload)
    form = CorrectionsForm(visit, preview) if preview.columns and upload.upload else None
    if form and form.is_valid():
        _read(upload, visit.account, **asdict(form.corrections))
        return visit.reload()
    if not upload.holds:
        # An unknown word has its menu, in place of a message for every column that it is in.
        problems = [one for one in preview.problems if not (form and unknown_words([one]))]
        return visit.render("in_term/unread.html", upload=upload, form=form, problems=problems)
    standing = in_force(Upload.objects.filter(kind=upload.kind, term=upload.term, course=upload.course))
    rival = next((other for other in standing if place_of(other) == place_of(upload) and other != upload), None)
    return visit.render(
        "in_term/upload.html",
        upload=upload,
        about=_about(visit, upload),
        state=_state(upload, set(standing)),
        replaces=rival if upload.state == updates.DRAFT else None,
        back=back,
        form=form,
        **_understood(visit, upload),
    )


@transaction.atomic
def receive(files: Sequence[Any], by: Account, kind: str, **about: Any) -> Upload:
    """Keep the files, and queue their reading."""
    folder, names = save_uploads(files)
    upload = Upload.objects.create(kind=kind, files=names, upload=folder, by=by, **about)
    _read(upload, by)
    return upload


@transaction.atomic
def _read(upload: Upload, by: Account, **corrections: Any) -> None:
    """Until it is done, the upload holds nothing that could be confirmed."""
    upload.job = enqueue("in_term.read", by, reverse("term_upload", args=[upload.pk]), number=upload.pk, **corrections)
    Upload.objects.filter(pk=upload.pk, state=updates.DRAFT).update(job=upload.job, holds={})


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
