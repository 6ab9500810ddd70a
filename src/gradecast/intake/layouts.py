"""A block of any layout to a row per sitting, its cells still as text.

It is a long sheet or a class sheet, and its titles supply what its columns lack.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import polars as pl

from gradecast.intake.class_sheets import find_courses, unfold_class_sheet
from gradecast.intake.grid import ROW
from gradecast.intake.headers import Block, Column
from gradecast.intake.long_sheets import unfold_long_sheet
from gradecast.intake.roles import missing, rivals
from gradecast.intake.rows import fill_groups, headings, split_rows
from gradecast.intake.vocabulary import Vocabulary
from gradecast.messages import InputError, Message
from gradecast.records.transcript import COURSE_DETAILS, PROTECTED, STUDENT_DETAILS

# In the order in which they claim a column.
ROLES = (
    *("ignore", "student", "course", "term", "year", "repeat_term", "grade", "hundred_point_grade", "resit_grade"),
    *("retake_grade", "final_grade", "grade_point", "credits", "component", "status", "flag", "remark", "attempt"),
    *("course_type", "is_retake", "is_resit", "is_void", "is_valid", "is_minor", "is_passed", "section", "teacher"),
    *COURSE_DETAILS,
    *STUDENT_DETAILS,
    *PROTECTED,
    "student_status",
)
FROM_TITLES = ("student", "course", "course_name", "term", "credits", "teacher", *STUDENT_DETAILS)


class NotMarksError(InputError):
    """The block holds something other than marks, such as a cover page or a list of students."""


@dataclass(frozen=True)
class Unfolded:
    """`sittings` has `row`, `column` (the mark's) and text by role. `skipped` has each other row and why."""

    sittings: pl.DataFrame
    skipped: pl.DataFrame
    problems: list[Message]
    # The columns of a class sheet that were not taken for courses.
    ignored: list[str]


@dataclass(frozen=True)
class Unfolder:
    """`given` fills roles that a file lacks altogether. A roster needs no marks."""

    vocabulary: Vocabulary
    given: Mapping[str, str]
    roster: bool

    def unfold(self, block: Block, assigned: dict[str, list[Column]], titles: pl.Series) -> Unfolded:
        """`titles` are the rows of notes in the grid's earlier blocks."""
        for stand_in in ("hundred_point_grade", "final_grade"):
            if "grade" not in assigned and stand_in in assigned:
                assigned["grade"] = assigned.pop(stand_in)
        course_key = next((role for role in ("course", "course_name") if role in assigned), "course")
        if "student" not in assigned and course_key not in assigned:
            lacking = [missing(block, role) for role in ("student", "course")]
            raise (InputError if "grade" in assigned and len(assigned) > 2 else NotMarksError)(*lacking)
        rows = split_rows(block, assigned, ("student", course_key), self.vocabulary)
        notes = rows.skipped.filter(reason="note")[ROW]
        records = self._with_titles(self._filled(rows.records, course_key), block, pl.concat([titles, notes]))

        has_course = "course" in records.columns or "course_name" in records.columns
        courses = [] if has_course or self.roster else find_courses(block, records, assigned, self.vocabulary)
        if courses:
            sittings = unfold_class_sheet(block, records, courses, notes, self.vocabulary)
            problems = rivals(block, {"student": assigned["student"]})
        else:
            self._require(block, records, has_course)
            sittings, problems = unfold_long_sheet(block, records, assigned, self.vocabulary)
            problems += rivals(block, assigned)
        if not self.roster and "term" not in sittings.columns:
            problems.append(Message("intake.no_term", place=block.grid.place()))
        read = {course.column for course in courses} | {column.index for column in chain(*assigned.values())}
        ignored = [column.header for column in block.columns if courses and column.index not in read]
        unused = records.join(sittings, on=ROW, how="anti").select(ROW, reason=pl.lit("no_marks"))
        return Unfolded(sittings, pl.concat([rows.skipped, unused]), problems + rows.problems, ignored)

    def _require(self, block: Block, records: pl.DataFrame, has_course: bool) -> None:
        has_marks = self.roster or bool({"grade", "status"} & set(records.columns))
        present = {"student": "student" in records.columns, "course": has_course, "grade": has_marks}
        lacking = [missing(block, role) for role, found in present.items() if not found]
        if lacking:
            raise (InputError if len(lacking) == 1 else NotMarksError)(*lacking)

    def _filled(self, records: pl.DataFrame, course_key: str) -> pl.DataFrame:
        keys = [role for role in ("student", course_key) if role in records.columns]
        is_record = pl.any_horizontal(pl.col(keys).is_not_null())
        for role in (*(keys if len(keys) == 2 else ()), "year", "term"):
            # A name beside a blank number is another student, not the same one again.
            twin = {"student": "name", "course": "course_name"}.get(role, "")
            same = pl.col(twin).is_null() | (pl.col(twin) == pl.col(twin).forward_fill().shift())
            if role in records.columns:
                records = fill_groups(records, role, is_record & (same if twin in records.columns else True))
        return records

    def _with_titles(self, records: pl.DataFrame, block: Block, notes: pl.Series) -> pl.DataFrame:
        lacking = [role for role in FROM_TITLES if role not in records.columns]
        if {"course", "course_name"} & set(records.columns):
            lacking = [role for role in lacking if role not in ("course", "course_name", "credits", "teacher")]
        said = headings(block.grid, notes, self.vocabulary)
        found = [role for role in lacking if role in said.columns and said[role].count()]
        records = records.join_asof(said.select(ROW, *found), on=ROW)
        absent = {role: text for role, text in self.given.items() if role in lacking and role not in found}
        return records.with_columns(pl.lit(text).alias(role) for role, text in absent.items())
