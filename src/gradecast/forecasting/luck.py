"""The part of an error that a whole term, offering or section shares, and that no input could foresee.

Left in the targets, it would teach the nets to recognise particular offerings.
"""

import numpy as np
from numpy.typing import NDArray

from gradecast.forecasting.averages import Codes, total
from gradecast.forecasting.history import History
from gradecast.nets.arrays import Floats

TERM_SHRINK, OFFERING_SHRINK, SECTION_SHRINK = 100, 20, 10


class Luck:
    def __init__(self, history: History, rows: Codes, marked: NDArray[np.bool_]) -> None:
        """`rows` are the history's training rows, in order; errors count only where they are `marked`."""
        self.marked = marked.astype(np.float32)
        self.starts = np.flatnonzero(np.diff(history.section[rows], prepend=-1))
        self.lengths = np.diff(self.starts, append=len(rows))
        self.counts = np.add.reduceat(self.marked, self.starts)
        first = rows[self.starts]
        self.levels = [
            (history.term[first], TERM_SHRINK),
            (history.offering[first], OFFERING_SHRINK),
            (np.arange(len(first)), SECTION_SHRINK),
        ]

    def of(self, errors: Floats) -> Floats:
        """For `(members, rows)` errors, the luck in each."""
        sums = np.add.reduceat(errors * self.marked, self.starts, axis=1)
        luck = np.zeros_like(sums)
        for groups, shrink in self.levels:
            counts = total(groups, self.counts, 0) + shrink
            for member in range(len(sums)):
                luck[member] += (total(groups, sums[member] - luck[member] * self.counts, 0) / counts)[groups]
        return np.repeat(luck, self.lengths, axis=1)
