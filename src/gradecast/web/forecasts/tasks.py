"""Making a run, and scoring it when its term's marks arrive."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import polars as pl
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from gradecast.api import forecasts
from gradecast.forecasting.backtest import ALL_TERMS
from gradecast.forecasting.baselines import STUDENT_AND_COURSE
from gradecast.forecasting.outcome import score_forecast
from gradecast.forecasting.pooled import POOLED
from gradecast.messages import InputError, Message
from gradecast.nets import one_thread
from gradecast.records.in_term import InTerm
from gradecast.web import store
from gradecast.web.accounts.models import COUNSELLOR, Account
from gradecast.web.cases.models import Case
from gradecast.web.forecasts.kept import Kept
from gradecast.web.forecasts.models import Release, Run
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import (
    confirmation_of,
    holdings_of,
    records_of,
    regulation_of,
    settings_of,
    without_marks,
)
from gradecast.web.jobs.queue import QUEUED, RUNNING, Commit, Work, enqueue
from gradecast.web.outbox.sending import Note, write

MADE = ("overall", "folder", "snapshot", "term", "figures")
# Imports often come several in a row, and one new forecast is enough for them all.
SETTLING = timedelta(minutes=2)


@transaction.atomic
def start(run: Run) -> Run:
    """A college's office forecasts its own college, and so changes nobody's list."""
    run.college = (run.by and run.by.college) or run.college
    run.save()
    run.job = enqueue("forecasts.make", run.by, reverse("run", args=[run.pk]), number=run.pk)
    run.save()
    return run


def make(work: Work, number: int) -> Commit:
    run = Run.objects.get(pk=number)
    make_forecast(work, run, Snapshot.latest())

    def commit() -> None:
        run.save(update_fields=MADE)
        _announce(run)

    return commit


def make_forecast(
    work: Work, run: Run, snapshot: Snapshot, so_far: InTerm | None = None, week: int | None = None
) -> None:
    """Write the run's findings into the job's folder, and fill in its fields of `MADE`, without saving it."""
    work.progress(Message("run.stage_loading"), 0, 1)
    held, settings = holdings_of(snapshot), settings_of(snapshot)
    if held is None:
        raise InputError(Message("import.marks_first"))
    if confirmation_of(snapshot):
        # It may have begun as an example, but is now the school's own.
        settings = replace(settings, regulation=regulation_of(snapshot))
    transcript = held.transcript(settings)
    term = run.term or held.next_roster_term
    roster = held.roster.filter(term=term) if term and term not in transcript.finished_terms else held.roster.clear()
    forecast = forecasts.forecast(
        transcript,
        roster=replace(transcript, marks=roster) if roster.height else None,
        term=term,
        course=run.course or None,
        cohort=run.cohort or None,
        college=run.college or None,
        method=run.method,
        coursework=so_far,
        week=week,
        seed=run.seed,
        config=settings,
        progress=work.progress,
    ).details
    work.progress(Message("forecast.stage_writing"), 0, 1)
    bare, related = without_marks(forecast.transcript), None
    if run.course and run.method == POOLED:
        earlier = replace(transcript, marks=transcript.marks.filter(pl.col("term") < forecast.term))
        with suppress(InputError):
            related = replace(forecasts.related(earlier, run.course, config=settings).details, transcript=bare)
    backtest = forecast.backtest and replace(forecast.backtest, transcript=bare)
    terms = records_of(snapshot).terms.filter(pl.col("term") < forecast.term)
    store.save(work.folder, "kept", Kept(replace(forecast, transcript=bare, backtest=backtest), terms, related))
    store.save_table(work.folder, "marks", transcript.marks.filter(pl.col("term") < forecast.term))
    whole = run.method == POOLED and not (run.course or run.cohort or run.college)
    run.overall = whole and forecast.term > max(transcript.finished_terms, default="")
    run.folder, run.snapshot, run.term = work.folder, snapshot, forecast.term
    run.figures = {"students": forecast.rows["student"].n_unique(), "talk": int(forecast.students["talk"].sum())}
    run.figures |= {"week": week} if week else {}


def record_week(term: str, run: Run | None) -> None:
    """Each week keeps one run: a newer one takes its row, unless a case or a release quotes what that said.

    Without a `run`, the term's weekly forecasts are withdrawn.
    """
    weekly = Run.objects.select_for_update().filter(term=term, superseded=False, figures__has_key="week")
    # There are later weeks only if the term's start has been corrected.
    for old in [old for old in weekly if run is None or old.figures["week"] >= run.figures["week"]]:
        quoted = Release.objects.filter(run=old).exists() or Case.objects.filter(run=old).exists()
        if run and old.week == run.week and not quoted:
            run.pk = old.pk
        elif quoted:
            Run.objects.filter(pk=old.pk).update(superseded=True)
        else:
            old.delete()
    if run:
        run.save()
        _announce(run)


def _announce(run: Run) -> None:
    """Counsellors get one letter for each term, however often it is forecast."""
    assert run.snapshot
    news = Message("letter.forecast", term=records_of(run.snapshot).transcript.label(run.term))
    counsellors = Account.objects.filter(role=COUNSELLOR) if run.overall else ()
    write(Note(counsellor, f"forecast {run.term}", news, "/") for counsellor in counsellors)
    queue_scoring()


def score(work: Work, number: int) -> Commit:
    run, snapshot = Run.objects.filter(pk=number).first(), Snapshot.latest()
    if run is None:
        # It was a week's run, and has been withdrawn.
        return lambda: None
    work.progress(Message("run.stage_scoring"), 0, 1)
    held, settings, outcome, figures = holdings_of(snapshot), settings_of(snapshot), None, {}
    if held:
        with one_thread():
            outcome = score_forecast(store.load(run.folder, "kept", Kept).forecast, held.transcript(settings), settings)
    if outcome:
        store.save(work.folder, "outcome", replace(outcome, transcript=without_marks(outcome.transcript)))
        errors = dict(outcome.scores.filter(term=ALL_TERMS).select("method", "mae").rows())
        right = None if outcome.thin else outcome.talk_list["right"]
        figures = {"mae": errors[outcome.method], "plain_mae": errors[STUDENT_AND_COURSE], "right": right}
        figures["usual"] = outcome.talk_list["usual"]
    folder = work.folder if outcome else ""
    return lambda: Run.objects.filter(pk=number, folder=run.folder).update(
        outcome=folder, outcome_figures=figures, scored_with=snapshot.pk
    )


def keep_current() -> None:
    """A chore: once the office has forecast a term, each change of the records has it forecast again."""
    snapshot = Snapshot.latest()
    last = Run.objects.filter(overall=True, superseded=False).order_by("pk").last()
    if last is None or last.snapshot_id == snapshot.pk or timezone.now() < snapshot.created + SETTLING:
        return
    # A term's weekly forecasts see to themselves.
    weekly = Run.objects.filter(term=last.term, superseded=False, figures__has_key="week").exists()
    if weekly or not snapshot.folder or last.term <= records_of(snapshot).last_finished:
        return
    with transaction.atomic():
        Snapshot.objects.select_for_update().get(pk=snapshot.pk)
        if not Run.objects.filter(by=None, created__gte=snapshot.created).exists():
            start(Run(term=last.term, seed=last.seed))


def queue_scoring() -> None:
    """A run is scored again after each change of the records, until the term after its own has been marked too."""
    snapshot = Snapshot.latest()
    behind = Run.objects.exclude(folder="").filter(scored_with__lt=snapshot.pk, superseded=False)
    behind = behind.exclude(score_job__state__in=[QUEUED, RUNNING])
    behind = behind.exclude(score_job__created__gt=snapshot.created, score_job__state="failed")
    for run in behind:
        records = records_of(snapshot)
        marked = bool(snapshot.folder) and records.terms.filter(pl.col("marks") > 0, term=run.term).height
        settled = run.outcome and records.terms.filter(pl.col("term") > run.term, "finished").height
        with transaction.atomic():
            unclaimed = Run.objects.filter(pk=run.pk, score_job=run.score_job_id)
            if not marked:
                unclaimed.update(outcome="", outcome_figures={}, scored_with=snapshot.pk)
            elif settled:
                unclaimed.update(scored_with=snapshot.pk)
            elif unclaimed.select_for_update().exists():
                unclaimed.update(score_job=enqueue("forecasts.score", None, "/", number=run.pk))
