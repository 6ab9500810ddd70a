"""Rules of the form "these conditions, so this outcome", less those that are chance or that say nothing new.

A rule must beat, by Fisher's test, both no condition at all and each rule with one condition fewer. The level of
the test is divided among all the rules that could have been found, so that data with no pattern gives no rule.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradecast.messages import InputError, Message
from gradecast.rules.apriori import check_search, fewest_baskets, grow
from gradecast.rules.baskets import Indices, count_bits
from gradecast.rules.chance import FisherTest
from gradecast.rules.effort import Allowance, within_reach
from gradecast.rules.questions import Question, Survey

# The chance that a search of data with no pattern reports any rule at all.
SIGNIFICANCE = 0.05
# Two rules with one outcome say the same when this share of the baskets that meet either meet both.
SAME_BASKETS = 0.8
# Of one outcome's rules, only the strongest are kept. Nobody reads further.
MOST_FOR_AN_OUTCOME = 50
MOST_UNPRUNED = 2_000_000
BLOCK_WORDS = 2**18
SCHEMA: dict[str, Any] = (
    {"conditions": pl.List(pl.Int64), "outcome": pl.Int64}
    | dict.fromkeys(("baskets", "outcomes", "cases", "hits"), pl.Int64)
    | {"log_p": pl.Float64}
)


@dataclass(frozen=True)
class Search:
    """`max_size` counts a rule's conditions and its outcome."""

    support: float = 0.02
    confidence: float = 0.3
    max_size: int = 3
    prune: bool = True

    def __post_init__(self) -> None:
        check_search(self.support, self.max_size)
        if not 0 <= self.confidence <= 1 or self.max_size < 2:
            raise InputError(Message("rules.bad_search"))


@dataclass(frozen=True)
class Associations:
    """`rules` has `SCHEMA` and `support confidence base_rate lift`. Of its `baskets`, `outcomes` have the outcome,
    `cases` meet the conditions and `hits` do both. `log_p` is from the least favourable of its tests.

    `tally` counts the rules that reached the support and confidence (`found`), and those dropped as `chance`, as
    `redundant`, and as `weaker` than the many kept for the same outcome.
    """

    rules: pl.DataFrame
    tally: dict[str, int]


def find_rules(questions: Survey | list[Question], search: Search) -> Associations:
    test = FisherTest(questions.size if isinstance(questions, Survey) else max((q.size for q in questions), default=0))

    def attempt(support: float, allowance: Allowance) -> Associations:
        miner = _Miner(search, support, allowance, test, _critical_values(questions, support, search.max_size - 1))
        for started, question in enumerate(questions, 1):
            allowance.progress = started / len(questions)
            miner.answer(question)
        return miner.associations()

    return within_reach(attempt, search.support)


def _critical_values(questions: Iterable[Question], support: float, most_conditions: int) -> list[float]:
    """The log of the level for rules of one condition, of two, and so on (Webb's layered critical values)."""
    usable = Counter(int((count_bits(q.bits) >= fewest_baskets(support, q.size)).sum()) for q in questions)
    sizes = range(1, min(most_conditions, max(usable, default=0)) + 1)
    possible = (sum(times * math.comb(items, size) for items, times in usable.items()) for size in sizes)
    return [math.log(SIGNIFICANCE / len(sizes)) - math.log(rules) for rules in possible]


@dataclass(frozen=True)
class _Level:
    """Rules of one size. `members` is `(rules, conditions)`, as rows of the question's bits."""

    members: Indices
    hits: Indices
    cases: Indices
    log_p: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, chosen: NDArray[np.bool_] | Indices) -> "_Level":
        return _Level(self.members[chosen], self.hits[chosen], self.cases[chosen], self.log_p[chosen])


