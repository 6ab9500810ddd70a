"""Least squares on any number of rows."""

from collections.abc import Iterable

import numpy as np

from gradecast.nets.arrays import Floats

# Directions weaker than this, relative to the strongest, are collinearity and not signal.
RANK_TOLERANCE = 1e-10


def least_squares(blocks: Iterable[tuple[Floats, Floats]]) -> Floats:
    """The `(1 + columns, outputs)` weights, bias first, for blocks of `(rows, columns)` and their targets.

    A running QR factorisation keeps the precision that normal equations would lose.
    """
    triangle: list[Floats] = []
    for columns, targets in blocks:
        stacked = np.vstack([*triangle, np.hstack([with_ones(columns), targets])])
        triangle, outputs = [np.asarray(np.linalg.qr(stacked, "r"))], targets.shape[1]
    return np.linalg.lstsq(triangle[0][:, :-outputs], triangle[0][:, -outputs:], RANK_TOLERANCE)[0]


def with_ones(columns: Floats) -> Floats:
    return np.hstack([np.ones((len(columns), 1)), columns])
