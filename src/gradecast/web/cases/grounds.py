"""The warnings that the standing in force calls for."""

from collections import defaultdict
from collections.abc import Collection

import polars as pl

from gradecast.reports.names import course_title
from gradecast.web.cases.models import Case, Debt, Grounds
from gradecast.web.imports.records import Records
from gradecast.web.store import to_json

WHO = ("name", "class", "college", "programme")


def due_warnings(records: Records, students: Collection[str]) -> dict[str, Case]:
    """An unsaved draft for each of these students who is at a level."""
    standing, transcript = records.standing, records.transcript
    if standing is None:
        return {}
    warned = standing.students.filter(pl.col("student").is_in(list(students)), pl.col("severity") > 0)
    owed = standing.owed.join(warned, on="student", how="semi").sort("term", "course")
    owed = owed.select(
        "student", "course", course_title(pl.col("course"), transcript).alias("title"), "term", "credits", "mark"
    )
    debts, people = defaultdict[str, list[Debt]](list), who(records, warned["student"].to_list())
    for student, course, title, term, credits, mark in owed.iter_rows():
        debts[student].append(Debt(course, title, transcript.label(term), credits, mark))
    cases = {}
    for row in warned.iter_rows(named=True):
        student, gpa = row["student"], row["gpa"] and round(row["gpa"], 4)
        rules = standing.rules.get(student, ())
        grounds = Grounds(transcript.label(standing.term), rules, debts[student], row["credits_earned"], gpa)
        cases[student] = Case(
            student=student,
            who=people[student],
            kind=Case.Kind.WARNING,
            state=Case.State.DRAFT,
            term=standing.term,
            level=row["level"],
            severity=row["severity"],
            basis=to_json(grounds),
        )
    return cases


def is_current(case: Case, due: dict[str, Case]) -> bool:
    """Whether the records still say exactly what the case does."""
    now = due.get(case.student)
    return now is not None and (now.term, now.level, now.basis) == (case.term, case.level, case.basis)


def provisional_students(records: Records) -> pl.Series:
    return _students(records, pl.col("provisional"))


def cleared_students(records: Records) -> pl.Series:
    """Those whom the standing in force puts at no level."""
    return _students(records, pl.col("severity") == 0)


def _students(records: Records, wanted: pl.Expr) -> pl.Series:
    standing = records.standing
    return (
        standing.students.select(pl.col("student").filter(wanted)).to_series()
        if standing
        else pl.Series(dtype=pl.String)
    )


def who(records: Records, students: list[str]) -> dict[str, dict[str, str | None]]:
    rows = records.transcript.students.filter(pl.col("student").is_in(students)).select("student", *WHO)
    return {row.pop("student"): row for row in rows.iter_rows(named=True)}
