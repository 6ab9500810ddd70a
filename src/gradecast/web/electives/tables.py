"""Uploading the matrices, the offer list and the credit requirements; and undoing any change to them."""

from typing import Any

import polars as pl
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from gradecast.electives.cautions import programme_cautions
from gradecast.records.plans import PLAN
from gradecast.reports.elective_parts import elective_table, listed, support_text
from gradecast.web import store
from gradecast.web.accounts.models import OFFICE
from gradecast.web.electives import tasks
from gradecast.web.electives.forms import CorrectionForm, TableForm
from gradecast.web.electives.in_force import in_force, parts_of, rows_of
from gradecast.web.electives.models import MATRIX, OFFERED, REQUIREMENTS, Revision
from gradecast.web.imports.tasks import Preview
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit, page
from gradecast.web.pages.wording import minute

DRAFT, APPLIED, UNDONE = Revision.State.DRAFT, Revision.State.APPLIED, Revision.State.UNDONE
SHOWN = {
    MATRIX: (*PLAN, "course", "course_name", "category", "credits", "supports"),
    OFFERED: ("term", "course", "course_name", "programme", "cohort", "category", "credits", "seats", "prerequisites"),
    REQUIREMENTS: (*PLAN, "category", "credits"),
}


@page(OFFICE, post=True)
def tables(visit: Visit) -> HttpResponse:
    visit.require(visit.account.runs_the_site)
    form, now = TableForm(visit), in_force()
    if form.is_valid():
        draft = tasks.start_draft(form.cleaned_data["plan_table"], form.cleaned_data["plan_files"], visit.account)
        return visit.redirect("elective_table", draft.pk)
    history = [
        (r.pk, minute(r.at), r.kind, _title(visit, r), str(r.by or ""), r.state)
        for r in Revision.objects.select_related("by").order_by("-at", "-pk")
    ]
    texts = ("at", "plan_table", "change_made", "by", "import_state")
    frame = pl.DataFrame(history, {"id": pl.Int64, **dict.fromkeys(texts, pl.String)}, orient="row")
    table = elective_table("plan_revisions", frame, visit.words, dict.fromkeys(("plan_table", "import_state"), "word"))
    return visit.render(
        "electives/tables.html",
        form=form,
        plans=len(now.matrices),
        held=[_contents(visit, kind, now.table(kind)) for kind in (OFFERED, REQUIREMENTS)],
        history=Rows(table, texts, opens={"change_made": (reverse("elective_tables") + "{}/", "id")}, page_rows=10),
    )


@page(OFFICE, post=True)
def table(visit: Visit, number: int) -> HttpResponse:
    visit.require(visit.account.runs_the_site)
    found = get_object_or_404(Revision.objects.select_related("job"), pk=number)
    preview = store.load(found.folder, "preview", Preview) if found.folder and found.state == DRAFT else Preview()
    form = CorrectionForm(visit, found, preview.columns)
    if visit.posted and (answer := _act(visit, found, form)):
        return answer
    if not found.folder:
        return visit.render("jobs/job.html", job=found.job, back=reverse("elective_tables"))
    shown = _preview(visit, found) if found.plans else {"problems": preview.problems}
    return visit.render("electives/table.html", revision=found, title=_title(visit, found), form=form, **shown)


@transaction.atomic
def _act(visit: Visit, revision: Revision, form: CorrectionForm) -> HttpResponse | None:
    # A second click finds that the first has moved it on.
    unmoved = {name: getattr(revision, name) for name in ("pk", "state", "job", "folder")}
    if not Revision.objects.select_for_update().filter(**unmoved).exists():
        return visit.redirect("elective_tables")
    step = (revision.state, visit.action)
    if step == (DRAFT, "discard"):
        revision.delete()
        transaction.on_commit(lambda: store.remove(revision.upload, revision.folder))
        return visit.redirect("elective_tables")
    if step == (DRAFT, "reread") and revision.upload and form.is_valid():
        revision.options, revision.kind = form.options, form.cleaned_data["plan_table"]
        return visit.redirect("elective_table", tasks.start_reading(revision, visit.account).pk)
    if step == (DRAFT, "confirm") and revision.plans:
        tasks.confirm(revision)
    elif step == (APPLIED, "undo"):
        revision.state = UNDONE
        revision.save()
    else:
        return None
    tasks.refresh_ratings(visit.account)
    visit.tell(f"electives.revision_{revision.state}")
    return visit.redirect("elective_tables")


def _title(visit: Visit, revision: Revision) -> str:
    if revision.files:
        return ", ".join(revision.files)
    plan = " ".join(str(part) for part in revision.plans[0] if part)
    return visit.words(
        "electives.edited" if revision.course else "electives.removed", plan=plan, course=revision.course
    )


def _preview(visit: Visit, revision: Revision) -> dict[str, Any]:
    rows, kind, transcript = rows_of(revision.folder), revision.kind, visit.records.transcript
    old, new = parts_of(in_force().table(kind), kind), parts_of(rows, kind)
    changes = [
        "added" if key not in old or old[key].is_empty() else "same" if old[key].equals(part) else "changed"
        for key, part in new.items()
    ]
    unknown = set() if kind == REQUIREMENTS else set(rows["course"].unique()) - set(transcript.courses["course"])
    return {
        "contents": _contents(visit, kind, rows),
        "counts": {change: changes.count(change) for change in ("added", "changed", "same")},
        "cautions": programme_cautions(transcript, [rows]),
        "unknown": sorted(unknown),
    }


def _contents(visit: Visit, kind: str, rows: pl.DataFrame) -> Rows:
    if kind == MATRIX:
        cells = rows.with_columns(cell=pl.concat_str("indicator", support_text(), separator=" "))
        rows = cells.group_by(SHOWN[kind][:-1], maintain_order=True).agg(supports=pl.col("cell").drop_nulls())
        rows = rows.with_columns(listed(pl.col("supports"), visit.words))
    rows = rows.with_columns(pl.col("^plan_year$").cast(pl.String))
    labels = (
        {term: visit.records.transcript.label(term) for term in rows["term"].drop_nulls().unique()}
        if kind == OFFERED
        else {}
    )
    table = elective_table(f"plan_{kind}", rows, visit.words, {}, labels)
    return Rows(table, SHOWN[kind], filters=("term", *PLAN, "category"), page_rows=10)
