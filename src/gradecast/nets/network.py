"""A feed-forward network's shape, with the one forward and the one backward pass.

Weights are a `(members, n_weights)` array: a row per network of an ensemble or a population, all computed
side by side. Activations are `(members, units, rows)`, so that NumPy's inner loops run along the long axis.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from gradecast.nets.arrays import Floats, blocks
from gradecast.nets.transfers import RADIAL, TRANSFERS, radial

# Rows predicted at a time: small enough for the activations to stay in the processor's cache.
BLOCK_ROWS = 1024


@dataclass(frozen=True)
class Network:
    """Units per layer, inputs first, and the transfer function of each layer after the inputs.

    With `bypass`, the inputs also feed the last layer's sums directly, so that the hidden units need only
    learn what a straight line misses.
    """

    sizes: tuple[int, ...]
    transfers: tuple[str, ...]
    bypass: bool = False

    def __post_init__(self) -> None:
        if len(self.transfers) != len(self.sizes) - 1:
            raise ValueError(f"{len(self.sizes) - 1} layers need as many transfers, not {self.transfers}")

    @cached_property
    def n_weights(self) -> int:
        """Weights and biases in one member."""
        layered = sum((fan_in + 1) * units for fan_in, units in pairwise(self.sizes))
        return layered + self.bypass * self.sizes[0] * self.sizes[-1]

    @property
    def is_linear(self) -> bool:
        return set(self.transfers) == {"purelin"}

    def layers(self, weights: Floats) -> list[tuple[Floats, Floats]]:
        """Views of each layer's `(members, units, fan_in)` matrix and `(members, units, 1)` bias."""
        views, start = [], 0
        for fan_in, units in pairwise(self.sizes):
            middle = start + units * fan_in
            end = middle + units
            views.append((weights[:, start:middle].reshape(-1, units, fan_in), weights[:, middle:end, None]))
            start = end
        return views

    def bypass_matrix(self, weights: Floats) -> Floats:
        """A view of the bypass's `(members, outputs, inputs)` matrix, which follows the layers."""
        return weights[:, -self.sizes[0] * self.sizes[-1] :].reshape(-1, self.sizes[-1], self.sizes[0])

    def forward(self, weights: Floats, inputs: Floats) -> list[Floats]:
        """Every layer's activations: the inputs first, with their rows as the last axis, and the outputs last.

        `inputs` are `(rows, inputs)`, or `(rows, members, inputs)` where each member has its own.
        """
        activations = [inputs.T if inputs.ndim == 2 else inputs.transpose(1, 2, 0)]
        for (matrix, bias), transfer in zip(self.layers(weights), self.transfers, strict=True):
            if transfer == RADIAL:
                activations.append(radial(matrix, bias, activations[-1]))
                continue
            sums = _multiply(matrix, activations[-1])
            sums += bias
            if self.bypass and len(activations) == len(self.transfers):
                sums += _multiply(self.bypass_matrix(weights), activations[0])
            activations.append(TRANSFERS[transfer].apply(sums))
        return activations

    def deltas(
        self, weights: Floats, activations: list[Floats], output_gradient: Floats
    ) -> Iterator[tuple[int, Floats]]:
        """Back-propagate: each layer's number and the gradient at its sums, from the last layer down.

        `output_gradient` may be overwritten.
        """
        gradient, layers = output_gradient, self.layers(weights)
        for layer in reversed(range(len(layers))):
            delta = TRANSFERS[self.transfers[layer]].chain(activations[layer + 1], gradient)
            yield layer, delta
            if layer:
                matrix = layers[layer][0].swapaxes(1, 2)
                # Through a single unit the product is an outer one, which matmul does slowly.
                gradient = matrix * delta if matrix.shape[2] == 1 else matrix @ delta

    def backward(self, weights: Floats, activations: list[Floats], output_gradient: Floats) -> Floats:
        """The gradient with respect to the weights, summed over the rows."""
        gradient = np.empty_like(weights)
        parts = self.layers(gradient)
        ones = np.ones((output_gradient.shape[-1], 1), weights.dtype)
        for layer, delta in self.deltas(weights, activations, output_gradient):
            matrix, bias = parts[layer]
            matrix[:] = _multiply(delta, activations[layer].swapaxes(-1, -2))
            bias[:] = _multiply(delta, ones)
            if self.bypass and layer == len(parts) - 1:
                self.bypass_matrix(gradient)[:] = _multiply(delta, activations[0].swapaxes(-1, -2))
        return gradient

    def predict(self, weights: Floats, inputs: Floats) -> Floats:
        """The `(members, outputs, rows)` outputs for any number of rows."""
        outputs = np.empty((len(weights), self.sizes[-1], len(inputs)), weights.dtype)
        for block in blocks(len(inputs), BLOCK_ROWS):
            outputs[:, :, block] = self.forward(weights, inputs[block])[-1]
        return outputs


def _multiply(stack: Floats, other: Floats) -> Floats:
    """`stack @ other`. Where the members share `other`, one large product replaces many small ones."""
    if other.ndim == 3:
        return stack @ other
    members, height, width = stack.shape
    return (stack.reshape(-1, width) @ other).reshape(members, height, -1)
