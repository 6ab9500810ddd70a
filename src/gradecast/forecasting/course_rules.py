"""Association rules in a transcript: which earlier results go with failing a course, or with a high mark in it.

Each course is asked about among its own students, and each student's basket holds only what came before.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from gradecast.forecasting.history import enrolments
from gradecast.messages import InputError, Message
from gradecast.records.scale import Scale
from gradecast.records.transcript import Transcript
from gradecast.rules.apriori import fewest_baskets, runs
from gradecast.rules.associations import Search, find_rules
from gradecast.rules.baskets import Baskets, Bits, Indices, count_bits, pack
from gradecast.rules.findings import Findings, Item, item_table
from gradecast.rules.questions import Question

# Where the bands above the pass mark start, on the 100-point scale: the usual 中 and 优.
CUTS = (70, 85)
# Details of a student that may be conditions. Protected ones never are.
DETAILS = ("programme", "cohort")
OUTCOMES = ("fail", "high")
FEWEST_STUDENTS = 20


@dataclass(frozen=True)
class CourseRules:
    """An item's subject is a course's code, or one of `DETAILS` where its relation is `is`.

    `links` has, for each pair of courses that a rule of one condition joins, the strongest such rule, with its
    `earlier` and `later` course and its `kind` of outcome. `stages` has each course's usual term of study, from 1.
    """

    transcript: Transcript
    findings: Findings
    links: pl.DataFrame
    stages: pl.DataFrame


def course_rules(
    transcript: Transcript,
    search: Search,
    course: str | None = None,
    outcomes: Sequence[str] = OUTCOMES,
    cuts: Sequence[float] = (),
    same_term: bool = False,
) -> CourseRules:
    """From each student's first result in each course. `same_term` lets conditions come from the outcome's term."""
    results = enrolments(transcript).drop_nulls("failed").sort("term").unique(["student", "course"], keep="first")
    ordered = results["term"].n_unique() > 1
    marks = _Marks(transcript, results, _bands(transcript.scale, cuts), same_term or not ordered)
    codes = [code for code, name in enumerate(marks.courses) if course in (None, name)]
    questions = [question for code in codes for question in marks.questions(code, outcomes, search.support)]
    found, items = find_rules(questions, search), item_table(marks.items)

    notes = [] if ordered else [Message("rules.unordered")]
    if course and (takers := results.filter(course=course).height) < FEWEST_STUDENTS:
        raise InputError(Message("forecast.too_few_marks", course=course, count=takers, needed=FEWEST_STUDENTS))
    is_fail = pl.col("outcome") % marks.bands == 0
    rules = found.rules.sort(~is_fail, maintain_order=True)
    first = pl.col("conditions").list.first()
    links = rules.filter(pl.col("conditions").list.len() == 1, first < len(marks.courses) * marks.bands).with_columns(
        earlier=pl.lit(items["subject"]).gather(first),
        later=pl.lit(items["subject"]).gather(pl.col("outcome")),
        kind=pl.when(is_fail).then(pl.lit("fail")).otherwise(pl.lit("high")),
    )
    stage = pl.col("term").rank("dense").over("student")
    stages = results.with_columns(stage=stage).group_by("course").agg(pl.col("stage").mean()).sort("course")
    students = results["student"].n_unique()
    findings = Findings("transcript", students, search, items, rules, found.tally, tuple(notes))
    return CourseRules(
        transcript, findings, links.unique(["earlier", "later"], keep="first", maintain_order=True), stages
    )


def _bands(scale: Scale, cuts: Sequence[float]) -> list[float]:
    """Where each band of passing marks starts."""
    if not all(scale.pass_mark <= cut <= scale.high for cut in cuts):
        raise InputError(Message("rules.bad_course_cuts", pass_mark=scale.pass_mark, high=scale.high))
    usual = [round(scale.from_hundred(cut), scale.decimals) for cut in CUTS]
    return sorted({scale.pass_mark, *(cuts or usual)})


class _Marks:
    """Results in order of student and term. A course's items are its fail and then its bands, lowest first."""

    def __init__(self, transcript: Transcript, results: pl.DataFrame, starts: list[float], same_term: bool) -> None:
        self.courses = results["course"].unique().sort().to_list()
        # A pass without a mark is a band of its own, which is never a condition.
        self.bands = len(starts) + 2
        self.items = [item for course in self.courses for item in _course_items(course, starts)]
        results = results.sort("student", "term", "course").with_row_index("row")
        self.course = results["course"].cast(pl.Enum(self.courses)).to_physical().to_numpy().astype(np.intp)
        band = np.searchsorted([*starts, np.inf], results["grade"].fill_null(np.inf).to_numpy(), side="right")
        self.band = np.where(results["failed"].to_numpy(), 0, band)
        row, in_term = pl.col("row").cast(pl.Int64), ["student", "term"]
        end = row.max().over(in_term) + 1 if same_term else row.min().over(in_term)
        self.start, self.end = results.select(row.min().over("student"), end=end).to_numpy().T
        self.by_course = np.split(np.argsort(self.course, kind="stable"), np.cumsum(np.bincount(self.course)))

        self.subjects = np.arange(len(self.items)) // self.bands
        self.details = list[Indices]()
        described = results.select("student").join(transcript.students, on="student", how="left", maintain_order="left")
        for number, detail in enumerate(DETAILS):
            values = described[detail].drop_nulls().unique().sort()
            codes = described[detail].cast(pl.Enum(values)).to_physical().cast(pl.Int64) + len(self.items)
            self.details.append(codes.fill_null(-1).to_numpy())
            self.items += [Item(detail, "is", value) for value in values]
            self.subjects = np.append(self.subjects, np.full(len(values), len(self.courses) + number))

    def questions(self, course: int, outcomes: Sequence[str], support: float) -> Iterator[Question]:
        for outcome in outcomes:
            sittings, band = self.by_course[course], 0 if outcome == "fail" else self.bands - 2
            if outcome == "high":
                sittings = sittings[self.band[sittings] != self.bands - 1]
            holds, size = self.band[sittings] == band, len(sittings)
            needed = fewest_baskets(support, size)
            if size >= FEWEST_STUDENTS and needed <= holds.sum() < size:
                yield Question(course * self.bands + band, size, pack(holds), *self._conditions(sittings, needed))

    def _conditions(self, sittings: Indices, needed: int) -> tuple[Indices, Bits, Bits]:
        """The items that enough of these students had beforehand, their bits, and where each could be told."""
        size, lengths = len(sittings), self.end[sittings] - self.start[sittings]
        rows, basket = runs(self.start[sittings], lengths), np.repeat(np.arange(size), lengths)
        other = self.course[rows] != self.course[sittings[0]]
        rows, basket = rows[other], basket[other]
        item = np.concatenate([self.course[rows] * self.bands + self.band[rows], *(d[sittings] for d in self.details)])
        basket = np.concatenate([basket, np.tile(np.arange(size), len(self.details))])
        basket, item = basket[item >= 0], item[item >= 0]
        present = np.bincount(item, minlength=len(self.items)) > 0
        numbers = np.flatnonzero(present)
        bits = Baskets.of_pairs(basket, (np.cumsum(present) - 1)[item], range(len(numbers)), size).bits
        _, first, subject = np.unique(self.subjects[numbers], return_index=True, return_inverse=True)
        unmarked = (numbers < len(self.courses) * self.bands) & (numbers % self.bands == self.bands - 1)
        usable = (count_bits(bits) >= needed) & ~unmarked
        known = np.bitwise_or.reduceat(bits, first) if len(first) else bits
        return numbers[usable], bits[usable], known[subject[usable]]


def _course_items(course: str, starts: list[float]) -> Iterator[Item]:
    yield Item(course, "failed")
    for low, high in pairwise(starts):
        yield Item(course, "band", low=low, high=high)
    yield Item(course, "from", low=starts[-1])
    yield Item(course, "passed")
