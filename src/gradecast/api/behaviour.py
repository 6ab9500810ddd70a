"""Observed indicators, traits and study habits, from what platforms and campus systems export."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

import polars as pl

from gradecast.api.options import Context, Options, check_seed, read_term
from gradecast.api.result import Result
from gradecast.api.sources import Grades, Loaded
from gradecast.api.tables import OpenTable
from gradecast.api.term_files import TermFiles
from gradecast.behaviour.coursework_marks import without_the_exam
from gradecast.behaviour.term_so_far import UNNAMED, TermSoFar, term_so_far, with_one_course
from gradecast.behaviour.traits import TRAITS
from gradecast.forecasting.history import enrolments
from gradecast.forecasting.pooled import POOLED
from gradecast.intake.calendar import read_calendar
from gradecast.intake.formats import Source, Sources, source_files
from gradecast.intake.identifiers import match_spelling
from gradecast.intake.in_term import Binding, Uploads, read_in_term, uploads_of
from gradecast.intake.in_term.matching import match_students
from gradecast.intake.register import read_register
from gradecast.intake.student_figures import student_figures
from gradecast.lab.profiles import FINAL, Answers, Profiles, make_profiles
from gradecast.messages import LANGUAGES, InputError, Message
from gradecast.records.in_term import InTerm, place_in_terms
from gradecast.records.transcript import SITTING, Transcript
from gradecast.reports.behaviour_report import behaviour_report

MOST_MONTHS = 60


def profile_learners(
    files: Uploads | InTerm,
    *,
    week: int | None = None,
    year: int | None = None,
    calendar: Sources | None = None,
    term: str | None = None,
    course: str | None = None,
    months: float | None = None,
    grades: Grades | None = None,
    register: Sources | None = None,
    ratings: Source | None = None,
    marks: Source | None = None,
    target: str | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result[Profiles]:
    """Each student's indicators and six traits against classmates, with feedback, up to the end of `week`.

    `ratings` of the traits train a network for each. `marks` is a table whose `target` column a network is to learn
    from the indicators. `term` and `course` are for files that name none.
    """
    context, term, seed = Context.of(options), term and read_term(term), check_seed(seed)
    if TermFiles.of(files, None, calendar, week, year, POOLED) is None:
        raise InputError(Message("intake.no_files"))
    if months is not None and not 0 < months <= MOST_MONTHS:
        raise InputError(Message("behaviour.bad_months", most=MOST_MONTHS))
    if (marks is None) != (target is None):
        raise InputError(Message("behaviour.marks_need_target"))
    loaded = None if grades is None else Loaded.of(grades, context, term)
    transcript = loaded.transcript if loaded else None
    course = transcript.find_course(course) if transcript and course else course
    records = read_records(files, context, Binding(course, term, year=year), calendar, transcript)
    if register is not None:
        records = _with_register(records, register, context)
    records = replace(records, coursework=without_the_exam(records.coursework, target))
    so_far = matched_term(records, transcript, week, finished=marks is not None)

    students, notes = so_far.students["student"], [*records.notes, *context.notes]
    answers = Answers(None if ratings is None else _read_ratings(ratings, students, context))
    if marks is not None and target is not None:
        answers = replace(answers, marks=_read_figures(marks, {FINAL: [target]}, students, context), model_marks=True)
    elif transcript:
        answers = replace(answers, marks=enrolments(transcript).select(*SITTING, pl.col("grade").alias(FINAL)))
    profiles = make_profiles(so_far, week, months, answers, seed, context.progress)
    others = (source for source in (calendar, register, ratings, marks) if source is not None)
    inputs = [*record_files(files), *(path for source in others for path in source_files(source))]
    return Result(profiles, behaviour_report, context.lang, tuple(notes), (*inputs, *(loaded.files if loaded else ())))


def read_records(
    files: Uploads | InTerm,
    context: Context,
    fallback: Binding,
    calendar: Sources | None,
    transcript: Transcript | None,
) -> InTerm:
    context.progress(Message("forecast.stage_reading"), 0, 1)
    starts = None if calendar is None else read_calendar(calendar, context.settings)
    if isinstance(files, InTerm):
        return with_one_course(files.each(lambda rows: place_in_terms(rows, starts, fallback.term)))
    courses = transcript.courses if transcript else None
    return with_one_course(read_in_term(files, context.settings, fallback, starts, courses))


def record_files(files: Uploads | InTerm) -> list[Path]:
    uploads = [] if isinstance(files, InTerm) else uploads_of(files)
    return [path for upload in uploads for path in source_files(upload.sources)]


def matched_term(records: InTerm, transcript: Transcript | None, week: int | None, finished: bool) -> TermSoFar:
    """Given a transcript, only those whom it shows as enrolled, and with the names that it has for them."""
    if transcript is None:
        return term_so_far(records, week, finished)
    people = records.people
    for column in ("course", "term"):
        if names := people.filter(pl.col(column) == UNNAMED)["file"].unique().sort().head(3).to_list():
            raise InputError(Message(f"behaviour.no_{column}", files=names))
    # In a term that the transcript has not reached, the files themselves say who is enrolled.
    unrecorded = people.filter(~pl.col("term").is_in(transcript.terms), ~pl.col("by_name")).select(SITTING).unique()
    unrecorded = unrecorded.with_columns(match_spelling(unrecorded["student"], transcript.students["student"]))
    enrolled = pl.concat([enrolments(transcript), unrecorded], how="diagonal")
    enrolled = enrolled.join(transcript.students.filter(~pl.col("present")), on="student", how="anti")
    if others := sorted(set(people["term"]) - set(enrolled["term"])):
        raise InputError(Message("behaviour.term_not_in_grades", terms=[*map(transcript.label, others)]))
    matched = match_students(records, transcript, enrolled)
    if matched.records.people.is_empty():
        theirs, ours = (rows["student"].unique().sort().head(3).to_list() for rows in (people, enrolled))
        raise InputError(Message("intake.no_shared_students", file=people["file"][0], theirs=theirs, ours=ours))
    known = matched.records.people.with_columns(by_name=False)
    known = known.update(transcript.students.select("student", "name"), on="student")
    known = known.update(enrolled.select(*SITTING, "section"), on=list(SITTING))
    finished |= max(known["term"]) in transcript.finished_terms
    return replace(term_so_far(replace(matched.records, people=known), week, finished), unmatched=matched.unmatched)


def _with_register(records: InTerm, register: Sources, context: Context) -> InTerm:
    """With the register's names, and without those who have left or are on leave."""
    people = records.people
    known = read_register(register, context.settings, people["student"])
    people = people.update(known.select("student", pl.col("^name$")), on="student")
    return replace(records, people=people.join(known.filter(~pl.col("present")), on="student", how="anti"))


def _read_ratings(source: Source, students: pl.Series, context: Context) -> pl.DataFrame:
    names = {trait: [trait, *(Message(f"value.trait_{trait}").text(lang) for lang in LANGUAGES)] for trait in TRAITS}
    return _read_figures(source, names, students, context)


def _read_figures(source: Source, wanted: dict[str, list[str]], students: pl.Series, context: Context) -> pl.DataFrame:
    opened = OpenTable.of(source, [name for names in wanted.values() for name in names], context, None, None)
    return student_figures(opened.table, wanted, students, context.settings)
