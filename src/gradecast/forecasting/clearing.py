"""How many fails a resit clears. It clears near misses far more often than low marks and absences."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from gradecast.forecasting.averages import Codes, average, pooled_mean
from gradecast.forecasting.history import History
from gradecast.nets.arrays import Floats

# Fails are sorted by how far they fell short, in steps of this share of the scale. No mark counts as furthest.
STEP, STEPS = 0.1, 4
SHRINK = 10


@dataclass(frozen=True)
class Clearing:
    """The `share` of all fails that were cleared, and that of each step."""

    share: float
    by_step: Floats
    pass_mark: float

    @classmethod
    def before(cls, history: History, term: int) -> "Clearing":
        """From the terms whose resits were over when `term` began."""
        over = (history.failed == 1) & (history.clock[history.term] < history.clock[term] - 1)
        cleared = 1.0 * (history.cleared_by[over] <= history.clock[term])
        steps = _steps(history.mark[over], history.pass_mark)
        return cls(average(cleared), pooled_mean(steps, cleared, STEPS, SHRINK), history.pass_mark)

    def stays_after_mark(self, marks: Floats) -> Floats:
        """The chance that a fail with this mark, as a share of the scale, is still owed after its resit."""
        return 1 - self.by_step[_steps(marks, self.pass_mark)]

    def stays_after_forecast(self, chances: Floats) -> Floats:
        """From the chance of failing, that of still owing the course after its resit.

        A resit acts like a lower pass mark, lowered just enough to clear the usual share of these fails. So a
        student who is very likely to fail, and thus to fail badly, is seldom saved by one.
        """
        if not self.share:
            return chances
        edges, shifts = ndtri(chances), np.linspace(0, 4, 41)
        kept = [ndtr(edges - shift).sum() for shift in shifts]
        stays: Floats = ndtr(edges - np.interp((1 - self.share) * chances.sum(), kept[::-1], shifts[::-1]))
        return stays


def _steps(marks: Floats, pass_mark: float) -> Codes:
    return np.clip(np.nan_to_num((pass_mark - marks) / STEP - 1e-9, nan=STEPS), 0, STEPS - 1).astype(np.intp)
