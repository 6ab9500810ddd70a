"""Importing: upload, see what was understood and what would change, confirm; and undo."""

from typing import Any, cast, get_args

import polars as pl
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from gradecast.api.imports import Kind
from gradecast.intake.changes import CHANGES
from gradecast.records.transcript import PROTECTED, Attempt, Status
from gradecast.reports.names import course_title
from gradecast.reports.report import Table
from gradecast.web import store
from gradecast.web.accounts.models import OFFICE
from gradecast.web.imports.forms import ReadingForm, UploadForm
from gradecast.web.imports.models import Import
from gradecast.web.imports.tasks import Preview, start
from gradecast.web.imports.term_list import term_rows
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.uploads import save_uploads
from gradecast.web.pages.visit import Visit, page
from gradecast.web.pages.wording import minute
from gradecast.web.students.next_steps import next_steps

DRAFT, APPLIED = Import.State.DRAFT, Import.State.APPLIED
CODES = {"status": get_args(Status), "attempt": get_args(Attempt), "course_type": ("required", "elective", "minor")}


@page(OFFICE, post=True)
def imports(visit: Visit) -> HttpResponse:
    visit.require(visit.account.runs_the_site)
    form = UploadForm(visit, initial={"kind": visit.request.GET.get("kind", "marks")})
    if form.is_valid():
        folder, names = save_uploads(form.cleaned_data["uploads"])
        with transaction.atomic():
            upload = Import.objects.create(kind=form.cleaned_data["kind"], files=names, upload=folder, by=visit.account)
            start("read", upload, visit.account)
        return visit.redirect("import", upload.pk)
    rows = [
        (i.pk, minute(i.created), i.kind, _names(i), *map(i.counts.get, CHANGES), i.state, str(i.by or ""))
        for i in Import.objects.select_related("by").order_by("-pk")
    ]
    schema: dict[str, Any] = {"id": pl.Int64, "at": pl.String, "import_kind": pl.String, "files": pl.String}
    schema |= {**dict.fromkeys(CHANGES, pl.Int64), "import_state": pl.String, "by": pl.String}
    table = Table("imports", pl.DataFrame(rows, schema, orient="row"), {"import_kind": "word", "import_state": "word"})
    opens = {"files": (reverse("imports") + "{}/", "id")}
    history = Rows(table, list(schema)[1:], filters=("import_kind", "import_state"), opens=opens, page_rows=10)
    terms = term_rows(visit.records.terms, visit.records.transcript)
    return visit.render("imports/imports.html", form=form, history=history, terms=terms)


@page(OFFICE, post=True)
def one_import(visit: Visit, number: int) -> HttpResponse:
    visit.require(visit.account.runs_the_site)
    upload = get_object_or_404(Import.objects.select_related("job", "by"), pk=number)
    busy = bool(upload.job and upload.job.active)
    preview = store.load(upload.folder, "preview", Preview) if upload.folder else Preview()
    form = ReadingForm(visit, cast(Kind, upload.kind), preview.columns, upload.options)
    if visit.posted and not busy and (answer := _act(visit, upload, preview, form)):
        return answer
    context: dict[str, Any] = {"upload": upload, "names": _names(upload), "preview": preview, "form": form}
    if upload.counts and not busy:
        context |= {"changes": _changes(visit, upload), "set_aside": _set_aside(upload)}
    outdated = upload.state == DRAFT and upload.compared_with != visit.snapshot.pk
    context["next_step"] = next_steps(visit)[:1] if upload.state == APPLIED and not busy else []
    return visit.render("imports/import.html", busy=busy, outdated=outdated, **context)


@transaction.atomic
def _act(visit: Visit, upload: Import, preview: Preview, form: ReadingForm) -> HttpResponse | None:
    # A second click finds the first one's job.
    if not Import.objects.select_for_update().filter(pk=upload.pk, job=upload.job, state=upload.state).exists():
        return visit.reload()
    action = visit.action
    if upload.state == APPLIED and action == "undo":
        start("undo", upload, visit.account)
    elif upload.state != DRAFT:
        return None
    elif action == "discard":
        upload.delete()
        transaction.on_commit(lambda: store.remove(upload.upload, upload.folder))
        return visit.redirect("imports")
    elif action in ("corrections", "resits") and upload.counts:
        upload.differences = action
        start("apply", upload, visit.account)
    elif form.is_valid():
        upload.kind, upload.options, upload.counts = form.cleaned_data["kind"], form.options, {}
        start("read", upload, visit.account)
    else:
        return None
    return visit.redirect("import", upload.pk)


def _names(upload: Import) -> str:
    return ", ".join(upload.files[:3]) + (f" … ({len(upload.files)})" if len(upload.files) > 3 else "")


def _changes(visit: Visit, upload: Import) -> Rows:
    words, transcript = visit.words, visit.records.transcript
    frame = store.scan_table(upload.folder, "changes").collect()
    if upload.differences == "resits":
        resit = (pl.col("change") == "changed") & (pl.col("detail") == "grade")
        frame = frame.with_columns(
            change=pl.when(resit).then(pl.lit("resit")).otherwise(pl.col("change").cast(pl.String))
        )
    hidden = pl.col("detail").is_in([name for name in PROTECTED if name != "aid" or not visit.account.sees_aid])
    coded = {code: words.value(column, code) for column, codes in CODES.items() for code in codes}
    coded |= {"true": words("common.yes"), "false": words("common.no")}
    frame = frame.with_columns(
        *(
            pl.when(hidden).then(pl.lit("•••")).otherwise(pl.col(n).replace(coded)).alias(n)
            for n in ("before", "after")
        ),
        pl.col("detail").replace({name: words.heading(name) for name in frame["detail"].drop_nulls().unique()}),
        course=course_title(pl.col("course"), transcript),
    )
    table = Table("changes", frame, {"change": "word"}, term_labels=transcript.term_labels)
    return Rows(table, filters=("change", "term", "detail"), page_rows=10)


def _set_aside(upload: Import) -> Rows | None:
    if upload.kind == "register":
        return None
    frame = store.scan_table(upload.folder, "set_aside").collect()
    table = Table("set_aside", frame, {"outcome": "word", "reason": "word"})
    return Rows(table, filters=("outcome", "reason", "file"), page_rows=10)
