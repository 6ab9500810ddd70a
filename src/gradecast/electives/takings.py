"""Who first took which course when, as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from gradecast.nets.arrays import Floats, Positions
from gradecast.records.terms import clock
from gradecast.records.transcript import Transcript

Flags = NDArray[np.bool_]
KEY = ["student", "course"]
TAKEN = ~pl.col("status").is_in(["void", "exempt", "withdrawn"])
# A code's subject is its leading letters or, if it has none, all but its last three characters.
SUBJECT, SERIAL = r"^\p{L}+", 3


@dataclass(frozen=True)
class Takings:
    """Students and courses are numbered by their rows in `students` and `courses`.

    `first` holds, for each student and course, the place in `terms` of their first enrolment, counted from 1.
    `entry` is the clock at which each student began, and NaN for one with neither a cohort nor an enrolment.
    """

    students: pl.Series
    courses: pl.Series
    terms: tuple[str, ...]
    first: csr_array
    programme: Positions
    entry: Floats

    @classmethod
    def of(cls, transcript: Transcript) -> "Takings":
        students, courses = transcript.students["student"], transcript.courses["course"]
        rows = transcript.marks.select(*KEY, "term", "status").filter(TAKEN)
        terms = rows["term"].unique().sort()
        student, course = numbered(rows["student"], students), numbered(rows["course"], courses)
        term = numbered(rows["term"], terms)
        order = np.sort((student * len(courses) + course) * len(terms) + term)
        pair, term = np.divmod(order, max(len(terms), 1))
        earliest = np.diff(pair, prepend=-1) > 0
        student, course = np.divmod(pair[earliest], len(courses))
        first = csr_array((term[earliest].astype(np.int16) + 1, (student, course)), shape=(len(students), len(courses)))
        began = np.full(len(students), np.nan)
        np.fmin.at(began, student, np.array([clock(name) for name in terms])[term[earliest]])
        cohort = 2.0 * entry_year(transcript.students["cohort"]).to_numpy()
        programme = transcript.students["programme"].rank("dense").fill_null(0).to_numpy().astype(np.intp)
        return cls(students, courses, tuple(terms), first, programme, np.where(np.isnan(cohort), began, cohort))

    @cached_property
    def clocks(self) -> Floats:
        return np.array([clock(term) for term in self.terms])

    @cached_property
    def subject(self) -> Positions:
        letters = self.courses.str.to_uppercase().str.extract(SUBJECT, 0)
        return letters.fill_null(self.courses.str.head(-SERIAL)).rank("dense").to_numpy().astype(np.intp) - 1

    @cached_property
    def sizes(self) -> Floats:
        """`(terms, courses)`: how many took each course for the first time."""
        cells = (self.first.data.astype(np.intp) - 1) * len(self.courses) + self.first.indices
        counts = np.bincount(cells, minlength=len(self.terms) * len(self.courses))
        return counts.reshape(len(self.terms), len(self.courses)).astype(np.float32)

    def cells(self, rows: pl.DataFrame, column: str) -> csr_array:
        """`(students, courses)`, holding a column of `student course` rows."""
        places = numbered(rows["student"], self.students), numbered(rows["course"], self.courses)
        return csr_array((rows[column].to_numpy(), places), shape=self.first.shape)

    def count_before(self, term: str) -> int:
        return sum(earlier < term for earlier in self.terms)

    def between(self, start: int, stop: int) -> csr_array:
        """A 1 for each first enrolment in `terms[start:stop]`."""
        within = (self.first.data > start) & (self.first.data <= stop)
        flags = csr_array(
            (within.astype(np.float32), self.first.indices, self.first.indptr), self.first.shape, copy=True
        )
        flags.eliminate_zeros()
        return flags

    def stage(self, students: Positions, time: float) -> Floats:
        """The regular terms since each student's entry."""
        return np.asarray(np.nan_to_num(time - self.entry[students]).clip(0))


def numbered(values: pl.Series, known: pl.Series) -> Positions:
    """Each value's place in `known`, which has them all."""
    return values.cast(pl.Enum(known)).to_physical().to_numpy().astype(np.intp)


def entry_year(cohorts: pl.Series) -> pl.Series:
    return cohorts.str.extract(r"^((?:19|20)\d\d)$").cast(pl.Float64)
