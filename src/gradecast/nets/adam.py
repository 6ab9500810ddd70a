"""Mini-batch Adam (Kingma and Ba, 2015) with decoupled weight decay (Loshchilov and Hutter, 2019)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gradecast.nets.arrays import Floats
from gradecast.nets.objective import Objective

MEAN_MEMORY, SQUARE_MEMORY, EPSILON = 0.9, 0.999, 1e-8


@dataclass(frozen=True)
class Adam:
    """`decay` shrinks weights but not biases. With `cool`, the rate falls in a line to zero at the end."""

    rate: float = 0.001
    batch_size: int = 256
    decay: float = 0.0
    cool: bool = False
    seed: int = 0

    def epochs(self, objective: Objective, weights: Floats, limit: int) -> Iterator[Floats]:
        rng = np.random.default_rng(self.seed)
        weights = weights.copy()
        mean, square, decay = np.zeros_like(weights), np.zeros_like(weights), np.zeros_like(weights[:1])
        for matrix, _ in objective.network.layers(decay):
            matrix[:] = self.decay
        rows = len(objective.inputs)
        batches = math.ceil(rows / self.batch_size)
        step = 0
        for _ in range(limit):
            for batch in np.array_split(rng.permutation(rows), batches):
                rate = self.rate * (1 - step / (limit * batches)) if self.cool else self.rate
                step += 1
                gradient = objective.gradient(weights, batch)
                mean += (1 - MEAN_MEMORY) * (gradient - mean)
                square += (1 - SQUARE_MEMORY) * (gradient * gradient - square)
                root_bias = math.sqrt(1 - SQUARE_MEMORY**step)
                weights *= 1 - rate * decay
                weights -= (
                    rate
                    * root_bias
                    / (1 - MEAN_MEMORY**step)
                    * mean
                    / (np.sqrt(square) + EPSILON * root_bias)
                )
            yield weights.copy()
