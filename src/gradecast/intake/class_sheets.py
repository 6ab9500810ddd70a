"""A class sheet: a row per student, and a column or a group of columns per course."""

import re
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace

import polars as pl

from gradecast.intake.cells import parse_number
from gradecast.intake.grid import ROW
from gradecast.intake.headers import Block, Column
from gradecast.intake.marks import MarkReader
from gradecast.intake.vocabulary import Vocabulary, header_key, plain
from gradecast.records.terms import term_label_in
from gradecast.records.transcript import PROTECTED, STUDENT_DETAILS

OF_STUDENT = ("student", "term", "year", "student_status", *STUDENT_DETAILS, *PROTECTED)
# Roles that a column under a course's name can have.
UNDER_A_COURSE = ("grade", "resit_grade", "retake_grade")
CREDITS_IN_HEADER = re.compile(r"[(（\[【]?\s*(\d+(?:\.\d+)?)\s*(?:学分|credits?|cr|ects)\s*[)）\]】]?", re.I)


@dataclass(frozen=True)
class CourseColumn:
    column: int
    course: str
    course_type: str | None = None
    credits: str | None = None
    attempt: str | None = None
    own_term: str | None = None


def find_courses(
    block: Block, records: pl.DataFrame, assigned: Mapping[str, list[Column]], vocabulary: Vocabulary
) -> list[CourseColumn]:
    """The columns that hold courses' marks; none unless this is a class sheet."""
    roles = {column: role for role, columns in assigned.items() for column in columns}
    reader, found = MarkReader(vocabulary), []
    for column in block.columns:
        course = _describe(column, roles.get(column), vocabulary)
        cells = records[str(column.index)].drop_nulls().head(200)
        marks = sum(not reader.read(cell, None, None, None, None).unknown for cell in cells) if course else 0
        if course and (course.credits or marks > len(cells) / 2):
            found.append(course)
    firsts = {header_key(course.course): course for course in found if not course.attempt}
    # Where most headers state their credits, a column without any is something else, such as hours missed.
    if sum(bool(course.credits) for course in firsts.values()) > len(firsts) / 2:
        firsts = {key: course for key, course in firsts.items() if course.credits or course.course_type}
    found = [
        replace(firsts[header_key(c.course)], column=c.column, attempt=c.attempt) if c.attempt else c
        for c in found
        if header_key(c.course) in firsts
    ]
    # A student has one row in a class sheet. With many, it is a long sheet that lacks its course column.
    people = records.select(role for role in ("student", "year", "term") if role in records.columns)
    one_mark = len(firsts) < 2 and any(len(column.parts) == 1 for column in assigned.get("grade", []))
    return [] if one_mark or people.n_unique() < 0.5 * records.height else found


def unfold_class_sheet(
    block: Block, records: pl.DataFrame, courses: list[CourseColumn], notes: pl.Series, vocabulary: Vocabulary
) -> pl.DataFrame:
    """A row per mark. Credits come from the header, from a row of them, or from a column under the course."""
    note_rows = block.cells.filter(pl.col(ROW).is_in(notes.implode())).head(5).rows()
    credit_row = next(
        (cells for _, *cells in note_rows if any("credits" in vocabulary.roles_of(cell or "") for cell in cells)), None
    )
    under = {
        column.parts[-2]: next(iter(records[str(column.index)].drop_nulls()), None)
        for column in block.columns
        if len(column.parts) > 1 and "credits" in vocabulary.roles_of(column.parts[-1])
    }
    credited = [
        replace(c, credits=c.credits or under.get(c.course) or (credit_row[c.column] if credit_row else None))
        for c in courses
    ]
    schema = dict.fromkeys(vars(courses[0]), pl.String)
    described = pl.DataFrame([(str(c.column), *astuple(c)[1:]) for c in credited], schema, orient="row")
    details = [role for role in OF_STUDENT if role in records.columns]
    marks = records.select(ROW, *details, *described["column"]).unpivot(
        list(described["column"]), index=[ROW, *details], variable_name="column", value_name="grade"
    )
    marks = marks.filter(~pl.col("grade").str.to_lowercase().is_in(vocabulary.blanks))
    marks = marks.join(described, on="column", maintain_order="left").cast({"column": pl.UInt16})
    if described["own_term"].count():
        marks = marks.with_columns(term=pl.coalesce("own_term", *(["term"] if "term" in details else [])))
    return marks.drop("own_term")


def _describe(column: Column, role: str | None, vocabulary: Vocabulary) -> CourseColumn | None:
    """From a header such as `高等数学/必修课/4`, `Calculus (4 credits)`, `英语(补考)`, or 成绩 under a name."""
    *above, name = column.parts
    attempt, rest = vocabulary.repeat_in(name)
    if role and not (above and role in UNDER_A_COURSE):
        return None
    if above and (role or (attempt and not rest)):
        name = above.pop()
    elif attempt:
        name = rest
    course, kind, credits = _split_header(name, vocabulary)
    not_one = vocabulary.roles_of(name) or vocabulary.not_courses.search(header_key(name))
    if not course or (not_one and not (kind or credits)):
        return None
    return CourseColumn(
        column.index, course, kind, credits, attempt, next(filter(None, map(term_label_in, above)), None)
    )


def _split_header(header: str, vocabulary: Vocabulary) -> tuple[str, str | None, str | None]:
    credits = kind = None
    if stated := CREDITS_IN_HEADER.search(header):
        header, credits = header.replace(stated[0], "").strip(" /"), stated[1]
    parts = re.split("[/／]", header)
    while len(parts) > 1:
        last = parts[-1].strip()
        if parse_number(last) is not None:
            credits = last
        elif vocabulary.course_types.find(last) or plain(last).endswith(("课", "环节")):
            kind = last
        elif last:
            break
        parts.pop()
    return "/".join(parts).strip(), kind, credits
