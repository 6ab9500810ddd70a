"""Scaled conjugate gradient (Møller, 1993): `trainscg`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gradecast.nets.arrays import Floats
from gradecast.nets.objective import Objective
from gradecast.nets.training import State

# Beyond this the steps are too short to change a weight.
MAX_DAMPING = 1e20


@dataclass(frozen=True)
class ScaledConjugateGradient:
    """`sigma` is the nudge that measures curvature; `damping` is the paper's first lambda."""

    sigma: float = 5e-5
    damping: float = 5e-7
    min_gradient: float = 1e-6

    def epochs(self, objective: Objective, weights: Floats, limit: int) -> Iterator[State]:
        # In float32 so small a nudge would measure only rounding.
        sigma = max(self.sigma, 4 * math.sqrt(np.finfo(weights.dtype).eps))
        loss, gradient = objective.value_and_gradient(weights)
        direction, damping, successes = -gradient, self.damping, 0
        curvature: float | None = None
        while damping < MAX_DAMPING:
            yield State.at(weights, loss, gradient)
            slope, length = -_dot(direction, gradient), _dot(direction, direction)
            if not slope or not length:
                return
            if curvature is None:
                nudge = sigma / math.sqrt(length)
                nudged = objective.value_and_gradient(weights + nudge * direction)[1]
                curvature = _dot(direction, nudged - gradient) / nudge
            if curvature + damping * length <= 0:
                damping = -2 * curvature / length
            delta = curvature + damping * length
            tried = weights + slope / delta * direction
            new_loss, new_gradient = objective.value_and_gradient(tried)
            # The fall in the loss, as a share of what the quadratic model promised.
            quality = 2 * delta * (loss - new_loss) / slope**2 if math.isfinite(new_loss) else -1.0
            if quality >= 0:
                successes += 1
                restart = successes % weights.size == 0
                beta = 0.0 if restart else _dot(new_gradient, new_gradient - gradient) / slope
                direction = beta * direction - new_gradient
                weights, loss, gradient, curvature = tried, new_loss, new_gradient, None
            if quality >= 0.75:
                damping = max(damping / 4, 1 / MAX_DAMPING)
            elif quality < 0.25:
                damping += delta * (1 - quality) / length


def _dot(left: Floats, right: Floats) -> float:
    return float(np.vdot(left, right))
