"""Trainers that step after every few rows. Both train the members of an ensemble side by side."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from gradecast.nets.arrays import Floats, Positions
from gradecast.nets.objective import Objective
from gradecast.nets.training import State

MEAN_MEMORY, SQUARE_MEMORY, EPSILON = 0.9, 0.999, 1e-8


@dataclass(frozen=True)
class Adam:
    """Adam (Kingma and Ba, 2015) with decoupled weight decay (Loshchilov and Hutter, 2019).

    `decay` shrinks weights but not biases. With `cool`, the rate falls in a line to zero at the end.
    """

    rate: float = 0.001
    batch_size: int = 256
    decay: float = 0.0
    cool: bool = False
    seed: int = 0
    min_gradient: ClassVar[float] = 0.0

    def epochs(self, objective: Objective, weights: Floats, limit: int) -> Iterator[State]:
        yield State(weights)
        weights = weights.copy()
        decay = np.full_like(weights[:1], self.decay)
        for _, bias in objective.network.layers(decay):
            bias[:] = 0
        # The moments are kept as plain decaying sums; their constant factors go into the step's size.
        total, squares = np.zeros_like(weights), np.zeros_like(weights)
        step = 0
        for batches in _shuffled(len(objective.inputs), self.batch_size, limit, self.seed):
            for batch in batches:
                rate = self.rate * (1 - step / (limit * len(batches))) if self.cool else self.rate
                step += 1
                work = objective.gradient(weights, batch)
                total *= MEAN_MEMORY
                total += work
                work *= work
                squares *= SQUARE_MEMORY
                squares += work
                root = math.sqrt((1 - SQUARE_MEMORY**step) / (1 - SQUARE_MEMORY))
                np.sqrt(squares, out=work)
                work += EPSILON * root
                np.divide(total, work, out=work)
                work *= rate * root * (1 - MEAN_MEMORY) / (1 - MEAN_MEMORY**step)
                if self.decay:
                    weights *= 1 - rate * decay
                weights -= work
            # A dead unit's sum fades into subnormal numbers, on which processors are very slow.
            total[np.abs(total) < 1e-20] = 0
            yield State(weights.copy())


@dataclass(frozen=True)
class StochasticDescent:
    """Mini-batch gradient descent with classical momentum: d = momentum d_prev - rate g."""

    rate: float = 0.01
    momentum: float = 0.9
    batch_size: int = 32
    seed: int = 0
    min_gradient: ClassVar[float] = 0.0

    def epochs(self, objective: Objective, weights: Floats, limit: int) -> Iterator[State]:
        yield State(weights)
        step = np.zeros_like(weights)
        for batches in _shuffled(len(objective.inputs), self.batch_size, limit, self.seed):
            for batch in batches:
                step *= self.momentum
                step -= self.rate * objective.gradient(weights, batch)
                weights = weights + step
            yield State(weights)


def _shuffled(rows: int, batch_size: int, epochs: int, seed: int) -> Iterator[list[Positions]]:
    """Each epoch's batches, as equal in size as they can be."""
    rng = np.random.default_rng(seed)
    cuts = np.cumsum([0, *map(len, np.array_split(np.arange(rows), math.ceil(rows / batch_size)))]).tolist()
    for _ in range(epochs):
        order = rng.permutation(rows)
        yield [order[start:end] for start, end in pairwise(cuts)]
