"""JᵀJ and Jᵀe for one network, where e is its errors and J their Jacobian with respect to the weights."""

import numpy as np

from gradecast.messages import InputError, Message
from gradecast.nets.arrays import Floats, blocks
from gradecast.nets.losses import SquaredError
from gradecast.nets.objective import Objective

# JᵀJ has this many squared entries (72 MB), and solving it takes a third of their cube.
MAX_WEIGHTS = 3000
BLOCK_ROWS = 2048


class NormalEquations:
    """Works through the rows in blocks, so that J is never whole in memory."""

    def __init__(self, objective: Objective) -> None:
        self.network = network = objective.network
        if not isinstance(objective.loss, SquaredError):
            raise InputError(Message("nets.needs_squared_error"))
        if network.n_weights > MAX_WEIGHTS:
            raise InputError(Message("nets.too_many_weights", weights=network.n_weights, most=MAX_WEIGHTS))
        self.n_errors = objective.loss.targets.size
        self.blocks = [
            (np.asfortranarray(objective.inputs[block]), objective.loss.targets[:, block])
            for block in blocks(len(objective.inputs), BLOCK_ROWS)
        ]
        # Jᵀ with e as a last row, so that one symmetric product gives both results.
        self.buffer = np.empty((network.n_weights + 1, len(self.blocks[0][0])), objective.inputs.dtype)
        self.last_pass: tuple[Floats, list[Floats]] | None = None

    def squared_errors(self, weights: Floats) -> float:
        """eᵀe."""
        total = 0.0
        for inputs, targets in self.blocks:
            activations = self.network.forward(weights, inputs)
            errors = activations[-1][0] - targets
            total += float(np.vdot(errors, errors))
        self.last_pass = (weights, activations) if len(self.blocks) == 1 else None
        return total

    def at(self, weights: Floats) -> tuple[Floats, Floats]:
        """JᵀJ and Jᵀe, in float64."""
        products = None
        for inputs, targets in self.blocks:
            if self.last_pass and self.last_pass[0] is weights:
                activations = self.last_pass[1]
            else:
                activations = self.network.forward(weights, inputs)
            rows = self.buffer[:, : len(inputs)]
            for output, wanted in enumerate(targets):
                self._write_jacobian(rows, weights, activations, output)
                np.subtract(activations[-1][0, output], wanted, out=rows[-1])
                if products is None:
                    products = (rows @ rows.T).astype(np.float64, copy=False)
                else:
                    products += rows @ rows.T
        assert products is not None
        return products[:-1, :-1], products[-1, :-1]

    def _write_jacobian(self, rows: Floats, weights: Floats, activations: list[Floats], output: int) -> None:
        """One output's derivatives: a line per weight, in the order of `Network.layers`."""
        network = self.network
        seed = np.zeros(activations[-1].shape, rows.dtype)
        seed[0, output] = 1
        end = network.n_weights - network.bypass * network.sizes[0] * network.sizes[-1]
        for layer, delta in network.deltas(weights, activations, seed):
            if network.bypass and layer == len(network.transfers) - 1:
                _outer(delta[0], activations[0], rows[end:-1])
            fan_in, units = network.sizes[layer : layer + 2]
            start = end - (fan_in + 1) * units
            _outer(delta[0], activations[layer], rows[start : end - units])
            rows[end - units : end] = delta[0]
            end = start


def _outer(delta: Floats, feeding: Floats, lines: Floats) -> None:
    np.multiply(delta[:, None], feeding, out=lines.reshape(len(delta), -1, lines.shape[1]))
