"""Everything that one term's lists are made from, and the lists as a frame."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from gradecast.electives.coverage import Plan, plans_of
from gradecast.electives.credits import Account, Accountant
from gradecast.electives.holdings import holdings
from gradecast.electives.menus import Menu, menus
from gradecast.electives.ranking import DUE_REASONS, Entries, Ranker
from gradecast.electives.ratings import RATED, has_programmes, rate
from gradecast.electives.relevance import next_course_chances
from gradecast.electives.seats import free_seats, full_courses, share_out, topped_up
from gradecast.electives.takings import Takings
from gradecast.records.plans import MATRIX, OFFERS, REQUIREMENTS, PlanKey, all_prerequisites
from gradecast.records.settings import Settings
from gradecast.records.transcript import Transcript

# Lists are ranked again without the courses that have filled up: no more often than this, and so many times as deep.
MOST_ROUNDS, DEEPER = 8, 3
# `due` is null for an elective. `adds` are outcomes, by number and by title; `owed` is the credits short in `category`.
ENTRIES: dict[str, Any] = {
    "student": pl.String,
    "course": pl.String,
    "score": pl.Float64,
    "due": pl.String,
    "chance": pl.Float64,
    "rating": pl.Float64,
    "adds": pl.List(pl.String),
    "adds_titles": pl.List(pl.String),
    "category": pl.String,
    "owed": pl.Float64,
    "owed_at_most": pl.Boolean,
}


@dataclass(frozen=True)
class Curriculum:
    """The office's own tables, any of which may be empty. `offers` has the rows of every term that it names."""

    matrix: pl.DataFrame
    offers: pl.DataFrame
    requirements: pl.DataFrame

    @classmethod
    def of(
        cls,
        matrix: pl.DataFrame | None = None,
        offers: pl.DataFrame | None = None,
        requirements: pl.DataFrame | None = None,
    ) -> "Curriculum":
        given = ((matrix, MATRIX), (offers, OFFERS), (requirements, REQUIREMENTS))
        return cls(*(pl.DataFrame(schema=schema) if frame is None else frame for frame, schema in given))

    @cached_property
    def plans(self) -> dict[PlanKey, Plan]:
        return plans_of(self.matrix)


def knowing_courses(transcript: Transcript, rows: pl.DataFrame) -> Transcript:
    """With the courses of a matrix or an offer list too, and any that are only named as prerequisites."""
    courses = [rows.select("course", "course_name")]
    if "prerequisites" in rows.columns:
        courses.append(pl.DataFrame({"course": sorted(all_prerequisites(rows))}, {"course": pl.String}))
    named = pl.concat([transcript.courses.clear(), *courses], how="diagonal").group_by("course").min()
    return transcript.knowing(replace(transcript, courses=named, students=transcript.students.clear()))


