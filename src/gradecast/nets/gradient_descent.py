"""Full-batch gradient descent: `traingd`, `traingdm`, `traingda` and `traingdx`."""

from collections.abc import Iterator
from dataclasses import dataclass

from gradecast.nets.arrays import Floats
from gradecast.nets.objective import Objective
from gradecast.nets.training import State


@dataclass(frozen=True)
class GradientDescent:
    """d = momentum d_prev - (1 - momentum) rate g, and the first step is plain.

    With `adaptive`, a step that multiplies the loss by more than `max_rise` is dropped along with the
    momentum, and the rate falls; a step that lowers the loss raises the rate.
    """

    rate: float = 0.01
    momentum: float = 0.0
    adaptive: bool = False
    max_rise: float = 1.04
    rate_down: float = 0.7
    rate_up: float = 1.05
    min_gradient: float = 1e-5

    def epochs(self, objective: Objective, weights: Floats, limit: int) -> Iterator[State]:
        rate = self.rate
        loss, gradient = objective.value_and_gradient(weights)
        step: Floats | None = None
        while True:
            yield State.at(weights, loss, gradient)
            plain = -rate * gradient
            step = plain if step is None else self.momentum * step + (1 - self.momentum) * plain
            tried = weights + step
            new_loss, new_gradient = objective.value_and_gradient(tried)
            if self.adaptive and not new_loss <= loss * self.max_rise:
                rate, step = rate * self.rate_down, None
                continue
            if self.adaptive and new_loss < loss:
                rate *= self.rate_up
            weights, loss, gradient = tried, new_loss, new_gradient
