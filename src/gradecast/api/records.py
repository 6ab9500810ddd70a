"""Reading files, and academic standing."""

from typing import Unpack

import polars as pl

from gradecast.api.options import Context, Options, read_term
from gradecast.api.result import Result
from gradecast.api.sources import Grades, Loaded, read_grades
from gradecast.intake import calendar
from gradecast.intake import register as registers
from gradecast.intake.formats import Sources
from gradecast.intake.transcripts import Reading
from gradecast.records.standing import Standing, work_out_standing
from gradecast.reports.reading_report import reading_report
from gradecast.reports.standing_report import standing_report


def read_transcript(
    grades: Sources, *, term: str | None = None, student: str | None = None, **options: Unpack[Options]
) -> Result[Reading]:
    """The tidy transcript and the ledger of every input row. Any other job takes it in place of the files.

    `term` and `student` are for files that name none.
    """
    context = Context.of(options)
    reading, files = read_grades(grades, context, term and read_term(term), student)
    return Result(reading, reading_report, context.lang, context.notes, files)


clean = read_transcript


def read_register(register: Sources, **options: Unpack[Options]) -> pl.DataFrame:
    """A row per student. `present` is false for those who have left or are on leave."""
    return registers.read_register(register, Context.of(options).settings)


def read_calendar(terms: Sources, **options: Unpack[Options]) -> pl.DataFrame:
    """Each `term` and the date of its `start`."""
    return calendar.read_calendar(terms, Context.of(options).settings)


def standing(
    grades: Grades,
    *,
    register: Sources | None = None,
    term: str | None = None,
    cohort: str | None = None,
    college: str | None = None,
    student: str | None = None,
    **options: Unpack[Options],
) -> Result[Standing]:
    """Credits, average, GPA and warning level at the end of `term`, or of the last finished term."""
    term = term and read_term(term)
    loaded = Loaded.of(grades, Context.of(options), term, student).with_register(register)
    details = work_out_standing(loaded.transcript, loaded.context.settings, term, cohort=cohort, college=college)
    return loaded.result(details, standing_report)
