"""Forecasts, their backtest, and related courses."""

from collections.abc import Sequence
from typing import Unpack

from gradecast.api.options import Context, Options, check_seed, read_term
from gradecast.api.result import Result
from gradecast.api.sources import Grades, Loaded
from gradecast.forecasting.backtest import Backtest, run_backtest
from gradecast.forecasting.forecast import Forecast, Scope, make_forecast
from gradecast.forecasting.history import enrolments
from gradecast.forecasting.related_courses import Related, find_related
from gradecast.forecasting.roster import choose_term, find_roster
from gradecast.intake.formats import Sources
from gradecast.nets import one_thread
from gradecast.reports.backtest_report import backtest_report
from gradecast.reports.course_net_report import course_net_report
from gradecast.reports.forecast_report import forecast_report
from gradecast.reports.related_report import related_report


def forecast(
    grades: Grades,
    *,
    roster: Sources | None = None,
    register: Sources | None = None,
    term: str | None = None,
    course: str | None = None,
    cohort: str | None = None,
    college: str | None = None,
    method: str = "pooled",
    seed: int = 0,
    **options: Unpack[Options],
) -> Result[Forecast]:
    """A mark, range, fail probability and reasons for each student and course of the coming term.

    `course`, `cohort` and `college` narrow the lists; everyone's marks still teach the model.
    """
    context, term, seed = Context.of(options), term and read_term(term), check_seed(seed)
    loaded, given = Loaded.of(grades, context).with_register(register), None
    if roster is not None:
        loaded, given = loaded.with_roster(roster)
    transcript = loaded.transcript
    scope = Scope(course and transcript.find_course(course), cohort, college)
    with one_thread():
        enrolled = find_roster(transcript, choose_term(transcript, term, given), given)
        details = make_forecast(transcript, enrolled, scope, context.settings, seed, context.progress, method)
    return loaded.result(details, course_net_report if details.steps else forecast_report)


def backtest(
    grades: Grades,
    *,
    terms: str | Sequence[str] = (),
    register: Sources | None = None,
    method: str = "pooled",
    seed: int = 0,
    **options: Unpack[Options],
) -> Result[Backtest]:
    """Replay `terms`, or the last four regular ones, each from what was known before it."""
    context, seed = Context.of(options), check_seed(seed)
    names = terms.replace("，", ",").split(",") if isinstance(terms, str) else terms
    wanted = [read_term(name) for name in names if name.strip()]
    loaded = Loaded.of(grades, context).with_register(register)
    with one_thread():
        details = run_backtest(loaded.transcript, context.settings, wanted, seed, context.progress, method)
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
