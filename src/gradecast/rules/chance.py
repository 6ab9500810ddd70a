"""Whether a rule could be luck: Fisher's exact test, for many tables at once."""

import numpy as np
from numpy.typing import NDArray

from gradecast.rules.baskets import Indices


class FisherTest:
    """One-sided, for tables of up to `size` baskets."""

    def __init__(self, size: int) -> None:
        self.log_factorial = np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, size + 1)))])

    def log_p(self, hits: Indices, cases: Indices, all_hits: Indices, all_cases: Indices) -> NDArray[np.float64]:
        """The log of the chance that `cases` drawn from `all_cases` hold `hits` or more of `all_hits`.

        Each term of the tail is a smaller share of the one before, so a geometric series bounds it from above.
        The bound is within a few percent wherever p is small enough to matter.
        """
        misses, other_hits = cases - hits, all_hits - hits
        other_misses, factorial = all_cases - cases - other_hits, self.log_factorial
        margins = (
            factorial[cases] + factorial[all_cases - cases] + factorial[all_hits] + factorial[all_cases - all_hits]
        )
        cells = factorial[hits] + factorial[misses] + factorial[other_hits] + factorial[other_misses]
        ratio = misses * other_hits / ((hits + 1) * (other_misses + 1))
        falling = ratio < 1
        tail = margins - cells - factorial[all_cases] - np.log1p(-np.where(falling, ratio, 0))
        return np.where(falling, np.minimum(tail, 0), 0.0)
