"""`clean` and `standing`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import gradecast
from gradecast.cli.jobs import job
from gradecast.cli.options import Cohort, College, Grades, MissingStudent, MissingTerm, Register, Regulation, option

if TYPE_CHECKING:
    from gradecast import Result


@job()
def clean(
    grades: Grades,
    ledger: Annotated[Path | None, option("ledger", metavar="FILE")] = None,
    term: MissingTerm = None,
    student: MissingStudent = None,
    **shared: Any,
) -> "Result[Any]":
    result = gradecast.clean(grades, term=term, student=student, **shared)
    if ledger:
        result.save(ledger, table="ledger")
    return result


@job()
def standing(
    grades: Grades,
    register: Register = None,
    regulation: Regulation = None,
    term: Annotated[str | None, option("standing_term", metavar="TERM")] = None,
    cohort: Cohort = None,
    college: College = None,
    student: MissingStudent = None,
    **shared: Any,
) -> "Result[Any]":
    scope: dict[str, Any] = {"term": term, "cohort": cohort, "college": college, "student": student}
    return gradecast.standing(grades, register=register, regulation=regulation, **scope, **shared)


COMMANDS = (clean, standing)
