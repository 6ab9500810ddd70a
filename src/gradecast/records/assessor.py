"""Applying a regulation to a transcript as it stood at the end of a term."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradecast.messages import InputError, Message
from gradecast.nets.arrays import Floats
from gradecast.records.course_records import course_records
from gradecast.records.measures import Outcomes, Tally, terms_studied
from gradecast.records.regulations import Rulebook
from gradecast.records.settings import Settings
from gradecast.records.terms import number_of, year_of
from gradecast.records.transcript import HAS_RESULT, Transcript


@dataclass(frozen=True)
class Assessor:
    """Its arrays have a row for each of `transcript.students`."""

    transcript: Transcript
    settings: Settings

    @cached_property
    def rulebook(self) -> Rulebook:
        return Rulebook.of(self.settings)

    def obstacles(self) -> list[Message]:
        """What the regulation needs and the files or settings lack."""
        marks, measures, found = self.transcript.marks, self.rulebook.measures, []
        marks = marks.select("course", "credits", "course_type", "status").filter(HAS_RESULT)
        uncredited = marks.filter(pl.col("credits").is_null())["course"].unique().sort()
        if len(uncredited) and {measure.name for measure in measures} - {"courses_owed", "earlier_warnings"}:
            found.append(Message("standing.no_credits", count=len(uncredited), courses=list(uncredited[:5])))
        if any(measure.required for measure in measures) and not marks["course_type"].count():
            found.append(Message("standing.no_course_types"))
        if self.rulebook.uses("shortfall") and "default" not in self.settings.plan:
            programmes = set(self.transcript.students["programme"].fill_null("default"))
            if unplanned := sorted(programmes - set(self.settings.plan)):
                found.append(Message("standing.no_plan", programmes=unplanned[:5]))
        return found

    def check(self) -> None:
        if obstacles := self.obstacles():
            raise InputError(*obstacles)

    def records(self, marks: pl.DataFrame, students: pl.Series | None = None) -> pl.DataFrame:
        return course_records(marks, self.transcript.scale, self.settings, students)

    def numbers(self, students: pl.Series) -> NDArray[np.intp]:
        """Each student's row."""
        known = self.transcript.students["student"]
        return students.replace_strict(known, np.arange(len(known)), return_dtype=pl.Int64).to_numpy()

    def tally(self, records: pl.DataFrame, term: str, warnings: Floats | None = None) -> Tally:
        outcomes = Outcomes.of(records, self.numbers(records["student"]))
        return Tally.of(outcomes, term, self.planned(term), self.warnings(term) if warnings is None else warnings)

    def planned(self, term: str) -> Floats:
        """The credits that each student's plan expects by the end of `term`."""
        if not self.rulebook.uses("shortfall"):
            return np.zeros(self.transcript.students.height)
        # A student who was held back follows the plan of their present cohort.
        entry = pl.coalesce(pl.col("cohort").str.extract(r"^((?:19|20)\d\d)级?$") + "-1", "first", pl.lit(term))
        firsts = self.transcript.marks.group_by("student").agg(first=pl.col("term").min())
        students = self.transcript.students.join(firsts, on="student", how="left", maintain_order="left")
        planned = []
        for programme, first in students.select("programme", entry).iter_rows():
            plan = (0.0, *self.settings.plan.get(programme, self.settings.plan.get("default", ())))
            planned.append(plan[max(0, min(terms_studied(first, term), len(plan) - 1))])
        return np.array(planned, float)

    def warnings(self, term: str, marks: pl.DataFrame | None = None) -> Floats:
        """In how many rounds before that of `term` the regulation warned each student, by replaying them."""
        marks = self.transcript.marks if marks is None else marks
        count = np.zeros(self.transcript.students.height)
        if self.rulebook.uses("earlier_warnings"):
            last_terms = {self._round(earlier): earlier for earlier in self.transcript.terms}
            for end in (end for round_, end in last_terms.items() if round_ < self._round(term)):
                records = self.records(marks.filter(pl.col("term") <= end))
                count = count + (self.rulebook.severity(self.tally(records, end, count).value)[:, 0] > 0)
        return count

    def _round(self, term: str) -> tuple[int, int]:
        return year_of(term), 0 if self.rulebook.yearly else min(number_of(term), 2)
