"""How much work a search may do, and a support that would need less."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from gradecast.messages import InputError, Message

Found = TypeVar("Found")

# Words of bits that a search may examine, and that one level may keep: some twenty seconds, and a gigabyte.
MOST_WORDS_COUNTED, MOST_WORDS_KEPT = 2**33, 2**27
# Listing a candidate takes about as long as examining this many words.
WORDS_A_CANDIDATE = 32
MOST_CANDIDATES = 20_000_000
# A search in parts may use this share of its allowance at once, and earns the rest as it goes.
ADVANCE = 0.1
# Supports to suggest. Each is tried with a small share of the allowance, so that the refusal stays quick.
SUGGESTIONS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
TRIAL_SHARE = 0.03


class TooMuchWorkError(Exception):
    """The search would pass its allowance."""


@dataclass
class Allowance:
    """Work is claimed before it is done. `progress` is the share of a search in parts that has been started."""

    share: float = 1.0
    progress: float = 1.0
    spent: int = 0

    def count(self, candidates: int, words: int) -> None:
        self.spent += candidates * (words + WORDS_A_CANDIDATE)
        self.limit(self.spent, MOST_WORDS_COUNTED * min(1, ADVANCE + self.progress))
        self.limit(candidates, MOST_CANDIDATES)

    def keep(self, words: int) -> None:
        self.limit(words, MOST_WORDS_KEPT)

    def limit(self, amount: int, most: float) -> None:
        if amount > most * self.share:
            raise TooMuchWorkError


def within_reach(search: Callable[[float, Allowance], Found], support: float) -> Found:
    """The search's result at `support`, or a refusal that names a support at which it was seen to finish."""
    try:
        return search(support, Allowance())
    except TooMuchWorkError:
        pass
    untried, workable = [higher for higher in SUGGESTIONS if higher > support], None
    while untried:
        middle = len(untried) // 2
        try:
            search(untried[middle], Allowance(TRIAL_SHARE))
            workable, untried = untried[middle], untried[:middle]
        except TooMuchWorkError:
            untried = untried[middle + 1 :]
    if workable is None:
        raise InputError(Message("rules.too_many_items", support=support))
    raise InputError(Message("rules.support_too_low", support=support, workable=workable))
