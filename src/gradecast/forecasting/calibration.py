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
# One term shows the slope only in part, since that term had luck of its own.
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
    slope: float = 1.0

    @classmethod
    def of(cls, estimates: Estimates, marks: Floats, failed: Floats) -> "Calibration":
        """From a past forecast and its results, which are NaN for rows that do not count."""
        ratios = ((marks - estimates.mark) / estimates.spread)[~np.isnan(marks)]
        points = np.quantile(ratios, [0.1, 0.9]) if len(ratios) else np.zeros(2)
        belief = len(ratios) / (len(ratios) + PRIOR_ROWS)
        below, above = belief * points + (1 - belief) * np.array([-USUAL_REACH, USUAL_REACH])
        decided = ~np.isnan(failed)
        slope = 1 + SLOPE_BELIEF * (_logistic_slope(estimates.log_odds[decided], failed[decided]) - 1)
        return cls(min(below, -0.3), max(above, 0.3), slope)

    def apply(self, estimates: Estimates) -> Predictions:
        """The slope turns about the middle of the risk, so one term's overall luck is not carried forward."""
        raw = logistic(estimates.log_odds)
        pivot = average(estimates.log_odds, raw * (1 - raw))
        probability = logistic(pivot + self.slope * (estimates.log_odds - pivot))
        low, high = (np.clip(estimates.mark + reach * estimates.spread, 0, 1) for reach in (self.below, self.above))
        return Predictions(estimates.mark, low, high, np.clip(probability, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))


def _logistic_slope(log_odds: Floats, failed: Floats) -> float:
    """Logistic regression by damped Newton steps, with a prior at intercept 0 and slope 1."""
    design, prior = np.array([np.ones(len(failed)), log_odds]), np.array([0.0, 1.0])
    fitted = prior.copy()
    for _ in range(12):
        chance = logistic(fitted @ design)
        curvature = (design * (chance * (1 - chance))) @ design.T + PRIOR_ROWS * np.eye(2)
        step = np.linalg.solve(curvature, design @ (chance - failed) + PRIOR_ROWS * (fitted - prior))
        fitted -= np.clip(step, -0.5, 0.5)
    return float(np.clip(fitted[1], 0.5, 2))
