"""A transcript as arrays: a row for each enrolment, in order of term, with its first sitting's result."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradecast.forecasting.averages import Codes
from gradecast.nets.arrays import Floats
from gradecast.records.coded import CODED, each_text
from gradecast.records.ordering import sort_rows
from gradecast.records.portions import by_students
from gradecast.records.scale import Scale
from gradecast.records.terms import clock, number_of
from gradecast.records.transcript import HAS_RESULT, SITTING, UNDATED, Transcript, failed

# A third or fourth term is a short one if it has less than this share of the enrolments of the term before.
SHORT_TERM_SHARE = 0.5


def enrolments(transcript: Transcript) -> pl.DataFrame:
    """One row per student, course and term, with the first sitting's `grade` and `failed`.

    `cleared_in` is the term of a passed resit. A deferred exam's mark is left out: it comes a term late.
    """
    return by_students(lambda marks: _enrolments(marks, transcript.scale), transcript.marks)


def _enrolments(marks: pl.DataFrame, scale: Scale) -> pl.DataFrame:
    marks = marks.filter(~pl.col("status").is_in(["void", "exempt"]))
    if (marks["attempt"] == "retake").any():
        marks = marks.filter(~UNDATED)
    marks = marks.with_columns(failed=failed(scale))
    resits, firsts = marks.filter(attempt="resit"), marks.filter(pl.col("attempt") != "resit")
    on_time = pl.col("note").ne_missing("deferred")
    firsts = firsts.with_columns(pl.when(on_time).then(pl.col("grade", "failed")))
    firsts = firsts.sort(~HAS_RESULT, maintain_order=True).unique(SITTING, keep="first")

    # A resit belongs to the latest sitting before it. Where the export overwrote that sitting, it was a fail.
    own = firsts.join(resits, on=["student", "course"], how="semi").select("student", "course", sat="term")
    resits = resits.join(own, on=["student", "course"], how="left").with_columns(
        sat=pl.when(pl.col("sat") <= pl.col("term")).then("sat")
    )
    resits = resits.with_columns(pl.col("sat").max().over(SITTING))
    implied = resits.filter(pl.col("sat").is_null()).drop("sat").unique(SITTING, keep="first")
    implied = implied.with_columns(grade=pl.lit(None, pl.Float64), failed=pl.when(on_time).then(True))
    passed = resits.filter(~pl.col("failed")).group_by("student", "course", sat=pl.coalesce("sat", "term"))
    cleared = passed.agg(cleared_in=pl.col("term").min()).rename({"sat": "term"})
    columns = (*SITTING, "grade", "failed", "status", "credits", "section", "teacher", "course_type")
    return pl.concat([firsts.select(columns), implied.select(columns)]).join(cleared, on=SITTING, how="left")


def in_history_order(rows: pl.DataFrame) -> pl.DataFrame:
    """A history of rows that are in this order needs no copy of them."""
    return _numbered_and_sorted(rows).select(rows.columns)


def _numbered_and_sorted(rows: pl.DataFrame) -> pl.DataFrame:
    """Numbered in order of the upper-case text, so that neither case nor the order of rows matters."""

    def numbered(name: str) -> pl.Series:
        ranks = each_text(rows[name].cast(CODED), lambda texts: texts.str.to_uppercase().rank("dense"))
        return (ranks.cast(pl.Int32).fill_null(0) - 1).alias(f"_{name}")

    numbers = [numbered(name) for name in ("term", "course", "section", "teacher", "student")]
    return sort_rows(rows.with_columns(numbers), [column.name for column in numbers])


@dataclass(frozen=True)
class History:
    """`rows` holds the enrolments as text, and the arrays hold them as codes, in the same order.

    `mark` runs from 0 to 1 over the scale, and like `failed` is NaN where there is no such result.
    An offering is a course in one term; its sections' rows lie together.
    """

    rows: pl.DataFrame
    terms: tuple[str, ...]
    pass_mark: float
    student: Codes
    course: Codes
    term: Codes
    offering: Codes
    section: Codes
    teacher: Codes
    department_of_course: Codes
    mark: Floats
    failed: Floats

    @classmethod
    def of(cls, transcript: Transcript, rows: pl.DataFrame) -> "History":
        rows = _numbered_and_sorted(rows).with_columns(
            _offering=pl.struct("_term", "_course").rle_id(),
            _section=pl.struct("_term", "_course", "_section", "_teacher").rle_id(),
        )
        courses = rows.select("course", "_course").unique().join(transcript.courses, on="course", how="left")
        upper = pl.col("course").str.to_uppercase()
        department = pl.coalesce(
            pl.col("department").str.to_uppercase(), upper.str.extract("^([A-Z]+)"), upper.str.head(4)
        )
        departments = courses.sort("_course").select(department.rank("dense") - 1).to_series()
        scale, names = transcript.scale, ("student", "course", "term", "offering", "section", "teacher")
        return cls(
            rows=rows.drop(f"_{name}" for name in names),
            terms=tuple(rows["term"].unique(maintain_order=True)),
            pass_mark=(scale.pass_mark - scale.low) / scale.span,
            department_of_course=departments.to_numpy().astype(np.intp),
            mark=(rows["grade"].to_numpy() - scale.low) / scale.span,
            failed=rows["failed"].cast(pl.Float64).to_numpy(),
            **{name: rows[f"_{name}"].to_numpy().astype(np.intp) for name in names},
        )

    @cached_property
    def students(self) -> int:
        return int(self.student.max()) + 1

    @cached_property
    def courses(self) -> int:
        return len(self.department_of_course)

    @cached_property
    def offerings(self) -> int:
        return int(self.offering[-1]) + 1

    @cached_property
    def sections(self) -> int:
        return int(self.section[-1]) + 1

    @cached_property
    def edges(self) -> Codes:
        """The first row of each term, and the number of rows."""
        return np.searchsorted(self.term, np.arange(len(self.terms) + 1))

    def rows_of(self, term: int) -> slice:
        return slice(int(self.edges[term]), int(self.edges[term + 1]))

    @cached_property
    def clock(self) -> Floats:
        return np.array([clock(term) for term in self.terms], float)

    @cached_property
    def season(self) -> Codes:
        return np.array([number_of(term) for term in self.terms], np.intp)

    @cached_property
    def short(self) -> NDArray[np.bool_]:
        """Whether each term is a summer term or the like."""
        sizes = np.diff(self.edges)
        return (self.season > 2) & (sizes < SHORT_TERM_SHARE * np.maximum.accumulate(sizes))

    @cached_property
    def credits(self) -> Floats:
        return self.rows["credits"].to_numpy()

    @cached_property
    def missed(self) -> NDArray[np.bool_]:
        return self.rows["status"].eq_missing("absent").to_numpy()

    @cached_property
    def cleared_by(self) -> Floats:
        """From when a passed resit is known: it is sat once the next term has begun. Infinite without one."""
        times = {term: clock(term) + 1.25 for term in self.rows["cleared_in"].drop_nulls().unique()}
        known = self.rows["cleared_in"].replace_strict(times, default=np.inf, return_dtype=pl.Float64)
        return known.to_numpy()

    @cached_property
    def previous(self) -> Codes:
        """For each row, the same student's latest earlier result in the same course, or -1."""
        earlier = pl.when(pl.col("failed").is_not_nan()).then("row").shift().forward_fill()
        rows = pl.DataFrame({"pair": self.student * self.courses + self.course, "failed": self.failed})
        rows = rows.with_row_index("row").filter(pl.col("pair").is_duplicated())
        rows = rows.with_columns(previous=earlier.over("pair").cast(pl.Int64).fill_null(-1))
        previous = np.full(len(self.student), -1)
        previous[rows["row"].to_numpy()] = rows["previous"].to_numpy()
        return previous

    @cached_property
    def first_term(self) -> Codes:
        """Each student's first term."""
        first = np.full(self.students, len(self.terms))
        np.minimum.at(first, self.student, self.term)
        return first

    @cached_property
    def offering_course(self) -> Codes:
        return self.course[np.searchsorted(self.offering, np.arange(self.offerings))]

    @cached_property
    def offering_term(self) -> Codes:
        return self.term[np.searchsorted(self.offering, np.arange(self.offerings))]