class _Miner:
    def __init__(
        self, search: Search, support: float, allowance: Allowance, test: FisherTest, critical: list[float]
    ) -> None:
        self.search, self.support, self.allowance, self.test, self.critical = search, support, allowance, test, critical
        self.tally = dict.fromkeys(("found", "chance", "redundant", "weaker"), 0)
        self.kept: list[tuple[tuple[int, int, int], _Level]] = []

    def answer(self, question: Question) -> None:
        needed, words = fewest_baskets(self.support, question.size), len(question.holds)
        if question.outcomes < needed:
            return
        levels = []
        for members, hits in grow(question.bits & question.holds, needed, self.search.max_size - 1, self.allowance):
            self.allowance.count(members.size, words)
            cases = _tallies(question, members)[0]
            sure = hits >= self.search.confidence * cases - 1e-9
            members, hits, cases = members[sure], hits[sure], cases[sure]
            log_p = self.test.log_p(hits, cases, np.array(question.outcomes), np.array(question.size))
            level = _Level(members, hits, cases, log_p)
            self.tally["found"] += len(level)
            levels.append(self._significant(question, level) if self.search.prune else level)
        if self.search.prune:
            levels = self._distinct(question, [level for level in levels if len(level)])
        else:
            self.allowance.limit(self.tally["found"], MOST_UNPRUNED)
        asked = (question.outcome, question.size, question.outcomes)
        self.kept += [(asked, replace(level, members=question.conditions[level.members])) for level in levels]

    def _significant(self, question: Question, level: _Level) -> _Level:
        size = level.members.shape[1]
        critical = self.critical[size - 1]
        level = self._keeping(level, level.log_p < critical, "chance")
        for dropped in range(size if size > 1 or question.known is not None else 0):
            self.allowance.count(level.members.size, len(question.holds))
            cases, hits = _tallies(question, level.members, dropped)
            log_p = np.maximum(level.log_p, self.test.log_p(level.hits, level.cases, hits, cases))
            level = self._keeping(replace(level, log_p=log_p), log_p < critical, "redundant" if size > 1 else "chance")
        return level

    def _keeping(self, level: _Level, kept: NDArray[np.bool_], reason: str) -> _Level:
        self.tally[reason] += len(level) - int(kept.sum())
        return level[kept]

    def _distinct(self, question: Question, levels: list[_Level]) -> list[_Level]:
        """Strongest first, each rule removes those that are about nearly the same baskets."""
        if not levels:
            return levels
        self.allowance.keep(sum(map(len, levels)) * len(question.holds))
        covers = np.vstack([np.bitwise_and.reduce(question.bits[level.members], axis=1) for level in levels])
        cases, kept = count_bits(covers), np.zeros(len(covers), bool)
        waiting = np.argsort(np.concatenate([level.log_p for level in levels]), kind="stable")
        for _ in range(MOST_FOR_AN_OUTCOME):
            if not len(waiting):
                break
            best, waiting = waiting[0], waiting[1:]
            kept[best] = True
            both = count_bits(covers[waiting] & covers[best])
            same = both >= SAME_BASKETS * (cases[waiting] + cases[best] - both)
            self.tally["redundant"] += int(same.sum())
            waiting = waiting[~same]
        self.tally["weaker"] += len(waiting)
        parts = np.split(kept, np.cumsum([len(level) for level in levels]))
        return [level[part] for level, part in zip(levels, parts, strict=False)]

    def associations(self) -> Associations:
        frames = [pl.DataFrame(schema=SCHEMA)]
        for size in sorted({level.members.shape[1] for _, level in self.kept if len(level)}):
            found = [(asked, level) for asked, level in self.kept if level.members.shape[1] == size]
            shared = np.repeat([asked for asked, _ in found], [len(level) for _, level in found], axis=0)
            columns = (
                np.sort(np.vstack([level.members for _, level in found])),
                *shared.T,
                *(np.concatenate([getattr(level, name) for _, level in found]) for name in ("cases", "hits", "log_p")),
            )
            frames.append(pl.DataFrame(dict(zip(SCHEMA, columns, strict=True))).cast(pl.Schema(SCHEMA)))
        confidence, base_rate = pl.col("hits") / pl.col("cases"), pl.col("outcomes") / pl.col("baskets")
        rules = pl.concat(frames).with_columns(
            support=pl.col("hits") / pl.col("baskets"),
            confidence=confidence,
            base_rate=base_rate,
            lift=confidence / base_rate,
        )
        return Associations(_in_reading_order(rules), self.tally)


def _tallies(question: Question, members: Indices, dropped: int | None = None) -> tuple[Indices, Indices]:
    """How many baskets meet each row of conditions, and how many of those have the outcome.

    The condition in the column `dropped` need only be known, not met.
    """
    cases, hits = np.empty((2, len(members)), np.intp)
    step = max(1, BLOCK_WORDS // len(question.holds))
    tables = [question.known if column == dropped else question.bits for column in range(members.shape[1])]
    for start in range(0, len(members), step):
        block = slice(start, start + step)
        cover, *others = (bits[items] for bits, items in zip(tables, members[block].T, strict=True) if bits is not None)
        for other in others:
            cover &= other
        cases[block] = count_bits(cover)
        if dropped is not None:
            hits[block] = count_bits(cover & question.holds)
    return cases, hits


def _in_reading_order(rules: pl.DataFrame) -> pl.DataFrame:
    """Every outcome's best rule comes before any outcome's second, and the same items turned round come last."""
    items = pl.concat_list("conditions", "outcome").list.sort()
    rules = rules.sort(pl.col("log_p").round(6), -pl.col("confidence"), "outcome", "conditions")
    rules = rules.with_columns(again=~items.is_first_distinct())
    turn = pl.int_range(pl.len()).over("again", "outcome")
    return rules.sort("again", turn, maintain_order=True).drop("again")
