"""Reading an upload, bringing the term's findings up to date, and the searches for rules and surprises."""

from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.api import forecasts, patterns
from gradecast.api.surprises import surprises as find_surprises
from gradecast.api.term_uploads import Corrections
from gradecast.forecasting.course_rules import CourseRules
from gradecast.forecasting.week_classes import follow_classes
from gradecast.messages import InputError, Message
from gradecast.records.settings import Settings
from gradecast.records.transcript import Transcript
from gradecast.web import store
from gradecast.web.forecasts.models import Run
from gradecast.web.forecasts.tasks import make_forecast, record_week
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import holdings_of, settings_of, without_marks
from gradecast.web.in_term.calendar import Calendar
from gradecast.web.in_term.kept import enrolled_in, of_term, records_from
from gradecast.web.in_term.models import Search, Term, Upload
from gradecast.web.in_term.reading import read_upload
from gradecast.web.in_term.updates import Grounds, queue_update
from gradecast.web.jobs.queue import Commit, Work


def read(work: Work, number: int, **corrections: Any) -> Commit:
    drafts = Upload.objects.filter(pk=number, state=Upload.State.DRAFT).exclude(upload="")
    upload = drafts.first()
    if upload is None:
        raise InputError(Message("import.gone"))
    work.progress(Message("forecast.stage_reading"), 0, 1)
    holds = read_upload(upload, Corrections(**corrections), work.folder)
    return lambda: drafts.filter(job=work.job).update(folder=work.folder, holds=holds)


def update(work: Work, number: int) -> Commit:
    """Every class's weeks; and, once the office has started them, the forecast at this week."""
    grounds = Grounds.of(term := Term.objects.get(pk=number))
    name, week, school, run = term.term, grounds.week, grounds.records, None
    work.progress(Message("run.stage_loading"), 0, 1)
    records = records_from(grounds.uploads, [*(grounds.earlier if term.started_by else ()), name], grounds.calendar)
    enrolled = enrolled_in(school, term=name)
    # Every upload may have been undone since the last time, or the term's start.
    recorded = week and records.people.filter(term=name).join(enrolled, on="student", how="semi").height
    if recorded:
        classes = follow_classes(records, enrolled, school.transcript, name, week, work.progress)
        store.save_table(work.folder, "weeks", classes.weeks)
        store.save(work.folder, "classes", replace(classes, weeks=classes.weeks.clear()))
        if term.started_by:
            run = Run(by=term.started_by, term=name, job=work.job)
            make_forecast(work, run, grounds.snapshot, records, week)

    def commit() -> None:
        Term.objects.filter(pk=number).update(folder=work.folder if recorded else "", basis=grounds.basis)
        if name > school.last_finished:
            record_week(name, run)
        queue_update()

    return commit


def replay(work: Work, number: int) -> Commit:
    """How well each second week of earlier terms would have foretold their results."""
    grounds, scores = Grounds.of(Term.objects.get(pk=number)), []
    records = records_from(grounds.uploads, grounds.earlier, grounds.calendar)
    if records.people["term"].n_unique() > 1:
        transcript, settings = _transcript(grounds.snapshot)
        try:
            tested = forecasts.backtest(transcript, coursework=records, config=settings, progress=work.progress)
        except InputError as error:
            if error.problems[0].code != "in_term.backtest_needs_terms":
                raise
        else:
            assert tested.details.weeks is not None
            scores = tested.details.weeks.fill_nan(None).to_dicts()
    return lambda: Term.objects.filter(pk=number).update(by_week=scores, replay_basis=grounds.replay_basis)


def rules(work: Work, number: int) -> Commit:
    course, (transcript, settings) = Search.objects.get(pk=number).subject, _transcript(Snapshot.latest())
    then = f"{course}=fail" if course else None
    found = patterns.association_rules(transcript, then=then, config=settings, progress=work.progress).details
    assert isinstance(found, CourseRules)
    store.save(work.folder, "found", replace(found, transcript=without_marks(transcript)))
    return lambda: Search.objects.filter(pk=number, job=work.job).update(folder=work.folder)


def surprises(work: Work, number: int) -> Commit:
    term, (transcript, settings) = Search.objects.get(pk=number).subject, _transcript(Snapshot.latest())
    records = records_from(of_term(term), [term], Calendar.load())
    records = records.each(lambda rows: rows.drop_nulls("course"))
    records = replace(records, events=records.events.clear(), attendance=records.attendance.clear())
    marked = records.coursework.filter(pl.col("kind") != "midterm").height
    coursework = records if marked or records.totals.filter(measure="coursework_total").height else None
    found = find_surprises(transcript, term=term, coursework=coursework, config=settings, progress=work.progress)
    store.save(work.folder, "found", replace(found.details, transcript=without_marks(transcript)))
    return lambda: Search.objects.filter(pk=number, job=work.job).update(folder=work.folder)


def _transcript(snapshot: Snapshot) -> tuple[Transcript, Settings]:
    held, settings = holdings_of(snapshot), settings_of(snapshot)
    if held is None:
        raise InputError(Message("import.marks_first"))
    return held.transcript(settings), settings
