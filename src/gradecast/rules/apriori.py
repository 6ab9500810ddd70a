"""Apriori (Agrawal and Srikant, 1994): level by level, counting on bitsets."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gradecast.messages import InputError, Message
from gradecast.rules.baskets import Baskets, Bits, Indices, count_bits

# Words of bits counted at a time, to stay in the processor's cache.
BLOCK_WORDS = 2**15
# Words that one level may examine, and may keep: some ten seconds, and a gigabyte.
MAX_WORDS_COUNTED, MAX_WORDS_KEPT, MAX_CANDIDATES = 2**33, 2**27, 50_000_000


@dataclass(frozen=True)
class Itemsets:
    """For each size, the `(itemsets, size)` item numbers and each itemset's count of baskets."""

    items: Sequence[Hashable]
    levels: Sequence[tuple[Indices, Indices]]
    baskets: int

    def __len__(self) -> int:
        return sum(len(counts) for _, counts in self.levels)

    def __iter__(self) -> Iterator[tuple[frozenset[Hashable], float]]:
        """Each itemset with its support."""
        for members, counts in self.levels:
            for numbers, found in zip(members.tolist(), counts.tolist(), strict=True):
                yield frozenset(self.items[number] for number in numbers), found / self.baskets


def frequent_itemsets(
    baskets: Baskets | Iterable[Iterable[Hashable]], min_support: float, max_size: int | None = None
) -> Itemsets:
    """The sets of up to `max_size` items that are together in at least the share `min_support` of baskets."""
    if not 0 < min_support <= 1 or (max_size is not None and max_size < 1):
        raise InputError(Message("rules.bad_support"))
    data = baskets if isinstance(baskets, Baskets) else Baskets.of(baskets)
    # 0.07 * 100 is a hair over 7.
    needed = max(1, math.ceil(min_support * data.size - 1e-9))
    counts = count_bits(data.bits)
    # With rare items first, itemsets share shorter runs of prefixes, and so make fewer candidates.
    order = np.argsort(counts, kind="stable")
    order = order[counts[order] >= needed]
    members, bits, counts = order[:, None], data.bits[order], counts[order]
    prefixes = np.zeros(len(order), np.intp)
    levels = [(members, counts)]
    while len(members) > 1 and len(levels) != max_size:
        left, right = _candidates(prefixes, bits.shape[1], min_support)
        counts = _count_pairs(bits, left, right)
        frequent = counts >= needed
        left, right = left[frequent], right[frequent]
        members, prefixes = np.hstack([members[left], members[right, -1:]]), left
        levels.append((members, counts[frequent]))
        if len(levels) != max_size:
            _refuse_if(len(left) * bits.shape[1] > MAX_WORDS_KEPT, min_support)
            bits = bits[left] & bits[right]
    return Itemsets(data.items, [level for level in levels if len(level[1])], data.size)


def _candidates(prefixes: Indices, words: int, min_support: float) -> tuple[Indices, Indices]:
    """Every pair of itemsets that differ only in their last item. `prefixes` is sorted."""
    rows = np.arange(len(prefixes))
    partners = np.searchsorted(prefixes, prefixes, side="right") - rows - 1
    total = int(partners.sum())
    _refuse_if(total > MAX_CANDIDATES or total * words > MAX_WORDS_COUNTED, min_support)
    first_pair = np.cumsum(partners) - partners
    return np.repeat(rows, partners), np.arange(total) - np.repeat(first_pair - rows - 1, partners)


def _count_pairs(bits: Bits, left: Indices, right: Indices) -> Indices:
    counts = np.empty(len(left), np.intp)
    step = max(1, BLOCK_WORDS // bits.shape[1])
    for start in range(0, len(left), step):
        block = slice(start, start + step)
        both = bits.take(left[block], axis=0)
        both &= bits.take(right[block], axis=0)
        counts[block] = count_bits(both)
    return counts


def _refuse_if(too_much: bool, min_support: float) -> None:
    if too_much:
        raise InputError(Message("rules.support_too_low", support=min_support))
