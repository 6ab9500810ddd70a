"""`forecast`, `backtest` and `related`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import gradecast
from gradecast.cli.jobs import job
from gradecast.cli.options import Cohort, College, Grades, MissingTerm, Register, Regulation, Seed, help_text, option

if TYPE_CHECKING:
    from gradecast import Result

Method = Annotated[str, option("method", metavar="pooled|course-net")]
Jobs = Annotated[int, option("forecast_jobs", metavar="N")]
Cluster = Annotated[str | None, option("cluster", metavar="ADDRESS")]
Coursework = Annotated[list[Path] | None, option("term_coursework", metavar="FILE", panel="panel_in_term")]
Activity = Annotated[list[Path] | None, option("term_activity", metavar="FILE", panel="panel_in_term")]
Calendar = Annotated[list[Path] | None, option("term_calendar", metavar="FILE", panel="panel_in_term")]
Week = Annotated[int | None, option("term_week", metavar="N", panel="panel_in_term")]
Year = Annotated[int | None, option("term_year", metavar="YEAR", panel="panel_in_term")]


@job()
def forecast(
    grades: Annotated[list[Path] | None, typer.Argument(help=help_text("grades"), metavar="GRADES...")] = None,
    roster: Annotated[list[Path] | None, option("roster", metavar="FILE")] = None,
    register: Register = None,
    term: Annotated[str | None, option("forecast_term", metavar="TERM")] = None,
    course: Annotated[str | None, option("only_course", metavar="COURSE")] = None,
    cohort: Cohort = None,
    college: College = None,
    method: Method = "pooled",
    coursework: Coursework = None,
    activity: Activity = None,
    calendar: Calendar = None,
    week: Week = None,
    year: Year = None,
    regulation: Regulation = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    **shared: Any,
) -> "Result[Any]":
    scope: dict[str, Any] = {"term": term, "course": course, "cohort": cohort, "college": college}
    shared |= {"coursework": coursework, "activity": activity, "calendar": calendar, "week": week, "year": year}
    shared |= {"jobs": jobs, "cluster": cluster}
    return gradecast.forecast(
        grades or None,
        roster=roster,
        register=register,
        regulation=regulation,
        method=method,
        seed=seed,
        **scope,
        **shared,
    )


@job()
def backtest(
    grades: Grades,
    terms: Annotated[str | None, option("terms", metavar="TERM,TERM")] = None,
    register: Register = None,
    method: Method = "pooled",
    coursework: Coursework = None,
    activity: Activity = None,
    calendar: Calendar = None,
    week: Week = None,
    year: Year = None,
    regulation: Regulation = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    **shared: Any,
) -> "Result[Any]":
    shared |= {"coursework": coursework, "activity": activity, "calendar": calendar, "week": week, "year": year}
    shared |= {"jobs": jobs, "cluster": cluster}
    return gradecast.backtest(
        grades, terms=terms or (), register=register, regulation=regulation, method=method, seed=seed, **shared
    )


@job()
def related(
    grades: Grades,
    course: Annotated[str, option("course", metavar="COURSE")],
    top: Annotated[int, option("top", metavar="N")] = 5,
    term: MissingTerm = None,
    **shared: Any,
) -> "Result[Any]":
    return gradecast.related(grades, course, top=top, term=term, **shared)


COMMANDS = (forecast, backtest, related)
