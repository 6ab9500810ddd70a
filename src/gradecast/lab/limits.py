"""The ends that a numeric target's values show, beyond which a forecast would be impossible."""

from gradecast.nets.arrays import Floats
from gradecast.nets.predictor import NO_LIMITS

USUAL_FULL_MARKS = (1, 5, 10, 20, 100, 150)


def possible_range(values: Floats) -> tuple[float, float]:
    """Not under zero if no value is, and not over usual full marks if several rows have exactly that and none more."""
    top = float(values.max())
    capped = top in USUAL_FULL_MARKS and (values == top).sum() > 1
    return 0.0 if values.min() >= 0 else NO_LIMITS[0], top if capped else NO_LIMITS[1]