class Adviser:
    """Lists for `students`, among the `offers` of `term`. `transcript` must know every course that is named."""

    def __init__(
        self,
        transcript: Transcript,
        curriculum: Curriculum,
        term: str,
        students: pl.DataFrame,
        offers: pl.DataFrame,
        settings: Settings,
        seed: int,
    ) -> None:
        self.term, self.seed, self.offers = term, seed, offers
        self.takings, self.held = Takings.of(transcript), holdings(transcript, settings)
        self.states = self.takings.cells(self.held, "state")
        # With one programme or none, a rating is no more than the mean mark, and would favour easy courses.
        self.rated = pl.DataFrame(schema=RATED)
        if has_programmes(transcript):
            self.rated = rate(transcript, curriculum.plans, seed, set(offers["course"]))[0]
        matrix = curriculum.matrix
        self.menus = list(menus(transcript, self.takings, students, offers, matrix, curriculum.plans, self.rated))
        self.accounts: list[Account | None] = [None] * len(self.menus)
        if curriculum.requirements.height:
            accountant = Accountant(self.takings, self.held, curriculum.requirements, matrix, curriculum.offers)
            self.accounts = [accountant.account(menu) for menu in self.menus]

    def rank(self, top: int) -> list[tuple[int, Entries]]:
        """Entries as arrays, each set with the number of its menu. They take no account of seats."""
        return self._lists(self._ranker(top), self.menus)

    def entries(self, top: int) -> pl.DataFrame:
        """A frame that follows `ENTRIES`, in no order. No elective is on more lists than its seats allow."""
        ranker = self._ranker(top)
        rows = self._entries(ranker, self.menus)
        due, wanted = rows.drop_nulls("due"), rows.filter(pl.col("due").is_null())
        seats = free_seats(self.offers, due["course"])
        if seats.is_empty():
            return rows
        listed, ranker = share_out(wanted, seats, top, self.seed), replace(ranker, top=DEEPER * top)
        # Those who lost a course to others are offered their next best, among the courses that still have room.
        for _ in range(MOST_ROUNDS):
            if listed.height == wanted.height:
                break
            room = ~self.takings.courses.is_in(full_courses(listed, seats).implode()).to_numpy()
            more = self._entries(ranker, [replace(menu, open=menu.open & ~menu.required & room) for menu in self.menus])
            longer = topped_up(listed, more, seats, top, self.seed)
            if longer.height <= listed.height:
                break
            listed = longer
        return pl.concat([due, listed.drop("rank")])

    def _ranker(self, top: int) -> Ranker:
        takings = self.takings
        wanted, offered = np.zeros(len(takings.students), bool), np.zeros(len(takings.courses), bool)
        for menu in self.menus:
            wanted[menu.students] = True
            offered |= menu.open
        chances = next_course_chances(takings, self.term, wanted, offered, self.seed)
        return Ranker(chances, self.states, np.argsort(-takings.sizes.sum(axis=0), kind="stable"), top)

    def _lists(self, ranker: Ranker, some: list[Menu]) -> list[tuple[int, Entries]]:
        pairs = enumerate(zip(some, self.accounts, strict=True))
        return [(number, entries) for number, (menu, account) in pairs for entries in ranker.lists(menu, account)]

    def _entries(self, ranker: Ranker, some: list[Menu]) -> pl.DataFrame:
        parts = [self._frame(entries, some[n], self.accounts[n]) for n, entries in self._lists(ranker, some)]
        rows = pl.concat([pl.DataFrame(schema=ENTRIES), *parts], how="diagonal_relaxed", rechunk=True)
        return rows.with_columns(pl.col("rating").fill_nan(None), pl.col("owed").replace(0, None)).with_columns(
            pl.when(pl.col("owed").is_not_null()).then(pl.col("category", "owed_at_most"))
        )

    def _frame(self, entries: Entries, menu: Menu, account: Account | None) -> pl.DataFrame:
        columns: dict[str, Any] = {
            name: entries[name] for name in ("score", "chance", "rating", "owed") if name in entries
        }
        columns |= {
            "student": self.takings.students.gather(entries["student"]),
            "course": self.takings.courses.gather(entries["course"]),
        }
        if "due" in entries:
            columns["due"] = pl.Series(DUE_REASONS).gather(entries["due"])
        if "adds" in entries and menu.plan and len(entries["adds"]):
            kinds, kind = np.unique(np.packbits(entries["adds"], axis=1), axis=0, return_inverse=True)
            added = np.unpackbits(kinds, axis=1, count=len(menu.plan.titles)) > 0
            for column, names in (("adds", menu.plan.outcomes["outcome"].to_list()), ("adds_titles", menu.plan.titles)):
                lists = [list(compress(names, flags)) for flags in added]
                columns[column] = pl.Series(lists, dtype=ENTRIES[column]).gather(kind.ravel())
        if "category" in entries and account:
            columns["category"] = pl.Series(account.categories).gather(entries["category"])
            columns["owed_at_most"] = account.unplaced[
                np.searchsorted(menu.students, entries["student"]), entries["category"]
            ]
        return pl.DataFrame(columns)
