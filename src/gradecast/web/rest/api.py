"""The endpoints. Each finds its rows as the page on the same subject does."""

import csv
import io
from typing import Any

import polars as pl
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import Http404, HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.shortcuts import get_object_or_404
from ninja import File, Form, NinjaAPI, Query, Schema, Status, UploadedFile

from gradecast.api.options import read_term
from gradecast.intake.changes import CHANGES
from gradecast.messages import InputError, Message
from gradecast.web.electives.plans import Planner
from gradecast.web.forecasts.kept import current_run, forecasts_of, visible_runs, worded_for
from gradecast.web.forecasts.models import Run
from gradecast.web.forecasts.tasks import start
from gradecast.web.imports.models import Import
from gradecast.web.pages.visit import Visit
from gradecast.web.rest import shapes
from gradecast.web.rest.access import Bearer
from gradecast.web.rest.unattended import outcome_of, start_import

api = NinjaAPI(
    title="Gradecast",
    version="1",
    description="Reasons and problems are worded in the language of the Accept-Language header.",
    docs_url=None,
    urls_namespace="v1",
)
READ, IMPORT, RUN = (Bearer(use) for use in ("read", "import", "run"))
REFUSALS: dict[int, Any] = {**dict.fromkeys((400, 401, 403, 404), shapes.Refusal), 422: dict}
LATEST = 100


@api.exception_handler(InputError)
def _refuse(request: HttpRequest, error: InputError) -> HttpResponse:
    return api.create_response(request, {"detail": " ".join(map(Visit(request).words, error.problems))}, status=400)


@api.exception_handler(MultiPartParserError)
@api.exception_handler(SuspiciousOperation)
def _unreadable(request: HttpRequest, error: Exception) -> HttpResponse:
    return _refuse(
        request, InputError(Message("rest.too_big" if isinstance(error, RequestDataTooBig) else "rest.garbled"))
    )


