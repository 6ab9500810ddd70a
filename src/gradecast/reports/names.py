"""Putting names beside student numbers and course codes."""

import polars as pl

from gradecast.records.transcript import STUDENT_DETAILS, Transcript


def with_student(rows: pl.DataFrame, transcript: Transcript) -> pl.DataFrame:
    """Add whichever of a student's details the files gave. Protected ones are never among them."""
    students = transcript.students
    given = [name for name in STUDENT_DETAILS if students[name].count()]
    return rows.join(
        only_for(students, rows["student"]).select("student", *given), on="student", how="left", maintain_order="left"
    )


def only_for(table: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
    """The rows that a join on these keys can meet. A join with all of a school's students takes ten times as long."""
    return table.filter(pl.col(keys.name).is_in(keys.implode())) if 10 * len(keys) < table.height else table


def with_course(rows: pl.DataFrame, transcript: Transcript) -> pl.DataFrame:
    if not transcript.courses["course_name"].count():
        return rows
    return rows.join(transcript.courses.select("course", "course_name"), on="course", how="left", maintain_order="left")


def course_title(code: pl.Expr, transcript: Transcript) -> pl.Expr:
    """The course's name, or else its code."""
    named = transcript.courses.drop_nulls("course_name")
    return code.replace(named["course"], named["course_name"]) if named.height else code


def title_of(course: str, transcript: Transcript) -> str:
    return str(pl.select(course_title(pl.lit(course), transcript)).item())
