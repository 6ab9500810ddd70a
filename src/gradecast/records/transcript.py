"""The tidy transcript that every job starts from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Literal, get_args

import polars as pl

from gradecast.messages import InputError, Message
from gradecast.records.scale import Scale
from gradecast.records.terms import number_of, parse_term, year_of

Attempt = Literal["first", "resit", "retake"]
Status = Literal[
    "graded", "pass", "fail", "absent", "misconduct", "deferred", "exempt", "withdrawn", "void", "enrolled"
]
ATTEMPT, STATUS = pl.Enum(get_args(Attempt)), pl.Enum(get_args(Status))

# A row per sitting. `note` is a label that came with a mark, such as `deferred` on a mark earned late.
MARKS: dict[str, Any] = {
    "student": pl.String,
    "course": pl.String,
    "term": pl.String,
    "grade": pl.Float64,
    "attempt": ATTEMPT,
    "status": STATUS,
    "credits": pl.Float64,
    "section": pl.String,
    "teacher": pl.String,
    "course_type": pl.String,
    "grade_point": pl.Float64,
    "note": pl.String,
}
STUDENT_DETAILS = ("name", "cohort", "college", "programme", "class", "counsellor")
# These serve the fairness audit alone: they are never inputs, and never written beside a student.
PROTECTED = ("sex", "ethnicity", "region", "aid")
COURSE_DETAILS = ("course_name", "department")

# A term has barely begun while it has marks for under this share of the students of the term before.
BARELY_BEGUN, FEWEST_TO_COMPARE = 0.2, 30

SITTING = ("student", "course", "term")
HAS_RESULT = pl.col("status").is_in(["graded", "pass", "fail", "absent", "misconduct"])
# A retake filed under the term of the first sitting: nobody knows when it was sat.
UNDATED = (pl.col("attempt") == "retake") & ((pl.col("attempt") == "first") & (pl.col("status") != "void")).any().over(
    SITTING
)


def failed(scale: Scale) -> pl.Expr:
    """Whether a sitting was failed; null where it has no result."""
    return pl.when(HAS_RESULT).then((pl.col("grade") < scale.pass_mark).fill_null(pl.col("status") != "pass"))


@dataclass(frozen=True)
class Transcript:
    """`marks` follows `MARKS`. `students` and `courses` have a row each, with the details that were given.

    `students.present` is false for someone whom the register shows as gone or on leave, and null without one.
    """

    marks: pl.DataFrame
    students: pl.DataFrame
    courses: pl.DataFrame
    scale: Scale
    term_labels: Mapping[str, str]
    # How many enrolments a term is known to have, where a roster says so and `marks` may not have them all yet.
    expected: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def terms(self) -> list[str]:
        return sorted(self.marks["term"].unique())

    @cached_property
    def finished_terms(self) -> list[str]:
        """Terms up to the last one in which most enrolments have their result.

        A regular term has not ended just because its resits of last term's courses, or one class's marks, are in.
        """
        settled, main = pl.col("status") != "enrolled", pl.col("attempt") != "resit"
        terms = (
            self.marks.lazy()
            .group_by("term")
            .agg(rows=pl.len(), settled=settled.sum(), students=pl.col("student").filter(settled & main).n_unique())
            .collect()
        )
        regular, last, before = [term for term in terms["term"] if number_of(term) <= 2], "", 0
        for term, rows, results, students in terms.sort("term").iter_rows():
            barely_begun = term in regular and before >= FEWEST_TO_COMPARE and students < BARELY_BEGUN * before
            last = term if 2 * results > max(rows, self.expected.get(term, 0)) and not barely_begun else last
            before = students if term in regular else before
        return [term for term in self.terms if term <= last]

    def label(self, term: str) -> str:
        """The term as the user's files spell it."""
        if term in self.term_labels:
            return self.term_labels[term]
        # A term still to come is spelt like the same term of an earlier year.
        model = max((known for known in self.term_labels if known[4:] == term[4:]), default=None)
        if model is not None:
            shift = year_of(term) - year_of(model)
            label = re.sub(r"(?:19|20)\d\d", lambda year: str(int(year[0]) + shift), self.term_labels[model])
            if parse_term(label) == term:
                return label
        return term

    def find_course(self, text: str) -> str:
        """The code of the course that a person named by code or by name."""
        wanted = text.strip().casefold()
        for column in ("course", "course_name"):
            found = self.courses.filter(pl.col(column).str.to_lowercase() == wanted)["course"].to_list()
            if len(found) > 1:
                raise InputError(Message("records.shared_course_name", name=text, courses=found))
            if found:
                return str(found[0])
        known = [*self.courses["course"], *self.courses["course_name"].drop_nulls().unique().sort()]
        near = get_close_matches(text, known, 5, 0.4) or known[:5]
        raise InputError(Message("records.unknown_course", course=text, near=near))

    def select_students(self, **wanted: str | None) -> pl.DataFrame:
        """The students who may appear on a list and who have the given details, such as `cohort="2023"`."""
        students = self.students.filter(pl.col("present").fill_null(True))
        for detail, value in wanted.items():
            if value is None:
                continue
            known = students[detail].drop_nulls().unique().sort().to_list()
            what = Message(f"role.{detail}")
            if not known:
                raise InputError(Message("records.no_such_detail", what=what, role=detail))
            students = students.filter(_bare(pl.col(detail)) == _bare(pl.lit(str(value))))
            if students.is_empty():
                raise InputError(Message("records.unknown_detail", what=what, value=value, known=known[:12]))
        return students

    def knowing(self, other: "Transcript") -> "Transcript":
        """With the students, courses and term labels of `other` too. Details given here come first."""
        students = _overlaid(other.students, self.students, "student")
        courses = _overlaid(other.courses, self.courses, "course")
        return replace(self, students=students, courses=courses, term_labels={**other.term_labels, **self.term_labels})

    def with_register(self, register: pl.DataFrame) -> "Transcript":
        """The register's details take the place of the transcript's own."""
        return replace(self, students=_overlaid(self.students, register, "student"))


def _overlaid(under: pl.DataFrame, over: pl.DataFrame, key: str) -> pl.DataFrame:
    """The rows and columns of both tables, with the values of `over` wherever it has any."""
    return pl.concat([under, over.clear()], how="diagonal").update(over, on=key, how="full").sort(key)


def _bare(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().str.to_lowercase().str.strip_suffix("级")