@api.post("/imports", auth=IMPORT, response={202: shapes.ImportState, **REFUSALS}, url_name="imports")
def import_rows(request: HttpRequest, given: shapes.RowsToImport) -> Any:
    """Push marks, a roster or a register as rows. Then ask for the import until it is no longer `working`."""
    headers, file = list(dict.fromkeys(header for row in given.rows for header in row)), io.StringIO()
    writer = csv.DictWriter(file, headers, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows(given.rows)
    return _start_import(request, given, [SimpleUploadedFile("rows.csv", file.getvalue().encode("utf-8-sig"))])


@api.post("/imports/files", auth=IMPORT, response={202: shapes.ImportState, **REFUSALS}, url_name="import_files")
def import_files(request: HttpRequest, given: Form[shapes.ImportOptions], files: File[list[UploadedFile]]) -> Any:
    """The same for files, just as a registrar's system exports them."""
    return _start_import(request, given, files)


@api.get("/imports/{number}", auth=IMPORT, response={200: shapes.ImportState, **REFUSALS}, url_name="import")
def read_import(request: HttpRequest, number: int) -> Any:
    return _import_state(Visit(request), get_object_or_404(Import, pk=number))


@api.post("/runs", auth=RUN, response={202: shapes.RunState, **REFUSALS}, url_name="runs")
def start_run(request: HttpRequest, given: shapes.RunOptions | None = None) -> Any:
    """Start a forecast. Then ask for the run until it is no longer `working`."""
    visit, given = Visit(request), given or shapes.RunOptions.model_validate({})
    if not visit.snapshot.folder:
        raise InputError(Message("import.marks_first"))
    course = given.course and visit.records.transcript.find_course(given.course)
    run = Run(by=visit.account, **given.model_dump() | {"term": given.term and read_term(given.term), "course": course})
    return Status(202, _run_state(visit, start(run), None))


@api.get("/runs", auth=READ, response={200: list[shapes.RunState], **REFUSALS}, url_name="runs")
def list_runs(request: HttpRequest) -> Any:
    """The latest hundred, newest first."""
    visit = Visit(request)
    current = current_run(visit)
    return [
        _run_state(visit, run, current) for run in visible_runs(visit).filter(superseded=False).order_by("-pk")[:LATEST]
    ]


@api.get("/runs/{number}", auth=READ, response={200: shapes.RunState, **REFUSALS}, url_name="run")
def read_run(request: HttpRequest, number: int) -> Any:
    visit = Visit(request)
    return _run_state(visit, get_object_or_404(visible_runs(visit), pk=number), current_run(visit))


@api.get("/forecasts", auth=READ, response={200: shapes.Slice[shapes.ForecastRow], **REFUSALS}, url_name="forecasts")
def read_forecasts(request: HttpRequest, window: Query[shapes.Window], run: int | None = None) -> Any:
    """Of one run, or else of the current one, riskiest first."""
    visit = Visit(request)
    found = current_run(visit) if run is None else visible_runs(visit).exclude(folder="").filter(pk=run).first()
    if found is None:
        raise Http404
    one = visit.scope.numbers.filter(visit.scope.numbers == window.student) if window.student else None
    table = worded_for(visit, found).table("forecasts") if one is None else forecasts_of(found, visit.words, one)[1]
    return slice_of(visit, table.frame, window, shapes.ForecastRow)


@api.get("/standing", auth=READ, response={200: shapes.Slice[shapes.StandingRow], **REFUSALS}, url_name="standing")
def read_standing(request: HttpRequest, window: Query[shapes.Window]) -> Any:
    """After the last term with results, most severe first. A `level` is not a notice: see the site's cases."""
    visit = Visit(request)
    standing = visit.records.standing
    if standing is None:
        raise InputError(*visit.records.obstacles or [Message("import.marks_first")])
    return slice_of(visit, standing.students.with_columns(term=pl.lit(standing.term)), window, shapes.StandingRow)


@api.get(
    "/recommendations",
    auth=READ,
    response={200: shapes.Slice[shapes.Recommendation], **REFUSALS},
    url_name="recommendations",
)
def read_recommendations(request: HttpRequest, student: Query[shapes.Text]) -> Any:
    """One student's list as their own page shows it: without what they have passed or enrolled in since it was made."""
    visit = Visit(request)
    visit.scope.student(student)
    rows = Planner.of(visit, student).choices.filter(pl.col("kind") != "other").with_columns(student=pl.lit(student))
    return slice_of(visit, rows, shapes.Window.model_validate({}), shapes.Recommendation)


def slice_of(visit: Visit, rows: pl.DataFrame, window: shapes.Window, shape: type[Schema]) -> dict[str, Any]:
    """Within the caller's scope, and entered in the access log."""
    rows = visit.scope.within(rows.filter(student=window.student) if window.student else rows)
    items = rows.slice(window.offset, window.limit).select(list(shape.model_fields)).fill_nan(None)
    visit.log("exported", set(items["student"]))
    return {"count": rows.height, "simulated": visit.snapshot.simulated, "items": items.rows(named=True)}


def _start_import(request: HttpRequest, given: shapes.ImportOptions, files: list[Any]) -> Any:
    visit = Visit(request)
    options = given.model_dump(exclude={"kind", "differences", "rows"}, exclude_none=True)
    return Status(202, _import_state(visit, start_import(given.kind, files, options, given.differences, visit.account)))


def _import_state(visit: Visit, upload: Import) -> dict[str, Any]:
    state, problems = outcome_of(upload)
    counts = {change: upload.counts.get(change) for change in CHANGES}
    return {"id": upload.pk, "kind": upload.kind, "state": state, "problems": [*map(visit.words, problems)], **counts}


def _run_state(visit: Visit, run: Run, current: Run | None) -> dict[str, Any]:
    state = "done" if run.folder else "working" if run.job and run.job.active else "failed"
    problems = [*map(visit.words, run.job.problems)] if run.job else []
    return {**vars(run), "state": state, "current": run == current, "problems": problems}
