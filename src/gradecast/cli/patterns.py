"""`rules` and `surprises`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import gradecast
from gradecast.cli.jobs import job
from gradecast.cli.lab import Blanks, Sheet
from gradecast.cli.options import Cohort, College, Grades, MissingTerm, Register, Seed, help_text, option

if TYPE_CHECKING:
    from gradecast import Result


@job()
def rules(
    files: Annotated[list[Path], typer.Argument(help=help_text("rules_file"), metavar="FILE...")],
    then: Annotated[str | None, option("then", metavar="OUTCOME")] = None,
    support: Annotated[float, option("support", metavar="SHARE")] = 0.02,
    confidence: Annotated[float, option("confidence", metavar="SHARE")] = 0.3,
    max_size: Annotated[int, option("max_size", metavar="N")] = 3,
    cuts: Annotated[str | None, option("cuts", metavar="N,N")] = None,
    same_term: Annotated[bool, option("same_term", "--same-term")] = False,
    inputs: Annotated[str | None, option("rule_inputs", metavar="A,B")] = None,
    unpruned: Annotated[bool, option("unpruned", "--all")] = False,
    kind: Annotated[str | None, option("rules_kind", metavar="transcript|table|baskets", panel="panel_reading")] = None,
    term: MissingTerm = None,
    sheet: Sheet = None,
    blanks: Blanks = None,
    **shared: Any,
) -> "Result[Any]":
    search: dict[str, Any] = {"support": support, "confidence": confidence, "max_size": max_size, "prune": not unpruned}
    items: dict[str, Any] = {"then": then, "cuts": cuts or (), "same_term": same_term, "inputs": inputs}
    return gradecast.association_rules(
        files, kind=kind, term=term, sheet=sheet, blanks=blanks, **search, **items, **shared
    )


@job()
def surprises(
    grades: Grades,
    term: Annotated[str | None, option("surprises_term", metavar="TERM")] = None,
    coursework: Annotated[list[Path] | None, option("surprises_coursework", metavar="FILE")] = None,
    register: Register = None,
    course: Annotated[str | None, option("surprises_course", metavar="COURSE")] = None,
    cohort: Cohort = None,
    college: College = None,
    seed: Seed = 0,
    **shared: Any,
) -> "Result[Any]":
    scope: dict[str, Any] = {"course": course, "cohort": cohort, "college": college}
    return gradecast.surprises(
        grades, term=term, coursework=coursework, register=register, seed=seed, **scope, **shared
    )


COMMANDS = (rules, surprises)
