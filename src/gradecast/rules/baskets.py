"""Baskets of items as bitsets: for each item, a bit for each basket."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from gradecast.messages import InputError, Message
from gradecast.rules.effort import MOST_WORDS_KEPT

Bits = NDArray[np.uint64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Baskets:
    """`bits` is `(items, words)`; `size` is the number of baskets."""

    items: Sequence[Hashable]
    bits: Bits
    size: int

    @classmethod
    def of(cls, baskets: Iterable[Iterable[Hashable]]) -> "Baskets":
        listed = [basket if isinstance(basket, list | tuple | set) else list(basket) for basket in baskets]
        numbers: defaultdict[Hashable, int] = defaultdict(count().__next__)
        item = np.fromiter(map(numbers.__getitem__, chain.from_iterable(listed)), np.intp)
        basket = np.repeat(np.arange(len(listed)), [len(basket) for basket in listed])
        return cls.of_pairs(basket, item, list(numbers), len(listed))

    @classmethod
    def of_pairs(cls, basket: Indices, item: Indices, items: Sequence[Hashable], size: int) -> "Baskets":
        """From the basket number and item number of each purchase."""
        words = (size + 63) // 64
        if len(items) * words > 2 * MOST_WORDS_KEPT:
            raise InputError(Message("rules.too_many_baskets", items=len(items), baskets=size))
        bits = np.zeros((len(items), words), np.uint64)
        np.bitwise_or.at(bits, (item, basket >> 6), np.uint64(1) << (basket & 63).astype(np.uint64))
        return cls(items, bits, size)


def count_bits(bits: Bits) -> Indices:
    """How many baskets each row of bits holds."""
    counts: Indices = np.einsum("ij->i", np.bitwise_count(bits), dtype=np.uint32).astype(np.intp)
    return counts


def pack(truths: NDArray[np.bool_]) -> Bits:
    """One item's bits, from whether each basket has it."""
    return np.packbits(np.concatenate([truths, np.zeros(-len(truths) % 64, bool)]), bitorder="little").view(np.uint64)
