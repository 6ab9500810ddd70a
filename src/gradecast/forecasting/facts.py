"""Plain facts about each row of a roster, which a person can check against the transcript.

Each function gives, for one group of inputs, the facts that could explain its pull, the most telling first.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gradecast.forecasting.averages import Codes, average, mean, total
from gradecast.forecasting.inputs.subjects import Subjects
from gradecast.forecasting.past import Past
from gradecast.nets.arrays import Floats

# Two averages are set against each other only if they differ by this share of the scale.
NOTABLE = 0.025
# A course's past is quoted only if it rests on this many students.
FEWEST_STUDENTS = 10

Truth = NDArray[np.bool_]


@dataclass(frozen=True)
class Fact:
    """Where it `holds`, with its figures. `mark` and `usual` are shares of the scale; `row` is a history's row."""

    code: str
    holds: Truth
    mark: Floats | None = None
    usual: Floats | None = None
    count: Floats | None = None
    total: Floats | None = None
    row: Codes | None = None


@dataclass(frozen=True)
class Facts:
    """Each method takes the `pull` of its group on each row: -1, 0 or 1."""

    past: Past
    subjects: Subjects

    @cached_property
    def _class_means(self) -> Floats:
        return mean(self.past.marked.offering, self.past.marks, self.past.history.offerings)

    def _of_student(self, values: Floats, among: Truth | None = None) -> tuple[Floats, Floats]:
        """For each roster row, the mean of its student's values, one per mark, and their number."""
        past, weights = self.past, None if among is None else 1.0 * among
        size, student = past.history.students, past.marked.student
        means, counts = mean(student, values, size, 0, weights), total(student, weights, size)
        return means[past.roster.student], counts[past.roster.student]

    def record(self, pull: Floats) -> list[Fact]:
        own, _ = self._of_student(self.past.marks)
        classmates, _ = self._of_student(self._class_means[self.past.marked.offering])
        return [Fact("record", pull * (own - classmates) >= NOTABLE, own, classmates)]

    def trend(self, pull: Floats) -> list[Fact]:
        past, rows = self.past, self.past.marked
        latest = rows.term == past.last_term[rows.student]
        (now, count), (before, earlier) = (self._of_student(past.marks, among) for among in (latest, ~latest))
        # The change must be the student's own, and not only that of an easier or harder term.
        gaps = past.marks - self._class_means[rows.offering]
        against_class = self._of_student(gaps, latest)[0] - self._of_student(gaps, ~latest)[0]
        clear = (count >= 2) & (earlier >= 3) & (pull * (now - before) >= NOTABLE) & (pull * against_class > 0)
        return [Fact("fell", clear & (pull < 0), now, before), Fact("rose", clear & (pull > 0), now, before)]

    def fails(self, pull: Floats) -> list[Fact]:
        past, rows, facts = self.past, self.past.decided, []
        latest = 1.0 * (rows.term == past.last_term[rows.student])
        for code, among in (("failed_lately", latest), ("failed_so_far", np.ones(len(latest)))):
            failed, taken = (
                total(rows.student, v, past.history.students)[past.roster.student] for v in (past.fails * among, among)
            )
            facts.append(Fact(code, (pull < 0) & (failed > 0) & (taken > 2), count=failed, total=taken))
        return facts

    def subject(self, pull: Floats) -> list[Fact]:
        history, row = self.past.history, self.subjects.witnesses(pull)
        mark, usual = history.mark[row], self._class_means[history.offering[row]]
        return [Fact("related", (row >= 0) & (pull * (mark - usual) >= NOTABLE), mark, usual, row=row)]

    def retake(self, pull: Floats) -> list[Fact]:
        history = self.past.history
        row = history.previous[self.past.roster.index]
        marked, failed = ~np.isnan(history.mark[row]), history.failed[row] > 0
        # Retakers often do better than their record suggests, but an old fail does not read as good news.
        fits = (row >= 0) & (pull == np.where(failed, -1, 1))
        return [Fact("retake", fits & marked, history.mark[row]), Fact("retake_unmarked", fits & failed)]

    def course(self, pull: Floats) -> list[Fact]:
        past, rows, size, course = (
            self.past,
            self.past.marked,
            self.past.history.courses,
            self.past.roster.course,
        )
        last = np.zeros(size, np.intp)
        np.maximum.at(last, rows.course, rows.term)
        latest = rows.term == last[rows.course]
        (now, now_size), (before, before_size), (ever, ever_size) = (
            (
                mean(rows.course, past.marks, size, 0, 1.0 * among)[course],
                total(rows.course, among, size)[course],
            )
            for among in (latest, ~latest, np.ones(len(latest), bool))
        )
        overall = np.full(len(course), average(past.marks))
        failed, taken = (total(past.decided.course, values, size)[course] for values in (past.fails, None))
        turned = (np.minimum(now_size, before_size) >= FEWEST_STUDENTS) & (pull * (now - before) >= 2 * NOTABLE)
        often_failed = (taken >= FEWEST_STUDENTS) & (failed > 1.25 * average(past.fails) * taken)
        return [
            Fact("course_turned", turned & (pull * (now - overall) > 0), now, before),
            Fact("course_failed", often_failed & (pull < 0), count=failed, total=taken),
            Fact(
                "course_level",
                (ever_size >= FEWEST_STUDENTS) & (pull * (ever - overall) >= NOTABLE),
                ever,
                overall,
            ),
        ]
