"""Work that concerns one student at a time, done for a portion of the students at a time."""

from collections.abc import Callable

import polars as pl

# Joins and windows take several times the memory of their rows.
ROWS_AT_ONCE = 400_000


def by_students(work: Callable[..., pl.DataFrame], *frames: pl.DataFrame) -> pl.DataFrame:
    """`work(*frames)`, from runs of students in order of their numbers. Rows keep their order within each."""
    portions = sum(frame.height for frame in frames) // ROWS_AT_ONCE + 1
    if portions == 1:
        return work(*frames)
    students = pl.concat(frame["student"].unique() for frame in frames).unique().sort()
    firsts = students.gather_every(len(students) // portions + 1)
    places = [frame["student"].replace_strict(students, firsts.search_sorted(students, "right")) for frame in frames]
    return pl.concat(
        work(*(frame.filter(place == portion + 1) for frame, place in zip(frames, places, strict=True)))
        for portion in range(len(firsts))
    )
