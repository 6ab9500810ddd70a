"""What a numeric target's values say about the scale it is marked on."""

import numpy as np

from gradecast.nets.arrays import Floats
from gradecast.nets.predictor import NO_LIMITS

USUAL_FULL_MARKS = (1, 5, 10, 20, 100, 150)


def guess_full_marks(values: Floats) -> float:
    """The smallest usual scale that holds every value."""
    largest = float(np.abs(values).max())
    return float(next((full for full in USUAL_FULL_MARKS if largest <= full), largest))


def possible_range(values: Floats) -> tuple[float, float]:
    """Not under zero if no value is, and not over full marks if several rows have exactly that."""
    full = guess_full_marks(values)
    capped = full in USUAL_FULL_MARKS and (values == full).sum() > 1
    return 0.0 if values.min() >= 0 else NO_LIMITS[0], full if capped else NO_LIMITS[1]
