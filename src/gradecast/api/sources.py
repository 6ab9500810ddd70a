"""The files of one job, read into one transcript."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import polars as pl

from gradecast.api.options import Context
from gradecast.api.result import Result
from gradecast.intake import register as registers
from gradecast.intake import transcripts
from gradecast.intake.formats import Sources, source_files
from gradecast.intake.transcripts import Reading
from gradecast.messages import Message
from gradecast.records.transcript import Transcript
from gradecast.reports.report import Report
from gradecast.reports.words import Words

Details = TypeVar("Details")
# Files, folders or data frames; or what `read_transcript` made of them, or just its transcript.
Grades = Sources | Result[Reading] | Transcript


def read_grades(
    grades: Sources | Result[Reading], context: Context, term: str | None, student: str | None
) -> tuple[Reading, tuple[Path, ...]]:
    """The reading, and the files that it came from. `term` and `student` are for files that name none."""
    if isinstance(grades, Result):
        return grades.details, grades.inputs
    context.progress(Message("forecast.stage_reading"), 0, 1)
    given = {role: text for role, text in (("term", term), ("student", student)) if text}
    return transcripts.read_transcript(grades, context.settings, given), tuple(source_files(grades))


@dataclass(frozen=True)
class Loaded:
    context: Context
    transcript: Transcript
    files: tuple[Path, ...]
    notes: tuple[Message, ...]

    @classmethod
    def of(cls, grades: Grades, context: Context, term: str | None = None, student: str | None = None) -> "Loaded":
        if isinstance(grades, Transcript):
            return cls(context, grades, (), context.notes)
        reading, files = read_grades(grades, context, term, student)
        return cls(context, reading.transcript, files, (reading.ledger.summary, *reading.notes, *context.notes))

    def with_register(self, register: Sources | None) -> "Loaded":
        if register is None:
            return self
        known = self.transcript.students["student"]
        table = registers.read_register(register, self.context.settings, known)
        absent = (~known.is_in(table["student"].implode())).sum()
        notes = (Message("intake.not_in_register", count=absent),) if absent else ()
        return replace(
            self,
            transcript=self.transcript.with_register(table),
            files=(*self.files, *source_files(register)),
            notes=(*self.notes, *notes),
        )

    def with_roster(self, roster: Sources | Transcript) -> tuple["Loaded", pl.DataFrame]:
        """Take in a roster's new students and courses, and give its rows, spelt as the transcript spells them."""
        ours = self.transcript
        if isinstance(roster, Transcript):
            return replace(self, transcript=ours.knowing(roster)), roster.marks
        reading = transcripts.read_transcript(roster, self.context.settings, roster_for=ours)
        theirs = reading.transcript
        registers.require_overlap(theirs.students["student"], ours.students["student"], reading.ledger.places[0][0])
        loaded = replace(self, transcript=ours.knowing(theirs), files=(*self.files, *source_files(roster)))
        return loaded, theirs.marks

    def result(self, details: Details, present: Callable[[Details, Words], Report]) -> Result[Details]:
        return Result(details, present, self.context.lang, self.notes, self.files)
