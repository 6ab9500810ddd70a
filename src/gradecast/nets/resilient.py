"""Resilient back-propagation (Riedmiller and Braun, 1993) without backtracking: `trainrp`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gradecast.nets.arrays import Floats
from gradecast.nets.objective import Objective
from gradecast.nets.training import State


@dataclass(frozen=True)
class Resilient:
    """Each weight has a step size, which grows while its gradient keeps its sign and shrinks on a flip."""

    first_step: float = 0.07
    step_up: float = 1.2
    step_down: float = 0.5
    max_step: float = 50.0
    min_gradient: float = 1e-5

    def epochs(self, objective: Objective, weights: Floats, limit: int) -> Iterator[State]:
        sizes, last_signs = np.full_like(weights, self.first_step), np.zeros_like(weights)
        while True:
            loss, gradient = objective.value_and_gradient(weights)
            yield State.at(weights, loss, gradient)
            signs = np.sign(gradient)
            agreement = signs * last_signs
            sizes[agreement > 0] *= self.step_up
            sizes[agreement < 0] *= self.step_down
            np.minimum(sizes, self.max_step, out=sizes)
            weights, last_signs = weights - signs * sizes, signs
