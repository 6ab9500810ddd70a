"""Starting weights."""

import numpy as np

from gradecast.nets.arrays import Floats
from gradecast.nets.network import Network

# How far either side of zero a sigmoid still responds.
ACTIVE_RANGE = {"tansig": 2, "logsig": 4}


def random_start(network: Network, members: int, rng: np.random.Generator) -> Floats:
    """Normal weights of variance 1 / fan-in and zero biases, different for each member."""
    weights = np.zeros((members, network.n_weights), np.float32)
    for matrix, _ in network.layers(weights):
        matrix[:] = rng.normal(0, matrix.shape[2] ** -0.5, matrix.shape)
    return weights


def nguyen_widrow(network: Network, members: int, rng: np.random.Generator) -> Floats:
    """Spread the sigmoid units' active regions over inputs in [-1, 1] (Nguyen and Widrow, 1990).

    Other layers, and the last, which should not start saturated, keep a random start.
    """
    weights = random_start(network, members, rng)
    for (matrix, bias), transfer in zip(network.layers(weights)[:-1], network.transfers, strict=False):
        if transfer in ACTIVE_RANGE:
            _, units, fan_in = matrix.shape
            length = 0.7 * units ** (1 / fan_in) * ACTIVE_RANGE[transfer]
            matrix *= length / np.linalg.norm(matrix, axis=2, keepdims=True)
            if units > 1:
                bias[:] = length * np.linspace(-1, 1, units)[:, None] * np.sign(matrix[:, :, :1])
    return weights
