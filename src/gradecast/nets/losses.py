"""What a network's outputs are judged by."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gradecast.nets.arrays import Floats, Rows

# Keeps the logarithm and the division finite, in float32 too.
LEAST_PROBABILITY = 1e-30


class Loss(Protocol):
    """A mean over rows. It holds its own targets; `outputs` are `(members, outputs, rows)` for `rows`."""

    def value(self, outputs: Floats, rows: Rows) -> Floats:
        """Each member's loss."""

    def gradient(self, outputs: Floats, rows: Rows) -> Floats:
        """The gradient of `value` with respect to the outputs."""


@dataclass(frozen=True)
class SquaredError:
    """The mean squared error against `(outputs, rows)` targets, or each member's own."""

    targets: Floats

    def value(self, outputs: Floats, rows: Rows) -> Floats:
        losses: Floats = ((outputs - self.targets[..., rows]) ** 2).mean(axis=(1, 2))
        return losses

    def gradient(self, outputs: Floats, rows: Rows) -> Floats:
        gradient: Floats = (outputs - self.targets[..., rows]) * (2 / outputs[0].size)
        return gradient


@dataclass(frozen=True)
class CrossEntropy:
    """The mean of -log(probability of the right class), against `(classes, rows)` flags, or each member's own."""

    targets: Floats

    def value(self, outputs: Floats, rows: Rows) -> Floats:
        logs = np.log(np.maximum(outputs, LEAST_PROBABILITY))
        losses: Floats = (logs * self.targets[..., rows]).sum(axis=(1, 2)) / -outputs.shape[2]
        return losses

    def gradient(self, outputs: Floats, rows: Rows) -> Floats:
        gradient: Floats = self.targets[..., rows] / -outputs.shape[2] / np.maximum(outputs, LEAST_PROBABILITY)
        return gradient
