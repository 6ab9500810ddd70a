"""Inputs from the student's marks in related courses: those of the department, and those that move with it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from gradecast.forecasting.averages import Codes, average, mean, total
from gradecast.forecasting.effects import Effects
from gradecast.forecasting.past import Past
from gradecast.nets.arrays import Floats

# Students in common at which a correlation between two courses is half believed.
ASSOCIATION_SHRINK = 40
DEPARTMENT_SHRINK = 12
# Rows of the roster handled at a time, which bounds the memory taken.
BLOCK_ROWS = 4096
# A course is called related, in a reason, if it shares the department or has at least this association.
CLEAR_ASSOCIATION = 0.08


@dataclass(frozen=True)
class Pairs:
    """Each of some roster rows (`row`, counted from the block's start) with each of its student's marks."""

    block: slice
    row: Codes
    mark: Codes
    association: Floats
    same_department: NDArray[np.bool_]


class Subjects:
    def __init__(self, past: Past, effects: Effects) -> None:
        self.past, rows = past, past.marked
        # Each student's marks lie together in these arrays.
        self.order = np.argsort(rows.student, kind="stable")
        self.course, self.noise = rows.course[self.order], effects.noise[self.order]
        self.recency = rows.decay(0.95)[self.order]
        spreads = np.sqrt(mean(self.course, self.noise**2, past.history.courses) + 1e-4)
        self.scaled = (self.noise / spreads[self.course]).astype(np.float32)
        self.counts = past.mark_counts.astype(np.intp)
        self.starts = np.concatenate([[0], np.cumsum(self.counts)])

    def inputs(self) -> dict[str, Floats]:
        department, in_department, related = np.zeros((3, len(self.past.roster.index)))
        for pairs in self._pairs():
            size, near = pairs.block.stop - pairs.block.start, pairs.same_department
            row, mark = pairs.row[near], pairs.mark[near]
            department[pairs.block] = mean(row, self.noise[mark], size, DEPARTMENT_SHRINK, self.recency[mark])
            in_department[pairs.block] = total(row, None, size)
            pull = total(pairs.row, pairs.association * self.scaled[pairs.mark], size)
            related[pairs.block] = pull / (1 + total(pairs.row, abs(pairs.association), size))
        return {"department": department, "in_department": np.log1p(in_department), "related": related}

    def witnesses(self, direction: Floats) -> Codes:
        """For each roster row, the history's row of the related mark that pulls hardest in its `direction`.

        -1 where no clearly related mark pulls that way.
        """
        found, courses = np.full(len(direction), -1), self.past.roster.course
        for pairs in self._pairs():
            row, association = pairs.row + pairs.block.start, pairs.association
            closeness = np.where(association >= CLEAR_ASSOCIATION, association, 0)
            closeness += CLEAR_ASSOCIATION * (pairs.same_department & (association >= 0))
            closeness *= self.course[pairs.mark] != courses[row]
            pull = closeness * self.scaled[pairs.mark] * direction[row]
            strongest = np.zeros(len(direction))
            np.maximum.at(strongest, row, pull)
            best = (pull > 0) & (pull == strongest[row])
            found[row[best]] = self.past.marked.index[self.order[pairs.mark[best]]]
        return found

    def _pairs(self) -> Iterator[Pairs]:
        history, roster = self.past.history, self.past.roster
        shape = (history.students, history.courses)
        marks = csr_array((self.scaled, self.course, self.starts), shape, copy=True)
        taken = csr_array((np.ones_like(self.scaled), self.course, self.starts), shape, copy=True)
        marks_by_course, taken_by_course = marks.T.tocsr(), taken.T.tocsr()
        # Taking out the student's own mean leaves their marks slightly opposed; this is by how much.
        sums = marks.sum(axis=1)
        usual = average(sums**2 - marks.power(2).sum(axis=1)) / max(average(self.counts * (self.counts - 1.0)), 1)
        department = history.department_of_course
        for start in range(0, len(roster.index), BLOCK_ROWS):
            block = slice(start, min(start + BLOCK_ROWS, len(roster.index)))
            targets, target = np.unique(roster.course[block], return_inverse=True)
            common = (taken_by_course[targets] @ taken).toarray()
            products = (marks_by_course[targets] @ marks).toarray()
            association = (products - np.float32(usual) * common) / (common + ASSOCIATION_SHRINK)
            association[np.arange(len(targets)), targets] = 0
            students = roster.student[block]
            counts = self.counts[students]
            row = np.repeat(np.arange(len(students)), counts)
            mark = np.arange(len(row)) + np.repeat(self.starts[students] - (np.cumsum(counts) - counts), counts)
            cell = np.repeat(target * history.courses, counts) + self.course[mark]
            same_department = department[targets, None] == department
            yield Pairs(block, row, mark, association.take(cell), same_department.take(cell))
