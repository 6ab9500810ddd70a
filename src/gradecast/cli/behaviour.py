"""`behaviour`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import gradecast
from gradecast.cli.forecasts import Calendar, Year
from gradecast.cli.jobs import job
from gradecast.cli.options import MissingTerm, Register, Seed, help_text, option

if TYPE_CHECKING:
    from gradecast import Result


@job()
def behaviour(
    files: Annotated[list[Path], typer.Argument(help=help_text("behaviour_files"), metavar="FILE...")],
    week: Annotated[int | None, option("behaviour_week", metavar="N")] = None,
    ratings: Annotated[Path | None, option("behaviour_ratings", metavar="FILE")] = None,
    marks: Annotated[Path | None, option("behaviour_marks", metavar="FILE")] = None,
    target: Annotated[str | None, option("behaviour_target", metavar="COLUMN")] = None,
    habits: Annotated[Path | None, option("behaviour_habits", metavar="FILE")] = None,
    months: Annotated[float | None, option("behaviour_months", metavar="N")] = None,
    grades: Annotated[list[Path] | None, option("behaviour_grades", metavar="FILE")] = None,
    register: Register = None,
    calendar: Calendar = None,
    year: Year = None,
    term: MissingTerm = None,
    course: Annotated[str | None, option("behaviour_course", metavar="COURSE", panel="panel_reading")] = None,
    seed: Seed = 0,
    **shared: Any,
) -> "Result[Any]":
    when: dict[str, Any] = {"week": week, "year": year, "calendar": calendar, "term": term, "months": months}
    known: dict[str, Any] = {"grades": grades, "register": register, "ratings": ratings, "marks": marks}
    result = gradecast.profile_learners(files, course=course, target=target, seed=seed, **when, **known, **shared)
    if habits:
        result.save(habits, table="habits")
    return result


COMMANDS = (behaviour,)
