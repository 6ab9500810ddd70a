"""Putting columns on the scale that a network works on. Every figure comes from the training rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from gradecast.nets.arrays import Floats, blocks

BLOCK_ROWS = 16_384


@dataclass(frozen=True)
class Scaling:
    """scaled = (value - offset) / unit, column by column. A constant column gets a unit of 1."""

    offset: Floats
    unit: Floats

    @classmethod
    def to_range(cls, values: Floats, low: float = -1.0, high: float = 1.0) -> "Scaling":
        """MATLAB's `mapminmax`."""
        least, most = values.min(axis=0).astype(float), values.max(axis=0).astype(float)
        unit = np.where(most > least, (most - least) / (high - low), 1.0)
        return cls((least + most) / 2 - unit * (low + high) / 2, unit)

    @classmethod
    def standard(cls, values: Floats) -> "Scaling":
        """Mean 0 and variance 1. A column of two values gets a step of 1, lest a rare flag become huge."""
        return cls(values.mean(axis=0, dtype=float), np.array([_spread(column) for column in values.T]))

    @classmethod
    def identity(cls, columns: int) -> "Scaling":
        return cls(np.zeros(columns), np.ones(columns))

    def apply(self, values: Floats, dtype: DTypeLike = np.float64) -> Floats:
        scaled = np.empty(values.shape, dtype)
        for block in blocks(len(values), BLOCK_ROWS):
            scaled[block] = (values[block] - self.offset) / self.unit
        return scaled

    def undo(self, scaled: Floats) -> Floats:
        return scaled * self.unit + self.offset


def _spread(column: Floats) -> float:
    least, most = column.min(), column.max()
    two_valued = ((column == least) | (column == most)).all()
    return float(most - least if two_valued else column.std(dtype=float)) or 1.0
