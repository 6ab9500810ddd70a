"""The 80% range round a prediction, from the errors on held-out rows with similar predictions."""

import math
from dataclasses import dataclass

import numpy as np

from gradecast.nets.arrays import Floats

TAIL = 0.1
# Weak students' marks are harder to foresee, so the range varies by band of the prediction.
MAX_BANDS, BAND_ROWS = 5, 60
# Fewer errors than these have no 10% and 90% points of their own.
MIN_ROWS = 20


@dataclass(frozen=True)
class Ranges:
    """At each prediction in `at`, what to add for the low end and for the high end; a line in between."""

    at: tuple[float, ...]
    below: tuple[float, ...]
    above: tuple[float, ...]

    @classmethod
    def learn(cls, predicted: Floats, actual: Floats) -> "Ranges":
        errors = actual - predicted
        if len(errors) < MIN_ROWS:
            from scipy.special import stdtrit

            half = float(stdtrit(len(errors), 1 - TAIL)) * math.sqrt((errors**2).mean())
            return cls((0.0,), (-half,), (half,))
        count = min(max(len(errors) // BAND_ROWS, 1), MAX_BANDS)
        bands = np.array_split(np.argsort(predicted, kind="stable"), count)
        # At rank p (n + 1), a new error falls under the quantile with probability p.
        ends = np.array([np.quantile(errors[band], [TAIL, 1 - TAIL], method="weibull") for band in bands])
        at = tuple(float(np.median(predicted[band])) for band in bands)
        return cls(at, tuple(np.minimum(ends[:, 0], 0).tolist()), tuple(np.maximum(ends[:, 1], 0).tolist()))

    def around(self, predicted: Floats) -> tuple[Floats, Floats]:
        below, above = (np.interp(predicted, self.at, ends) for ends in (self.below, self.above))
        return predicted + below, predicted + above
