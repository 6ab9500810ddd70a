"""The array types that the networks pass around, and ways to pick their rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Float32 for speed or float64 for checks: a network computes in the type of its weights.
Floats = NDArray[np.floating[Any]]
Positions = NDArray[np.intp]
# Which rows of a table: their positions, or a slice.
Rows = Positions | slice

ALL_ROWS = slice(None)


def blocks(rows: int, size: int) -> list[slice]:
    """Consecutive runs of at most `size` rows."""
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def at_most(count: int, rows: int, rng: np.random.Generator) -> Rows:
    """All the rows, or a random `count` of them where there are more."""
    return ALL_ROWS if rows <= count else np.sort(rng.choice(rows, count, replace=False))
