"""Transfer functions, under the names that MATLAB's users know."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gradecast.nets.arrays import Floats


@dataclass(frozen=True)
class Transfer:
    """A layer's transfer function. Units are the second axis from the end.

    `apply` turns sums into outputs, and may overwrite the sums. `chain` takes those outputs and a gradient
    with respect to them, and gives the gradient with respect to the sums; it may overwrite the gradient.
    """

    apply: Callable[[Floats], Floats]
    chain: Callable[[Floats, Floats], Floats]


def logistic(sums: Floats) -> Floats:
    """1 / (1 + exp(-x)), written with tanh so that it cannot overflow."""
    outputs: Floats = np.tanh(sums * 0.5)
    outputs += 1
    outputs *= 0.5
    return outputs


def _softmax(sums: Floats) -> Floats:
    sums -= sums.max(axis=-2, keepdims=True)
    np.exp(sums, out=sums)
    sums /= sums.sum(axis=-2, keepdims=True)
    return sums


def radial(centres: Floats, sharpness: Floats | float, inputs: Floats) -> Floats:
    """exp(-(sharpness * distance)^2), for `(..., units, n)` centres and `(n, rows)` inputs."""
    squares = (centres**2).sum(axis=-1, keepdims=True) - 2 * centres @ inputs + (inputs**2).sum(axis=-2, keepdims=True)
    # Far from a centre the output is as good as zero, and subnormal numbers are slow.
    return np.asarray(np.exp(-np.minimum(squares * sharpness**2, 140)))


# A layer of this name has centres for its matrix and their sharpness for its bias. It is not back-propagated through.
RADIAL = "radbas"

TRANSFERS: dict[str, Transfer] = {
    "purelin": Transfer(lambda sums: sums, lambda out, grad: grad),
    "poslin": Transfer(
        lambda sums: np.maximum(sums, 0, out=sums), lambda out, grad: np.multiply(grad, out > 0, out=grad)
    ),
    "tansig": Transfer(
        lambda sums: np.tanh(sums, out=sums), lambda out, grad: np.multiply(grad, 1 - out * out, out=grad)
    ),
    "logsig": Transfer(logistic, lambda out, grad: np.multiply(grad, out * (1 - out), out=grad)),
    "softmax": Transfer(_softmax, lambda out, grad: out * (grad - (grad * out).sum(axis=-2, keepdims=True))),
}
