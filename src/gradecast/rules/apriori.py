"""Apriori (Agrawal and Srikant, 1994): level by level, counting on bitsets."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gradecast.messages import InputError, Message
from gradecast.rules.baskets import Baskets, Bits, Indices, count_bits
from gradecast.rules.effort import Allowance, within_reach

# Words of bits counted at a time, to stay in the processor's cache.
BLOCK_WORDS = 2**15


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
    check_search(min_support, max_size)
    data = baskets if isinstance(baskets, Baskets) else Baskets.of(baskets)

    def search(support: float, allowance: Allowance) -> Itemsets:
        return Itemsets(data.items, grow(data.bits, fewest_baskets(support, data.size), max_size, allowance), data.size)

    return within_reach(search, min_support)


def check_search(min_support: float, max_size: int | None) -> None:
    if not 0 < min_support <= 1 or (max_size is not None and max_size < 1):
        raise InputError(Message("rules.bad_support"))


def fewest_baskets(support: float, size: int) -> int:
    # 0.07 * 100 is a hair over 7.
    return max(1, math.ceil(support * size - 1e-9))


def grow(bits: Bits, needed: int, max_size: int | None, allowance: Allowance) -> list[tuple[Indices, Indices]]:
    """The levels of `Itemsets`, for sets that are in at least `needed` baskets."""
    counts = count_bits(bits)
    # With rare items first, itemsets share shorter runs of prefixes, and so make fewer candidates.
    order = np.argsort(counts, kind="stable")
    order = order[counts[order] >= needed]
    members, bits, counts = order[:, None], bits[order], counts[order]
    prefixes = np.zeros(len(order), np.intp)
    levels = [(members, counts)]
    while len(members) > 1 and len(levels) != max_size:
        left, right = _candidates(prefixes, bits.shape[1], allowance)
        counts = _count_pairs(bits, left, right)
        frequent = counts >= needed
        left, right = left[frequent], right[frequent]
        last = len(levels) + 1 == max_size
        allowance.keep(len(left) * (members.shape[1] + 1 + (0 if last else bits.shape[1])))
        members, prefixes = np.hstack([members[left], members[right, -1:]]), left
        levels.append((members, counts[frequent]))
        if not last:
            bits = bits[left] & bits[right]
    return [level for level in levels if len(level[1])]


def _candidates(prefixes: Indices, words: int, allowance: Allowance) -> tuple[Indices, Indices]:
    """Every pair of itemsets that differ only in their last item. `prefixes` is sorted."""
    rows = np.arange(len(prefixes))
    partners = np.searchsorted(prefixes, prefixes, side="right") - rows - 1
    allowance.count(int(partners.sum()), words)
    return np.repeat(rows, partners), runs(rows + 1, partners)


def runs(starts: Indices, lengths: Indices) -> Indices:
    """The numbers from each start on, so many of each, one run after another."""
    numbers: Indices = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths - starts, lengths)
    return numbers


def _count_pairs(bits: Bits, left: Indices, right: Indices) -> Indices:
    counts = np.empty(len(left), np.intp)
    step = max(1, BLOCK_WORDS // bits.shape[1])
    for start in range(0, len(left), step):
        block = slice(start, start + step)
        both = bits.take(left[block], axis=0)
        both &= bits.take(right[block], axis=0)
        counts[block] = count_bits(both)
    return counts
