"""Starting weights."""

import numpy as np

from gradecast.nets.arrays import Floats
from gradecast.nets.network import Network


def random_start(network: Network, members: int, rng: np.random.Generator) -> Floats:
    """Normal weights of variance 1 / fan-in and zero biases, different for each member."""
    weights = np.zeros((members, network.n_weights), np.float32)
    for matrix, _ in network.layers(weights):
        matrix[:] = rng.normal(0, matrix.shape[2] ** -0.5, matrix.shape)
    return weights
