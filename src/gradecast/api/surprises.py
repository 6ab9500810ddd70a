"""Surprises after the exam."""

from dataclasses import replace
from typing import Unpack

import polars as pl

from gradecast.api.behaviour import matched_term, read_records, record_files
from gradecast.api.options import Context, Options, check_seed, read_term
from gradecast.api.result import Result
from gradecast.api.sources import Grades, Loaded
from gradecast.behaviour.coursework_marks import coursework_marks
from gradecast.forecasting.forecast import Scope
from gradecast.forecasting.surprises import Surprises, find_surprises, term_to_review
from gradecast.intake.formats import Sources
from gradecast.intake.in_term import Binding, Uploads
from gradecast.messages import InputError, Message
from gradecast.nets import one_thread
from gradecast.records.in_term import InTerm
from gradecast.reports.surprises_report import surprises_report


def surprises(
    grades: Grades,
    *,
    term: str | None = None,
    coursework: Uploads | InTerm | None = None,
    register: Sources | None = None,
    course: str | None = None,
    cohort: str | None = None,
    college: str | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result[Surprises]:
    """Students far outside their range, coursework far above the exam, and classes below expectation.

    `course`, `cohort` and `college` narrow the lists; a student is still set against their whole class.
    """
    context, term, seed = Context.of(options), term and read_term(term), check_seed(seed)
    loaded = Loaded.of(grades, context, term).with_register(register)
    transcript = loaded.transcript
    term, scope = term_to_review(transcript, term), Scope(course and transcript.find_course(course), cohort, college)
    shares = None
    if coursework is not None:
        loaded, shares = _coursework(loaded, coursework, Binding(scope.course, term))
    with one_thread():
        found = find_surprises(transcript, term, scope, context.settings, seed, context.progress, shares)
    return loaded.result(found, surprises_report)


def _coursework(loaded: Loaded, files: Uploads | InTerm, binding: Binding) -> tuple[Loaded, pl.DataFrame]:
    transcript = loaded.transcript
    records = read_records(files, loaded.context, binding, None, transcript)
    records = records.each(lambda rows: rows.filter(term=binding.term))
    if records.people.is_empty():
        raise InputError(Message("surprises.other_terms", term=transcript.label(binding.term or "")))
    term = matched_term(records, transcript, None, finished=True)
    people = term.unmatched.select(pl.coalesce("student", "name")).to_series().unique(maintain_order=True)
    notes = (
        [Message("behaviour.unmatched", count=len(people), examples=people.head(3).to_list())] if len(people) else []
    )
    loaded = replace(loaded, files=(*loaded.files, *record_files(files)), notes=(*loaded.notes, *records.notes, *notes))
    return loaded, coursework_marks(term)
