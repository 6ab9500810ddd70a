"""The classes that students are compared within, and the day up to which their records count."""

from dataclasses import dataclass

import polars as pl

from gradecast.records.in_term import WEEK, InTerm
from gradecast.records.transcript import SITTING

# A class's records are taken to be complete once they show this share of it.
COVERED_SHARE = 0.5


@dataclass(frozen=True)
class Classes:
    """`members` has a `row` for each enrolment, with its `class`: a section of a course in one term.

    An undated record of the `open_term`, which has no results yet, can only be from the weeks so far.
    One of any other term may be from its very end, and is never known.
    """

    members: pl.DataFrame
    week: int
    open_term: str | None = None

    @classmethod
    def of(cls, enrolled: pl.DataFrame, records: InTerm, week: int, open_term: str | None = None) -> "Classes":
        """`enrolled` has `student course term section status name`. Those who have dropped belong to no class."""
        members = enrolled.with_row_index("row").filter(pl.col("status").ne_missing("withdrawn"))
        members = members.filter(pl.col("term").is_in(records.people["term"].unique().implode()))
        members = members.join(
            dropped_by(records.people, week, open_term), on=SITTING, how="anti", maintain_order="left"
        )
        stated = records.people.group_by(SITTING).agg(stated=pl.col("section").sort_by("as_of_day", "section").first())
        members = members.join(stated, on=SITTING, how="left", maintain_order="left")
        members = members.with_columns(pl.coalesce("section", "stated"))
        members = members.with_columns(pl.col("row").min().over("course", "term", "section").alias("class"))
        namesake = pl.col("name").is_not_null() & (pl.len().over("course", "term", "name") > 1)
        columns = members.select("row", *SITTING, "section", "class", size=pl.len().over("class"), namesake=namesake)
        return cls(columns, week, open_term)

    @property
    def last_day(self) -> int:
        return self.week * WEEK

    def known_on(self, *own: str | pl.Expr) -> pl.Expr:
        """The day on which a record was known: its `own`, or else its snapshot's."""
        is_open = pl.col("term") == pl.lit(self.open_term, pl.String)
        return pl.coalesce(*own, "as_of_day", pl.when(is_open).then(self.last_day))

    def place(self, records: pl.DataFrame) -> pl.DataFrame:
        """Add `row`, `class` and `size`. A record of no one course counts for each course that has none of its own."""
        members = self.members.select("row", *SITTING, "class", "size")
        placed = records.join(members, on=SITTING, maintain_order="left")
        if not records["course"].null_count():
            return placed
        general = records.filter(pl.col("course").is_null()).drop("course")
        others = members.join(placed, on="class", how="anti")
        return pl.concat(
            [placed, general.join(others, on=["student", "term"], maintain_order="left_right")], how="diagonal"
        )

    def covered(self, seen: pl.DataFrame, share: float = COVERED_SHARE) -> pl.DataFrame:
        """All members of the classes that are well enough shown by the `row`s of `seen`."""
        shown = pl.col("row").is_in(seen["row"].unique().implode())
        return self.members.filter(shown.mean().over("class") >= share)


def dropped_by(people: pl.DataFrame, week: int, open_term: str | None) -> pl.DataFrame:
    """The enrolments that their latest snapshot so far shows as dropped. A later snapshot can undo that."""
    people = people.with_columns(known=Classes(people, week, open_term).known_on())
    people = people.filter(pl.col("known") <= week * WEEK)
    return people.filter("dropped", pl.col("known") == pl.col("known").max().over(SITTING)).select(SITTING)


def standing(value: pl.Expr, *among: str) -> pl.Expr:
    """A value's rank among its fellows, from -0.5 to 0.5."""
    return ((value.rank() - 0.5) / value.count() - 0.5).over(among or "class")
