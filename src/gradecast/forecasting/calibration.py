"""Ranges and probabilities, corrected by how the previous term's own forecast turned out."""

from dataclasses import dataclass

import numpy as np

from gradecast.forecasting.averages import average
from gradecast.forecasting.estimates import Estimates
from gradecast.nets.arrays import Floats
from gradecast.nets.transfers import logistic

# The 10% and 90% points of error ÷ mean absolute error lie between the Laplace's 1.609 and the normal's 1.606.
USUAL_REACH = 1.61
# How many rows the uncorrected forecast is worth.
PRIOR_ROWS = 30
# The same for the level of the chances, in fails.
SHIFT_PRIOR = 3
MOST_STEPS = 12
# One term shows the slopes only in part, since that term had luck of its own.
SLOPE_BELIEF = 0.7
# Nothing about a student is certain.
LEAST_PROBABILITY = 0.001


@dataclass(frozen=True)
class Predictions:
    """Shares of the scale, and the chance of failing."""

    mark: Floats
    low: Floats
    high: Floats
    probability: Floats


@dataclass(frozen=True)
class Calibration:
    below: float = -USUAL_REACH
    above: float = USUAL_REACH
    # How much steeper the log-odds should be, at the safe end and at the risky one.
    steeper: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def of(cls, estimates: Estimates, marks: Floats, failed: Floats) -> "Calibration":
        """From a past forecast and its results, which are NaN for rows that do not count."""
        ratios = ((marks - estimates.mark) / estimates.spread)[~np.isnan(marks)]
        points = np.quantile(ratios, [0.1, 0.9]) if len(ratios) else np.zeros(2)
        belief = len(ratios) / (len(ratios) + PRIOR_ROWS)
        below, above = belief * points + (1 - belief) * np.array([-USUAL_REACH, USUAL_REACH])
        log_odds, failed = estimates.log_odds[~np.isnan(failed)], failed[~np.isnan(failed)]
        parts = np.array([np.ones(len(failed)), *_ends(log_odds)])
        safe, risky = SLOPE_BELIEF * _corrections(log_odds, parts, failed, PRIOR_ROWS)[1:].clip(-0.5, 1)
        return cls(min(below, -0.3), max(above, 0.3), (safe, risky))

    def apply(self, estimates: Estimates) -> Predictions:
        """The slopes turn about the middle of the risk, so one term's overall luck is not carried forward."""
        raw, change = logistic(estimates.log_odds), self.steeper @ _ends(estimates.log_odds)
        probability = logistic(estimates.log_odds + change - average(change, raw * (1 - raw)))
        low, high = (np.clip(estimates.mark + reach * estimates.spread, 0, 1) for reach in (self.below, self.above))
        return Predictions(estimates.mark, low, high, np.clip(probability, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))


def odds_shift(log_odds: Floats, failed: Floats) -> float:
    """What must be added to the log-odds for them to expect as many fails as there were."""
    return float(_corrections(log_odds, np.ones((1, len(failed))), failed, SHIFT_PRIOR)[0])


def _ends(log_odds: Floats) -> Floats:
    """Two smooth parts that add up to the log-odds: one moves at the safe end, and the other at the risky end."""
    risky = np.logaddexp(0, log_odds)
    return np.array([log_odds - risky, risky])


def _corrections(log_odds: Floats, parts: Floats, failed: Floats, prior: float) -> Floats:
    """How much of each part to add to the log-odds: logistic regression, shrunk to none, by damped Newton steps."""
    fitted = np.zeros(len(parts))
    for _ in range(MOST_STEPS):
        chance = logistic(log_odds + fitted @ parts)
        curvature = (parts * (chance * (1 - chance))) @ parts.T + prior * np.eye(len(parts))
        step = np.linalg.solve(curvature, parts @ (chance - failed) + prior * fitted)
        fitted -= np.clip(step, -0.5, 0.5)
        if abs(step).max() < 1e-4:
            break
    return fitted
