"""The pooled nets' loss, over their three outputs: corrections to the mark and log-odds, and a log-spread."""

import numpy as np

from gradecast.forecasting.estimates import LOGISTIC_PER_SIGMA
from gradecast.nets.arrays import Floats, Rows
from gradecast.nets.transfers import logistic

# Fails are few, so their loss needs a heavier weight to get its share of the hidden units.
FAIL_WEIGHT, SPREAD_WEIGHT = 2.0, 0.3


class PooledLoss:
    """Squared error + cross-entropy + a Laplace likelihood of the latest absolute errors.

    A row with no mark has weight 0, and teaches only the chance of failing.
    """

    def __init__(self, members: int, corrections: Floats, weights: Floats, log_odds: Floats, failed: Floats) -> None:
        self.corrections = corrections.astype(np.float32)
        # All that a row needs lies together, so that a batch is one gather: the members' luck comes last.
        self._table = np.zeros((len(failed), 6 + members), np.float32)
        self._table[:, :5] = np.array([corrections, weights, log_odds, failed, SPREAD_WEIGHT * (weights > 0)]).T

    def update(self, luck: Floats, errors: Floats) -> None:
        """Set the `(members, rows)` luck to be taken out of the targets, and each row's absolute error."""
        self._table[:, 5], self._table[:, 6:] = errors, luck.T

    def value(self, outputs: Floats, rows: Rows) -> Floats:
        (_, weight, _, failed, spread_weight, error), missed, odds = self._parts(outputs, rows)
        spread = spread_weight * (outputs[:, 2] + error * np.exp(-outputs[:, 2]))
        losses: Floats = (weight * missed**2 + FAIL_WEIGHT * (np.logaddexp(0, odds) - failed * odds) + spread).mean(
            axis=1
        )
        return losses

    def gradient(self, outputs: Floats, rows: Rows) -> Floats:
        (_, weight, _, failed, spread_weight, error), missed, odds = self._parts(outputs, rows)
        gradient = np.empty_like(outputs)
        np.multiply(missed, 2 * weight, out=gradient[:, 0])
        np.multiply(logistic(odds) - failed, FAIL_WEIGHT, out=gradient[:, 1])
        np.multiply(1 - error * np.exp(-np.maximum(outputs[:, 2], -4)), spread_weight, out=gradient[:, 2])
        gradient *= 1 / outputs.shape[2]
        return gradient

    def _parts(self, outputs: Floats, rows: Rows) -> tuple[Floats, Floats, Floats]:
        table = np.ascontiguousarray(self._table[rows].T)
        correction, log_odds, luck = table[0], table[2], table[6:]
        return (
            table[:6],
            outputs[:, 0] + luck - correction,
            outputs[:, 1] + log_odds - LOGISTIC_PER_SIGMA * luck,
        )
