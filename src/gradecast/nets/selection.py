"""Forward selection by orthogonal least squares (Chen, Cowan and Grant, 1991)."""

import numpy as np

from gradecast.nets.arrays import Floats, Positions

# A column that keeps less than this share of its variance, once those chosen are taken out, adds nothing.
COLLINEAR = 1e-9


def forward_selection(columns: Floats, targets: Floats, most: int) -> Positions:
    """Up to `most` of the `(rows, columns)`, each the one that best explains what those before it left.

    `targets` are `(rows, outputs)`. Constant and collinear columns are never chosen.
    """
    centred = columns - columns.mean(axis=0, dtype=np.float64)
    left = np.einsum("ij,ij->j", centred, centred)
    floor = np.maximum(left * COLLINEAR, 1e-20)
    agreement = centred.T @ (targets - targets.mean(axis=0))
    # Row k holds every column's component along the kth chosen direction.
    components = np.zeros((min(most, columns.shape[1]), columns.shape[1]))
    chosen: list[int] = []
    for step in range(len(components)):
        gains = np.where(left > floor, (agreement**2).sum(axis=1) / np.maximum(left, floor), -1)
        best = int(gains.argmax())
        if gains[best] < 0:
            break
        length = np.sqrt(left[best])
        along = (centred[:, best] @ centred - components[:step, best] @ components[:step]) / length
        agreement -= np.outer(along, agreement[best] / length)
        left -= along**2
        left[best], components[step] = 0, along
        chosen.append(best)
    return np.array(chosen, np.intp)
