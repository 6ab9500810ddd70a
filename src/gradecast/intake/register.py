"""The student register (学籍)."""

import polars as pl

from gradecast.intake.cells import read_amounts, read_cohort, translate
from gradecast.intake.formats import Sources
from gradecast.intake.identifiers import match_spelling, read_identifiers
from gradecast.intake.simple_tables import one_row_each, read_rows
from gradecast.intake.vocabulary import Vocabulary
from gradecast.messages import InputError, Message
from gradecast.records.settings import Settings
from gradecast.records.transcript import PROTECTED, STUDENT_DETAILS

DETAILS = (*STUDENT_DETAILS, *PROTECTED, "student_status", "entrance_score")
ROLES = ("ignore", "student", *DETAILS, "is_present")


def read_register(sources: Sources, settings: Settings, known: pl.Series | None = None) -> pl.DataFrame:
    """A row per student, with `present` false for those gone or on leave. Ids are spelt as in `known`."""
    vocabulary = Vocabulary(settings.words)
    rows, problems = read_rows(sources, ROLES, ["student"], settings, vocabulary)
    present = translate(rows["student_status"], vocabulary.is_present, pl.Boolean)
    unknown = rows.filter(rows["student_status"].is_not_null() & present.is_null())
    problems.cells(unknown, "student_status", "intake.unknown_student_status")
    students = read_identifiers(rows, "student", problems)
    rows = rows.with_columns(
        students if known is None else match_spelling(students, known),
        read_amounts(rows, "entrance_score", vocabulary, problems),
        translate(rows["cohort"], read_cohort, pl.String),
        student_status=pl.when(~translate(rows["is_present"], vocabulary.answers.get, pl.Boolean))
        .then(False)
        .otherwise(present),
    )
    register = one_row_each(rows, "student", DETAILS, problems)
    if known is not None:
        require_overlap(register["student"], known, problems.blocks[0][0].file)
    return register.with_columns(present=pl.col("student_status").fill_null(True)).drop("student_status")


def require_overlap(students: pl.Series, known: pl.Series, file: str) -> None:
    if not students.is_in(known.implode()).any():
        theirs, ours = students.unique().sort().head(3).to_list(), known.head(3).to_list()
        raise InputError(Message("intake.no_shared_students", file=file, theirs=theirs, ours=ours))
