"""What an import would change: the difference between the holdings before it and after."""

from typing import Any

import polars as pl

from gradecast.intake.holdings import Holdings
from gradecast.records.ordering import sort_rows
from gradecast.records.portions import by_students
from gradecast.records.transcript import COURSE_DETAILS, MARKS, SITTING

CHANGES = ("added", "changed", "removed")
CHANGE = pl.Enum(["changed", "removed", "added"])
# `detail` is the role of what changed, and `before` and `after` are its values.
SCHEMA: dict[str, Any] = {"change": CHANGE, **dict.fromkeys((*SITTING, "detail", "before", "after"), pl.String)}
RESULT = pl.coalesce(pl.col("grade").cast(pl.String).str.strip_suffix(".0"), pl.col("status").cast(pl.String))


def find_changes(before: Holdings, after: Holdings) -> pl.DataFrame:
    """A row for each mark, enrolment or student that is new, and for each detail that differs."""
    parts = [
        by_students(lambda old, new: _differences(_sittings(old), _sittings(new), (*SITTING, "nth"), "grade"), old, new)
        for old, new in ((before.read.marks, after.read.marks), (before.roster, after.roster))
        if old is not new
    ]
    if before.register is not after.register:
        old = pl.concat([after.register.clear(), before.register], how="diagonal")
        parts.append(_differences(old, after.register, ("student",), "name"))
    else:
        described = (
            (before.read.students, after.read.students, ("student",)),
            (
                before.read.courses.select("course", *COURSE_DETAILS),
                after.read.courses.select("course", *COURSE_DETAILS),
                ("course",),
            ),
        )
        parts += [_differences(old, new, key, None).filter(change="changed") for old, new, key in described]
    changes = pl.concat([pl.DataFrame(schema=SCHEMA), *parts], how="diagonal").select(list(SCHEMA))
    changes = changes.with_columns(minor=pl.col("detail") != "grade")
    return sort_rows(changes, ("change", "minor", *SITTING)).drop("minor")


def replaced_results(changes: pl.DataFrame) -> int:
    """How many stored results would give way to others."""
    pending = pl.col("before").is_in(["enrolled", "deferred"])
    return changes.filter(~pending, change="changed", detail="grade").height


def _sittings(marks: pl.DataFrame) -> pl.DataFrame:
    """`nth` tells the rows of one sitting apart, in the order of their attempts."""
    again = pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in SITTING).fill_null(False)
    row = pl.int_range(pl.len())
    details = [name for name in MARKS if name not in ("grade", "status")]
    return marks.select(*details, grade=RESULT, nth=row - pl.when(~again).then(row).forward_fill())


def _differences(old: pl.DataFrame, new: pl.DataFrame, key: tuple[str, ...], shown: str | None) -> pl.DataFrame:
    """A row that comes or goes is described by its `shown` column."""
    details = [name for name in new.columns if name not in key]
    old, new = (frame.with_columns(pl.col(details).cast(pl.String), here=True) for frame in (old, new))
    both = old.join(new, on=key, how="full", suffix="_new", coalesce=True)
    value = shown if shown in details else None
    whole = both.filter(pl.col("here").is_null() | pl.col("here_new").is_null()).select(
        *key,
        change=pl.when("here").then(pl.lit("removed", CHANGE)).otherwise(pl.lit("added", CHANGE)),
        detail=pl.lit(value, pl.String),
        before=pl.col(value) if value else pl.lit(None, pl.String),
        after=pl.col(f"{value}_new") if value else pl.lit(None, pl.String),
    )
    both = both.filter("here", "here_new")
    changed = (
        both.filter(pl.col(name).ne_missing(pl.col(f"{name}_new"))).select(
            *key, change=pl.lit("changed", CHANGE), detail=pl.lit(name), before=name, after=f"{name}_new"
        )
        for name in details
    )
    return pl.concat([whole, *changed])
