"""The plain ways to recommend, which a replay shows beside ours."""

import numpy as np
from scipy.sparse import csr_array

from gradecast.electives.takings import Flags
from gradecast.nets.arrays import Floats, Positions, blocks

# The best of 10, 100 and 500 on both public transcripts.
EASE_RIDGE = 100
BLOCK = 2048


def ease_weights(gram: Floats) -> Floats:
    """EASE (Steck, 2019): each course regressed on all the others, from one inverse."""
    inverse = np.linalg.inv(gram + EASE_RIDGE * np.eye(len(gram), dtype=gram.dtype))
    weights = inverse / -np.diag(inverse)
    np.fill_diagonal(weights, 0)
    return weights


def baseline_lists(method: str, taken: csr_array, students: Positions, offered: Flags, top: int) -> Positions:
    """`(students, top)` courses on offer and not yet taken, by `ease` or `popularity`; -1 where they run out."""
    courses, lists = np.flatnonzero(offered), []
    if method == "ease":
        weights = np.ascontiguousarray(ease_weights((taken.T @ taken).toarray())[:, courses])
    takers = taken.sum(axis=0)[courses]
    for block in blocks(len(students), BLOCK):
        rows = taken[students[block]]
        scores = rows @ weights if method == "ease" else np.tile(takers, (rows.shape[0], 1))
        scores[rows[:, courses].nonzero()] = -np.inf
        best = np.argpartition(-scores, min(top, len(courses)) - 1, axis=1)[:, :top]
        lists.append(np.where(np.take_along_axis(scores, best, axis=1) > -np.inf, courses[best], -1))
    return np.concatenate(lists)
