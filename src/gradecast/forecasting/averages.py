"""Means by group, shrunk towards zero."""

import numpy as np
from numpy.typing import NDArray

from gradecast.nets.arrays import Floats

Codes = NDArray[np.intp]


def total(groups: Codes, values: Floats | NDArray[np.bool_] | None, size: int) -> Floats:
    """Each group's sum, or with no values its count."""
    return np.bincount(groups, values, size).astype(float, copy=False)


def mean(
    groups: Codes,
    values: Floats | NDArray[np.bool_],
    size: int,
    shrink: float = 0,
    weights: Floats | None = None,
) -> Floats:
    """Each group's weighted mean, as if it also held `shrink` zeros. An empty group's is zero."""
    weighted = values if weights is None else values * weights
    return total(groups, weighted, size) / (total(groups, weights, size) + max(shrink, 1e-9))


def pooled_mean(groups: Codes, values: Floats, size: int, shrink: float, weights: Floats | None = None) -> Floats:
    """Each group's mean, shrunk towards the mean of all."""
    overall = average(values)
    return overall + mean(groups, values - overall, size, shrink, weights)


def average(values: Floats, weights: Floats | None = None, default: float = 0) -> float:
    weight = len(values) if weights is None else weights.sum()
    return float((values if weights is None else values * weights).sum() / weight) if weight else default
