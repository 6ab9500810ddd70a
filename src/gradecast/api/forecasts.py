"""Forecasts, their backtest, and related courses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import polars as pl

from gradecast.api.options import Context, Options, as_list, check_seed, read_term
from gradecast.api.result import Result
from gradecast.api.sources import Grades, Loaded
from gradecast.api.term_files import TermFiles
from gradecast.forecasting.backtest import Backtest, run_backtest
from gradecast.forecasting.forecast import Forecast, Scope, make_forecast, signals_alone
from gradecast.forecasting.history import enrolments
from gradecast.forecasting.related_courses import Related, find_related
from gradecast.forecasting.roster import choose_term, find_roster
from gradecast.forecasting.week_backtest import USUAL_WEEK, WEEKS, run_week_backtest
from gradecast.intake.formats import Sources
from gradecast.intake.in_term import Uploads
from gradecast.lab.parallel import sharing_work
from gradecast.messages import InputError, Message
from gradecast.nets import one_thread
from gradecast.records.in_term import InTerm
from gradecast.records.transcript import Transcript
from gradecast.reports.backtest_report import backtest_report
from gradecast.reports.course_net_report import course_net_report
from gradecast.reports.forecast_report import forecast_report, signals_report
from gradecast.reports.related_report import related_report


def forecast(
    grades: Grades | None = None,
    *,
    roster: Sources | Transcript | None = None,
    register: Sources | None = None,
    term: str | None = None,
    course: str | None = None,
    cohort: str | None = None,
    college: str | None = None,
    method: str = "pooled",
    coursework: Uploads | InTerm | None = None,
    activity: Uploads | None = None,
    calendar: Sources | None = None,
    week: int | None = None,
    year: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    cluster: str | None = None,
    **options: Unpack[Options],
) -> Result[Forecast]:
    """A mark, range, fail probability and reasons for each student and course of the coming term.

    `course`, `cohort` and `college` narrow the lists; everyone's marks still teach the model. With
    `coursework` or `activity`, the forecast is as at the end of `week`; `calendar` turns their dates into weeks, and
    `year` is for dates that have none. With no earlier results, or no `grades` at all, there are only signals.
    `jobs` is the cores to use, and `cluster` the address of a Dask scheduler; neither changes the result.
    """
    context, term, seed = Context.of(options), term and read_term(term), check_seed(seed)
    files, unread = TermFiles.of(coursework, activity, calendar, week, year, method), grades is None
    if grades is None:
        if files is None:
            raise InputError(Message("in_term.needs_grades"))
        files, grades = files.as_roster(context, term, course)
    loaded, given = Loaded.of(grades, context).with_register(register), None
    if unread:
        loaded = replace(loaded, notes=loaded.notes[1:])  # The account of rows is of no file of the user's.
    if roster is not None:
        loaded, given = loaded.with_roster(roster)
    if files:
        with sharing_work(jobs, cluster):
            return _in_week(loaded, files, given, term, Scope(course, cohort, college), seed)
    transcript = loaded.transcript
    scope = Scope(course and transcript.find_course(course), cohort, college)
    with one_thread(), sharing_work(jobs, cluster):
        enrolled = find_roster(transcript, choose_term(transcript, term, given), given)
        details = make_forecast(transcript, enrolled, scope, context.settings, seed, context.progress, method)
    return loaded.result(details, course_net_report if details.steps else forecast_report)


def _in_week(
    loaded: Loaded, files: TermFiles, given: pl.DataFrame | None, term: str | None, scope: Scope, seed: int
) -> Result[Forecast]:
    if files.week is None:
        raise InputError(Message("in_term.needs_week"))
    settings, progress = loaded.context.settings, loaded.context.progress
    scope = replace(scope, course=scope.course and loaded.transcript.find_course(scope.course))
    loaded, roster, evidence = files.for_forecast(loaded, given, term, scope.course, files.week)
    transcript = loaded.transcript
    if roster.rows.filter(pl.col("term") < roster.term)["failed"].count() == 0:
        return loaded.result(signals_alone(transcript, roster, scope, settings, evidence), signals_report)
    with one_thread():
        details = make_forecast(transcript, roster, scope, settings, seed, progress, evidence=evidence)
    return loaded.result(details, forecast_report)


def backtest(
    grades: Grades,
    *,
    terms: str | Sequence[str] = (),
    register: Sources | None = None,
    method: str = "pooled",
    coursework: Uploads | InTerm | None = None,
    activity: Uploads | None = None,
    calendar: Sources | None = None,
    week: int | None = None,
    year: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    cluster: str | None = None,
    **options: Unpack[Options],
) -> Result[Backtest]:
    """Replay `terms`, or the last four regular ones, each from what was known before it.

    With `coursework` or `activity` they are replayed at every second week up to `week`, and in full at `week`
    itself. Without a `week`, that is weeks 2 to 12, and week 8 in full. `jobs` and `cluster` are as in `forecast`.
    """
    context, seed = Context.of(options), check_seed(seed)
    wanted = [read_term(name) for name in as_list(terms)]
    loaded = Loaded.of(grades, context).with_register(register)
    settings, progress = context.settings, context.progress
    with one_thread(), sharing_work(jobs, cluster):
        if files := TermFiles.of(coursework, activity, calendar, week, year, method):
            loaded, evidence = files.for_backtest(loaded, week or USUAL_WEEK)
            weeks = range(2, week, 2) if week else WEEKS
            details = run_week_backtest(loaded.transcript, evidence, settings, wanted, weeks, seed, progress)
        else:
            details = run_backtest(loaded.transcript, settings, wanted, seed, progress, method)
    return loaded.result(details, backtest_report)


def related(
    grades: Grades, course: str, *, top: int = 5, term: str | None = None, **options: Unpack[Options]
) -> Result[Related]:
    """The earlier courses whose high and low marks go with those of `course`. `term` is for files that name none."""
    loaded = Loaded.of(grades, Context.of(options), term and read_term(term))
    transcript = loaded.transcript
    return loaded.result(
        find_related(transcript, enrolments(transcript), transcript.find_course(course), max(top, 1)), related_report
    )
