"""What a search for rules is asked: one question for each outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gradecast.rules.baskets import Bits, Indices


@dataclass(frozen=True)
class Question:
    """What goes with the item `outcome`, among the `size` baskets in which it is known whether it holds?

    `holds` marks the baskets where it does. `conditions` are item numbers, with a row each in `bits`. `known` marks
    for each the baskets where it could be told; without it, that is all of them.
    """

    outcome: int
    size: int
    holds: Bits
    conditions: Indices
    bits: Bits
    known: Bits | None = None

    @cached_property
    def outcomes(self) -> int:
        return int(np.bitwise_count(self.holds).sum())


@dataclass(frozen=True)
class Survey:
    """The questions about each of `outcomes` in one set of baskets, made as they are needed.

    `bits`, `subjects` and `known` have a row per item. An item is no condition for an outcome of its own subject.
    """

    bits: Bits
    size: int
    subjects: Indices
    outcomes: Sequence[int]
    known: Bits | None = None

    def __len__(self) -> int:
        return len(self.outcomes)

    def __iter__(self) -> Iterator[Question]:
        for outcome in self.outcomes:
            others = np.flatnonzero(self.subjects != self.subjects[outcome])
            if self.known is None:
                yield Question(outcome, self.size, self.bits[outcome], others, self.bits[others])
            else:
                among = self.known[outcome]
                size = int(np.bitwise_count(among).sum())
                yield Question(
                    outcome, size, self.bits[outcome], others, self.bits[others] & among, self.known[others] & among
                )
