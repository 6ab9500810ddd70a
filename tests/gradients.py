import numpy as np


def numerical_gradient(objective, weights, step=1e-6):
    """Central differences, one weight at a time."""
    nudges = np.eye(weights.shape[1]) * step
    slopes = [(objective.value(weights + n) - objective.value(weights - n)) / (2 * step) for n in nudges]
    return np.array(slopes).T
