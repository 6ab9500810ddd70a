"""A block of any layout to a row per sitting, its cells still as text.

A long sheet has a row per student and course, perhaps with resit and retake marks in further columns. A class
sheet has a row per student and a column per course. Titles supply what the columns lack.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import polars as pl

from gradecast.intake.cells import parse_number
from gradecast.intake.grid import ROW
from gradecast.intake.headers import Block, Column
from gradecast.intake.marks import MarkReader
from gradecast.intake.roles import missing, rivals
from gradecast.intake.rows import fill_groups, headings, split_rows
from gradecast.intake.vocabulary import Vocabulary, header_key, plain
from gradecast.messages import InputError, Message
from gradecast.records.transcript import COURSE_DETAILS, PROTECTED, STUDENT_DETAILS

# In the order in which they claim a column.
ROLES = (
    *("ignore", "student", "course", "term", "year", "repeat_term", "grade", "hundred_point_grade", "resit_grade"),
    *("retake_grade", "grade_point", "credits", "component", "status", "flag", "remark", "attempt"),
    *("course_type", "is_retake", "is_resit", "is_void", "is_valid", "is_minor", "section", "teacher"),
    *COURSE_DETAILS,
    *STUDENT_DETAILS,
    *PROTECTED,
)
FROM_TITLES = ("student", "course", "course_name", "term", "credits", "teacher", *STUDENT_DETAILS)
# What a row says of its main mark, and not of a resit or retake in another of its columns.
OF_MAIN_MARK = (
    "hundred_point_grade",
    "status",
    "flag",
    "remark",
    "attempt",
    "is_retake",
    "is_resit",
)
OF_STUDENT = ("student", "term", "year", *STUDENT_DETAILS, *PROTECTED)
CREDITS_IN_HEADER = re.compile(r"[(（\[【]?\s*(\d+(?:\.\d+)?)\s*(?:学分|credits?|cr|ects)\s*[)）\]】]?", re.I)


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
        if "grade" not in assigned and "hundred_point_grade" in assigned:
            assigned["grade"] = assigned.pop("hundred_point_grade")
        course_key = next((role for role in ("course", "course_name") if role in assigned), "course")
        if "student" not in assigned and course_key not in assigned:
            lacking = [missing(block, role) for role in ("student", "course")]
            raise (InputError if "grade" in assigned and len(assigned) > 2 else NotMarksError)(*lacking)
        rows = split_rows(block, assigned, ("student", course_key), self.vocabulary)
        notes = rows.skipped.filter(reason="note")[ROW]
        records = self._with_titles(self._filled(rows.records, course_key), block, pl.concat([titles, notes]))

        has_course = "course" in records.columns or "course_name" in records.columns
        courses = [] if has_course or self.roster else self._course_columns(block, assigned, records)
        if courses:
            sittings = self._from_class_sheet(block, records, courses, notes)
            problems = rivals(block, {"student": assigned["student"]})
        else:
            self._require(block, records, has_course)
            sittings, problems = self._from_long_sheet(records, assigned), rivals(block, assigned)
        if not self.roster and "term" not in sittings.columns:
            problems.append(Message("intake.no_term", place=block.grid.place()))
        read = {column.index for column in (*courses, *chain(*assigned.values()))}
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

    def _from_long_sheet(self, records: pl.DataFrame, assigned: Mapping[str, list[Column]]) -> pl.DataFrame:
        records = records.select(ROW, *(role for role in ROLES[1:] if role in records.columns))
        keys = [role for role in ("student", "course", "course_name") if role in assigned]
        records = records.filter(pl.any_horizontal(pl.col(keys).is_not_null()))

        def column_of(role: str) -> pl.Expr:
            return pl.lit(assigned[role][0].index if role in assigned else None, pl.UInt16).alias("column")

        parts = [records.with_columns(column_of("grade"))]
        for role, attempt in (("resit_grade", "resit"), ("retake_grade", "retake")):
            if role in records.columns:
                sat = records.filter(~pl.col(role).str.to_lowercase().is_in(self.vocabulary.blanks))
                sat = sat.drop(OF_MAIN_MARK, strict=False)
                parts.append(sat.with_columns(column_of(role), grade=role, attempt=pl.lit(attempt)))
                # 重修标记 and the like describe the row's extra column, where that is filled.
                flags = [name for name in (f"is_{attempt}",) if name in records.columns]
                parts[0] = parts[0].with_columns(pl.when(~pl.col(ROW).is_in(sat[ROW].implode())).then(pl.col(flags)))
        return pl.concat(parts, how="diagonal").drop("resit_grade", "retake_grade", strict=False)

    def _course_columns(
        self, block: Block, assigned: Mapping[str, list[Column]], records: pl.DataFrame
    ) -> list[Column]:
        """The columns that are courses, if this is a class sheet."""
        taken = {column for role, columns in assigned.items() if role != "grade" for column in columns}
        marks = assigned.get("grade", [])
        reader, courses = MarkReader(self.vocabulary), []
        for column in block.columns:
            under_course = column in marks and len(column.parts) > 1
            name = column.parts[-2] if under_course else column.parts[-1]
            stated = "/" in name or CREDITS_IN_HEADER.search(name)
            if column in taken or (column in marks and not under_course):
                continue
            if self.vocabulary.roles_of(name) or (not stated and self.vocabulary.not_courses.search(header_key(name))):
                continue
            cells = records[str(column.index)].drop_nulls().head(200)
            if stated or sum(not reader.read(c, None, None, None, None).unknown for c in cells) > len(cells) / 2:
                courses.append(Column(column.index, (name,)))
        # A student has one row in a class sheet. With many, it is a long sheet that lacks its course column.
        people = records.select(role for role in ("student", "year", "term") if role in records.columns)
        one_mark = len(courses) < 2 and any(len(column.parts) == 1 for column in marks)
        return [] if one_mark or people.n_unique() < 0.5 * records.height else courses

    def _from_class_sheet(
        self, block: Block, records: pl.DataFrame, courses: list[Column], notes: pl.Series
    ) -> pl.DataFrame:
        note_rows = block.cells.filter(pl.col(ROW).is_in(notes.implode())).head(5).rows()
        credit_row = next(
            (cells for _, *cells in note_rows if any("credits" in self.vocabulary.roles_of(c or "") for c in cells)),
            None,
        )
        described = pl.DataFrame(
            [(c.index, *self._describe(c.header, credit_row[c.index] if credit_row else None)) for c in courses],
            {"column": pl.UInt16, "course": pl.String, "course_type": pl.String, "credits": pl.String},
            orient="row",
        )
        details = [role for role in OF_STUDENT if role in records.columns]
        return (
            records.unpivot(
                [str(c.index) for c in courses],
                index=[ROW, *details],
                variable_name="column",
                value_name="_mark",
            )
            .rename({"_mark": "grade"})
            .filter(~pl.col("grade").str.to_lowercase().is_in(self.vocabulary.blanks))
            .cast({"column": pl.UInt16})
            .join(described, on="column")
        )

    def _describe(self, header: str, credits: str | None) -> tuple[str, str | None, str | None]:
        """The course, type and credits in a header such as `高等数学/必修课/4` or `Calculus (4 credits)`."""
        if stated := CREDITS_IN_HEADER.search(header):
            header, credits = header.replace(stated[0], "").strip(" /"), stated[1]
        parts, kind = re.split("[/／]", header), None
        while len(parts) > 1:
            last = parts[-1].strip()
            if parse_number(last) is not None:
                credits = last
            elif self.vocabulary.course_types.find(last) or plain(last).endswith(("课", "环节")):
                kind = last
            elif last:
                break
            parts.pop()
        return "/".join(parts).strip(), kind, credits
