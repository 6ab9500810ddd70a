"""How the files name staff, and which teachers' names they show to be shared."""

import re
from collections import defaultdict
from functools import lru_cache

import polars as pl

from gradecast.web.accounts.models import username_of

# A cell may name several people, and a person by name and number: 张伟(1024)、李娜.
PERSON = r"[^,;/、|()\[\]]+"
# One person with all that is said of them: 张伟(1024), or 1024/张伟/教授.
ENTRY = r"[^,;、|]+"
STAFF_NUMBER = r"\d{3}"


def tight(name: str) -> str:
    """One spelling for a name, however it was spaced."""
    return "".join(username_of(name).split())


@lru_cache(maxsize=50_000)
def names_in(cell: str) -> frozenset[str]:
    """The whole cell and each name or number in it, spelt as by `tight`."""
    return frozenset([tight(cell), *re.findall(PERSON, tight(cell))])


def everyone_in(cells: pl.Series) -> set[str]:
    return {name for cell in _different(cells) for name in names_in(cell)}


def names(cells: pl.Series, person: str) -> pl.Expr:
    """Whether a row's cell in this column names the person."""
    wanted = tight(person)
    return pl.col(cells.name).is_in([cell for cell in _different(cells) if wanted in names_in(cell)])


def with_two_numbers(cells: pl.Series) -> set[str]:
    """The names that stand beside one staff number here, and beside another there."""
    numbers_of = defaultdict[str, set[str]](set)
    for entry in (entry for cell in _different(cells) for entry in re.findall(ENTRY, tight(cell))):
        parts = set(re.findall(PERSON, entry))
        numbers = {part for part in parts if re.search(STAFF_NUMBER, part)}
        for name in parts - numbers if len(numbers) == 1 else ():
            numbers_of[name] |= numbers
    return {name for name, numbers in numbers_of.items() if len(numbers) > 1}


def shared_teachers(teaching: pl.DataFrame) -> pl.DataFrame:
    """The `name`, `course` and `college` of each row of `teaching` whose `teacher` may be either of two people.

    That is so if a name has two staff numbers, or if its classes fall into groups with no course or college in common.
    With two numbers the college settles nothing, and is null.
    """
    named = [(cell, name) for cell in _different(teaching["teacher"]) for name in names_in(cell)]
    rows = teaching.join(pl.DataFrame(named, {"teacher": pl.String, "name": pl.String}, orient="row"), on="teacher")
    rows = rows.select("name", "course", "college").unique().sort(pl.all())
    groups = defaultdict[str, list[set[str]]](list)
    for name, colleges in rows.drop_nulls().group_by("name", "course").agg("college").drop("course").iter_rows():
        apart = [group for group in groups[name] if group.isdisjoint(colleges)]
        groups[name] = [*apart, set(colleges).union(*(group for group in groups[name] if group not in apart))]
    numbered = pl.col("name").is_in(list(with_two_numbers(teaching["teacher"])))
    split = pl.col("name").is_in([name for name, found in groups.items() if len(found) > 1])
    return rows.filter(numbered | split).with_columns(pl.when(~numbered).then("college"))


def _different(cells: pl.Series) -> list[str]:
    return cells.unique().drop_nulls().to_list()
