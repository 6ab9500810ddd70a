"""What was known when a term began. Every input of a forecast is computed from this and the term's roster."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gradecast.forecasting.averages import Codes, total
from gradecast.forecasting.history import History
from gradecast.nets.arrays import Floats


@dataclass(frozen=True)
class Rows:
    """Some of a history's rows. `ages` holds each term's age, in regular terms."""

    history: History
    index: Codes
    ages: Floats

    @cached_property
    def student(self) -> Codes:
        return self.history.student[self.index]

    @cached_property
    def course(self) -> Codes:
        return self.history.course[self.index]

    @cached_property
    def term(self) -> Codes:
        return self.history.term[self.index]

    @cached_property
    def offering(self) -> Codes:
        return self.history.offering[self.index]

    @cached_property
    def section(self) -> Codes:
        return self.history.section[self.index]

    def decay(self, rate: float) -> Floats:
        """Weights that fall by `rate` with each term of age."""
        return (rate**self.ages)[self.term]


@dataclass(frozen=True)
class Past:
    history: History
    term: int

    @cached_property
    def roster(self) -> Rows:
        rows = self.history.rows_of(self.term)
        return self._rows(np.arange(rows.start, rows.stop))

    @cached_property
    def marked(self) -> Rows:
        """The earlier rows with a mark."""
        return self._known(self.history.mark)

    @cached_property
    def decided(self) -> Rows:
        """The earlier rows that were passed or failed, with a mark or without."""
        return self._known(self.history.failed)

    @cached_property
    def marks(self) -> Floats:
        return self.history.mark[self.marked.index]

    @cached_property
    def fails(self) -> Floats:
        return self.history.failed[self.decided.index]

    @cached_property
    def mark_counts(self) -> Floats:
        """How many marks each student has."""
        return total(self.marked.student, None, self.history.students)

    @cached_property
    def last_term(self) -> Codes:
        """Each student's last term with a result, or -1."""
        last = np.full(self.history.students, -1)
        np.maximum.at(last, self.decided.student, self.decided.term)
        return last

    @cached_property
    def ages(self) -> Floats:
        """Each term's age, and 0 for this one and those after."""
        ages: Floats = np.maximum(self.history.clock[self.term] - self.history.clock, 0)
        return ages

    @cached_property
    def owed(self) -> Codes:
        """The rows of fails that no known resit or later pass has cleared."""
        history, rows = self.history, self.decided.index
        standing = np.zeros(len(history.student) + 1, bool)
        standing[rows] = (self.fails > 0) & (history.cleared_by[rows] > history.clock[self.term])
        standing[history.previous[rows]] = False
        return np.flatnonzero(standing[:-1])

    def _known(self, results: Floats) -> Rows:
        return self._rows(np.flatnonzero(~np.isnan(results[: self.history.edges[self.term]])))

    def _rows(self, index: Codes) -> Rows:
        return Rows(self.history, index, self.ages)
