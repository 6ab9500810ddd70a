"""The lab's pages. Each person sees their own tables, and nobody else's."""

import polars as pl
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from gradecast.api.models import EXPORTS
from gradecast.reports.report import Table
from gradecast.web import store
from gradecast.web.accounts.models import STAFF
from gradecast.web.jobs.queue import enqueue
from gradecast.web.lab.forms import NewRowsForm, TableForm, TrainingForm
from gradecast.web.lab.models import Sheet, Study
from gradecast.web.lab.tasks import model_file, result_of
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.uploads import save_uploads
from gradecast.web.pages.visit import Visit, page
from gradecast.web.pages.wording import minute


def _studies(visit: Visit) -> QuerySet[Study]:
    return Study.objects.filter(sheet__owner=visit.account).select_related("sheet", "job", "model")


@page(*STAFF, post=True)
def lab(visit: Visit) -> HttpResponse:
    form = TableForm(visit)
    if form.is_valid():
        sheet = _uploaded(visit, form)
        with transaction.atomic():
            sheet.save()
            sheet.job = enqueue("lab.read", visit.account, reverse("sheet", args=[sheet.pk]), number=sheet.pk)
            sheet.save()
        return visit.redirect("sheet", sheet.pk)
    rows = [
        (
            study.pk,
            *(minute(study.created), study.sheet.file, study.target, study.command),
            "done" if study.folder else "running" if study.job and study.job.active else "failed",
        )
        for study in _studies(visit).order_by("-pk")
    ]
    texts = ("at", "file", "target", "study", "run_state")
    frame = pl.DataFrame(rows, {"id": pl.Int64, **dict.fromkeys(texts, pl.String)}, orient="row")
    table = Table("studies", frame, {"study": "word", "run_state": "word"})
    return visit.render(
        "lab/lab.html", form=form, rows=Rows(table, texts, opens={"file": (reverse("lab") + "{}/", "id")})
    )


@page(*STAFF, post=True)
def sheet(visit: Visit, number: int) -> HttpResponse:
    """Choosing what to predict, and how. The last training's choices are offered again."""
    found = get_object_or_404(Sheet.objects.filter(owner=visit.account), pk=number)
    if not found.columns:
        return visit.render("jobs/job.html", job=found.job, back=reverse("lab"))
    last = found.studies.order_by("pk").last()
    form = TrainingForm(visit, found.columns, {"target": last.target, **last.options} if last else {})
    if form.is_valid():
        options = {name: value for name, value in form.given.items() if value is not False}
        return _start(visit, Study(sheet=found, target=options.pop("target"), options=options))
    return visit.render(
        "lab/sheet.html", sheet=found, form=form, unfolded=any(name in form.initial for name in form.knobs)
    )


@page(*STAFF, post=True)
def study(visit: Visit, number: int) -> HttpResponse:
    found = get_object_or_404(_studies(visit), pk=number)
    if visit.action == "delete":
        folders = [found.folder, *found.predictions.values_list("folder", flat=True)]
        found.delete()
        store.remove(*folders)
        return visit.redirect("lab")
    if not found.folder:
        back = reverse("study", args=[found.model_id]) if found.model else reverse("sheet", args=[found.sheet_id])
        return visit.render("jobs/job.html", job=found.job, back=back)
    form, trained = NewRowsForm(visit, "predict"), found.command == "train"
    if form.is_valid() and trained:
        rows = _uploaded(visit, form)
        rows.save()
        options = {"blanks": form.cleaned_data["blanks"]}
        return _start(visit, Study(sheet=rows, model=found, target=found.target, options=options))
    result, wanted = result_of(found, visit.words.lang), f".{visit.request.GET.get('download')}"
    if wanted in (".html", ".xlsx", ".csv"):
        return visit.download(result.report, wanted, of_records=False)
    if wanted == ".model" and trained:
        return visit.attachment(model_file(found.folder).read_bytes(), found.target, wanted)
    if wanted in EXPORTS and trained:
        return visit.attachment(EXPORTS[wanted](result.details.model), found.target, wanted)
    downloads = [(f"?download={name}", f"study.download_{name}") for name in ("model", "mat") if trained]
    context = {"report": result.report, "study": found, "form": form, "downloads": downloads, "above": "lab/study.html"}
    return visit.render(result.report.template, **result.report.page(), **context)


def _uploaded(visit: Visit, form: TableForm) -> Sheet:
    folder, (file,) = save_uploads([form.cleaned_data["table"]])
    return Sheet(owner=visit.account, file=file, upload=folder, sheet=form.cleaned_data["sheet"])


@transaction.atomic
def _start(visit: Visit, study: Study) -> HttpResponse:
    study.save()
    study.job = enqueue("lab.run", visit.account, reverse("study", args=[study.pk]), number=study.pk)
    study.save()
    return visit.redirect("study", study.pk)
