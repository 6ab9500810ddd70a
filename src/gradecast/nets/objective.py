"""A network, its training rows and a loss: the function that a trainer minimises."""

from dataclasses import dataclass

import numpy as np

from gradecast.nets.arrays import ALL_ROWS, Floats, Rows, blocks
from gradecast.nets.losses import Loss
from gradecast.nets.network import Network

# Rows in one pass of a full-batch gradient, so that memory does not grow with the table.
PASS_ROWS = 4096


@dataclass(frozen=True)
class Objective:
    """`inputs` are as `Network.forward` takes them, in the same float type as the weights."""

    network: Network
    inputs: Floats
    loss: Loss

    def value(self, weights: Floats, rows: Rows = ALL_ROWS) -> Floats:
        """Each member's loss."""
        return self.loss.value(self.network.predict(weights, self.inputs[rows]), rows)

    def gradient(self, weights: Floats, rows: Rows = ALL_ROWS) -> Floats:
        inputs = self.inputs[rows] if isinstance(rows, slice) else self.inputs.take(rows, axis=0)
        activations = self.network.forward(weights, inputs)
        return self.network.backward(weights, activations, self.loss.gradient(activations[-1], rows))

    def value_and_gradient(self, weights: Floats) -> tuple[float, Floats]:
        """A single member's loss on all rows and its gradient, from one pass."""
        value, gradient = 0.0, np.zeros_like(weights)
        for block in blocks(len(self.inputs), PASS_ROWS):
            share = (block.stop - block.start) / len(self.inputs)
            activations = self.network.forward(weights, self.inputs[block])
            value += share * self.loss.value(activations[-1], block).item()
            slopes = self.loss.gradient(activations[-1], block)
            gradient += share * self.network.backward(weights, activations, slopes)
        return value, gradient
