"""The wizard, the list of runs, and the stages of one."""

import polars as pl
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from gradecast.forecasting.forecast import SIGNALS
from gradecast.messages import InputError, Message
from gradecast.reports.names import title_of
from gradecast.reports.report import Style, Table
from gradecast.web import store
from gradecast.web.accounts.models import ADVISERS, OFFICE
from gradecast.web.cases.steps import open_cases
from gradecast.web.forecasts.forms import RunForm
from gradecast.web.forecasts.kept import current_run, looks_ahead, visible_runs, worded_for
from gradecast.web.forecasts.models import Run
from gradecast.web.forecasts.releases import release
from gradecast.web.forecasts.stages import Stages
from gradecast.web.forecasts.tasks import start
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit, page
from gradecast.web.pages.wording import minute

TEXTS = ("at", "term", "method", "scope", "run_state", "by")
FIGURES = ("at_week", "students", "to_talk_to", "right", "mae", "plain_mae")


@page(*ADVISERS)
def runs(visit: Visit) -> HttpResponse:
    transcript, current, rows = visit.records.transcript, current_run(visit), []
    for run in visible_runs(visit).filter(superseded=False).order_by("-pk"):
        state = "current" if run == current else "scored" if run.outcome else "done"
        state = state if run.folder else "running" if run.job and run.job.active else "failed"
        # The counts are of the whole run, and would not match what a college or a counsellor then finds in it.
        counts = run.figures if visit.scope.everyone else {}
        texts = (minute(run.created), run.term and transcript.label(run.term), run.method, _scope(visit, run), state)
        figures = (run.week, counts.get("students"), counts.get("talk"), *map(run.outcome_figures.get, FIGURES[3:]))
        rows.append((run.pk, *texts, str(run.by or ""), *figures))
    schema = {"id": pl.Int64, **dict.fromkeys(TEXTS, pl.String), **dict.fromkeys(FIGURES, pl.Float64)}
    decimals = transcript.scale.decimals + 1
    styles: dict[str, Style] = {"method": "word", "run_state": "word", "right": "percent"}
    table = Table("runs", pl.DataFrame(rows, schema, orient="row"), styles | {"mae": decimals, "plain_mae": decimals})
    opens = dict.fromkeys(("at", "term"), (reverse("runs") + "{}/", "id"))
    shown = (*TEXTS[:2], FIGURES[0], *TEXTS[2:-1], *FIGURES[1:], "by")
    listing = Rows(table, shown, filters=("term", "method"), opens=opens)
    return visit.render("forecasts/runs.html", rows=listing, current=current)


@page(OFFICE, post=True)
def new_run(visit: Visit) -> HttpResponse:
    if not visit.snapshot.folder:
        return visit.render("refusal.html", message=Message("import.marks_first"))
    form = RunForm(visit, initial={"course": visit.request.GET.get("course", "")})
    if form.is_valid():
        given = form.given
        run = Run(by=visit.account, term=given.pop("forecast_term", ""), **given)
        return visit.redirect("run", start(run).pk)
    return visit.render("forecasts/new.html", form=form, current=current_run(visit))


@page(*ADVISERS)
def run(visit: Visit, number: int) -> HttpResponse:
    found = get_object_or_404(visible_runs(visit), pk=number)
    if not found.folder:
        return visit.render("jobs/job.html", job=found.job, back=reverse("new_run"))
    return visit.redirect("stage", number, Stages(visit, found).names[0])


@page(*ADVISERS, post=True)
def stage(visit: Visit, number: int, name: str) -> HttpResponse:
    found = _finished(visit, number)
    stages = Stages(visit, found)
    if name not in stages.names:
        raise Http404
    context = stages.context(name)
    if visit.posted and name == "students":
        return act_on_students(visit, found, context["students"])
    code = "in_term.signals_only_title" if stages.forecast.method == SIGNALS else "in_term.title"
    label = stages.forecast.transcript.label(found.term)
    title = visit.words(code if found.week else "forecast.title", term=label, week=found.week)
    about = {"run": found, "heading": title, "scope": _scope(visit, found), "stage": name, "stages": stages.names}
    about |= {
        "stepwise": stages.stepwise,
        "ahead": looks_ahead(visit, found),
        "size": stages.worded.forecast.rows.height,
    }
    return visit.render(f"forecasts/{name}.html", **context | about)


@page(*ADVISERS)
def download(visit: Visit, number: int, form: str) -> HttpResponse:
    found = _finished(visit, number)
    if form == "marks":
        marks = visit.scope.within(store.scan_table(found.folder, "marks").collect())
        visit.seen = set(marks["student"].unique())
        return visit.export([Table("marks", marks)], ".csv")
    if form not in ("html", "xlsx", "csv"):
        raise Http404
    worded = worded_for(visit, found)
    tested = worded.forecast.backtest.rows["student"].unique() if worded.forecast.backtest and form == "html" else ()
    visit.seen = {*worded.forecast.rows["student"].unique(), *tested} - {"–"}
    return visit.download(worded.file, f".{form}")


def act_on_students(visit: Visit, run: Run, rows: Rows) -> HttpResponse:
    """The bulk actions on a list of a run's students."""
    students = visit.view(rows).picked(visit.request.POST)["student"].to_list()
    if not students:
        raise InputError(Message("site.nothing_ticked"))
    if visit.action == "open":
        visit.tell("case.opened", count=open_cases(visit.records, students, run, visit.account))
    elif visit.action == "release":
        if not looks_ahead(visit, run):
            raise InputError(Message("run.cannot_release"))
        release(run, students, visit.account)
        visit.tell("run.released", count=len(students))
    return visit.reload()


def _finished(visit: Visit, number: int) -> Run:
    return get_object_or_404(visible_runs(visit).exclude(folder=""), pk=number)


def _scope(visit: Visit, run: Run) -> str:
    course = run.course and title_of(run.course, visit.records.transcript)
    return " · ".join(filter(None, (run.college, run.cohort, course))) or visit.words(
        "run.everyone" if visit.scope.everyone else "run.your_students"
    )
