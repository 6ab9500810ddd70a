"""`rate-courses` and `recommend`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from gradecast.cli.jobs import job
from gradecast.cli.options import Cohort, College, Grades, Register, Seed, option

if TYPE_CHECKING:
    from gradecast import Result

Offered = Annotated[list[Path] | None, option("offered", metavar="FILE")]


@job()
def rate_courses(
    grades: Grades,
    matrix: Annotated[list[Path], option("matrix", metavar="FILE")],
    register: Register = None,
    offered: Offered = None,
    seed: Seed = 0,
    **shared: Any,
) -> "Result[Any]":
    from gradecast.api import electives

    return electives.rate_courses(grades, matrix=matrix, register=register, offered=offered, seed=seed, **shared)


@job()
def recommend(
    grades: Grades,
    matrix: Annotated[list[Path] | None, option("matrix", metavar="FILE")] = None,
    offered: Offered = None,
    requirements: Annotated[list[Path] | None, option("requirements", metavar="FILE")] = None,
    register: Register = None,
    roster: Annotated[list[Path] | None, option("in_progress", metavar="FILE")] = None,
    term: Annotated[str | None, option("recommend_term", metavar="TERM")] = None,
    top: Annotated[int, option("top_electives", metavar="N")] = 10,
    cohort: Cohort = None,
    college: College = None,
    replay: Annotated[int, option("replay_terms", metavar="N")] = 2,
    for_students: Annotated[bool, option("for_students", "--for-students")] = False,
    seed: Seed = 0,
    **shared: Any,
) -> "Result[Any]":
    from gradecast.api import electives

    tables: dict[str, Any] = {"matrix": matrix, "offered": offered, "requirements": requirements, "roster": roster}
    scope: dict[str, Any] = {"term": term, "top": top, "cohort": cohort, "college": college, "replay": replay}
    return electives.recommend(
        grades, register=register, for_students=for_students, seed=seed, **tables, **scope, **shared
    )


COMMANDS = (rate_courses, recommend)
