"""What every forecasting method gives."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gradecast.forecasting.inputs import Inputs
from gradecast.nets.arrays import Floats

# The slope of the logistic curve that best matches the normal distribution's.
LOGISTIC_PER_SIGMA = 1.7


@dataclass(frozen=True)
class Estimates:
    """For each row: the mark as a share of the scale, the log-odds of failing, and the likely absolute error."""

    mark: Floats
    log_odds: Floats
    spread: Floats


class Model(Protocol):
    """A method fitted to the terms before one term. `name` is the method that it really uses."""

    @property
    def name(self) -> str: ...

    def estimate(self, inputs: Inputs) -> Estimates:
        """For that term's roster."""


def starting_log_odds(inputs: Inputs, mark: Floats, pass_mark: float, sigma: float) -> Floats:
    """From the mark's distance to the pass mark; in a course without marks, from its fail rate."""
    rate = np.clip(inputs["course_fails"], 0.005, 0.995)
    from_rate = np.log(rate / (1 - rate)) - LOGISTIC_PER_SIGMA * inputs["ability"] / sigma
    return np.where(inputs["pass_or_fail"] > 0, from_rate, LOGISTIC_PER_SIGMA * (pass_mark - mark) / sigma)
