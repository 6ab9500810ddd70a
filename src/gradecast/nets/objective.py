"""A network, its training rows and a loss: the function that a trainer minimises."""

from dataclasses import dataclass

from gradecast.nets.arrays import Floats, Rows
from gradecast.nets.losses import Loss
from gradecast.nets.network import Network

ALL_ROWS = slice(None)


@dataclass(frozen=True)
class Objective:
    """`inputs` are `(rows, inputs)`, in the same float type as the weights."""

    network: Network
    inputs: Floats
    loss: Loss

    def value(self, weights: Floats) -> Floats:
        """Each member's loss on all rows."""
        return self.loss.value(self.network.predict(weights, self.inputs), ALL_ROWS)

    def gradient(self, weights: Floats, rows: Rows = ALL_ROWS) -> Floats:
        activations = self.network.forward(weights, self.inputs[rows])
        return self.network.backward(weights, activations, self.loss.gradient(activations[-1], rows))
