"""The credits that each student still owes in each category."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from gradecast.electives.holdings import IN_PROGRESS, PASSED
from gradecast.electives.menus import Menu
from gradecast.electives.takings import Flags, Takings, numbered
from gradecast.messages import InputError, Message
from gradecast.nets.arrays import Floats
from gradecast.records.plans import JOINT, PLAN, by_plan, labels, plan_for

PLAIN = frozenset({"required", "elective"})


@dataclass(frozen=True)
class Account:
    """One track's credits. `toward` is `(courses, categories)`; `earned` and `taking` are `(students, categories)`.

    `unplaced` is true where the student has credits in courses of no known category, which may count here.
    """

    categories: list[str]
    needed: Floats
    toward: Flags
    earned: Floats
    taking: Floats
    unplaced: Flags

    @property
    def owed(self) -> Floats:
        return np.asarray((self.needed - self.earned - self.taking).clip(0).round(4))


class Accountant:
    """A course counts toward a category when it has all of that category's labels.

    Its labels are those of the student's matrix, or else of the offer list, and also "required" or "elective".
    """

    def __init__(
        self,
        takings: Takings,
        held: pl.DataFrame,
        requirements: pl.DataFrame,
        matrix: pl.DataFrame,
        offers: pl.DataFrame,
    ) -> None:
        self.requirements = by_plan(requirements)
        self.texts = pl.concat([pl.Series([""]), matrix["category"], offers["category"]]).drop_nulls().unique().sort()

        def placed(rows: pl.DataFrame, key: Sequence[str]) -> dict[tuple[object, ...], pl.DataFrame]:
            rows = rows.drop_nulls("category").sort("category").unique([*key, "course"], keep="first")
            numbers = {
                "course": numbered(rows["course"], takings.courses),
                "text": numbered(rows["category"], self.texts),
            }
            return rows.select(key).with_columns(**numbers).partition_by(key, as_dict=True)

        self.planned, self.offered = placed(matrix, PLAN), placed(offers, ["programme"])
        stated = (
            pl.concat(rows.select("course", stated="credits") for rows in (matrix, offers)).group_by("course").max()
        )
        held = held.filter(pl.col("state") >= IN_PROGRESS).join(stated, on="course", how="left")
        held = held.with_columns(pl.coalesce("credits", "stated"))
        if unknown := held.filter(pl.col("credits").is_null())["course"].unique().sort().to_list():
            raise InputError(Message("electives.no_credits", count=len(unknown), courses=unknown[:5]))
        self.credits = [takings.cells(held.filter(state=state), "credits") for state in (PASSED, IN_PROGRESS)]
        self._fits = cache(self._fitting)

    def account(self, menu: Menu) -> Account | None:
        key = plan_for(menu.programme, menu.cohort, self.requirements)
        if key is None:
            return None
        text = np.zeros(len(menu.open), np.intp)
        sources = (
            self.offered.get((None,)),
            self.offered.get((menu.programme,)),
            self.planned.get(menu.plan.key if menu.plan else ()),
        )
        for rows in sources:
            if rows is not None:
                text[rows["course"].to_numpy()] = rows["text"].to_numpy()
        categories = self.requirements[key]["category"].to_list()
        toward = np.array([self._fits(category)[menu.required.astype(np.intp), text] for category in categories]).T
        passed, taking = (credits[menu.students] for credits in self.credits)
        # Only an elective of no category is in doubt, and only for a category that electives can count toward.
        in_doubt = np.array(
            [not labels(c) <= PLAIN and "必修" not in c and "required" not in c.lower() for c in categories]
        )
        unplaced = (passed + taking) @ ((text == 0) & ~menu.required) > 0
        needed = self.requirements[key]["credits"].to_numpy()
        return Account(categories, needed, toward, passed @ toward, taking @ toward, unplaced[:, None] & in_doubt)

    def _fitting(self, category: str) -> Flags:
        """`(elective or required, texts)`."""
        wanted = labels(category)
        return np.array(
            [[wanted <= labels(text + JOINT + kind) for text in self.texts] for kind in ("elective", "required")]
        )
