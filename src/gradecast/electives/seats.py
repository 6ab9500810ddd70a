"""Sharing out the courses that have few seats, so that none is pushed to far more students than it can take.

Lists are filled a place at a time. By the k-th place a course is on at most k lists for each of its seats, and it is
never on more than LISTS_PER_SEAT. Where more students want it, it goes to those for whom it scores most.
"""

import numpy as np
import polars as pl

from gradecast.electives.offering import total_seats
from gradecast.nets.arrays import Floats, Positions

# Most students take a few of their ten, so a course must be on more lists than it has seats if it is to fill.
LISTS_PER_SEAT = 3
# For students whom a place would leave with nothing, every course stretches by so many lists per seat at a time.
STRETCH = 0.25


def free_seats(offers: pl.DataFrame, due: pl.Series) -> pl.DataFrame:
    """`course seats` for the courses with a limit, less a seat for each time that one is `due` as a required course."""
    counts = due.value_counts(name="due")
    limited = total_seats(offers).drop_nulls().join(counts, on="course", how="left")
    return limited.select("course", (pl.col("seats") - pl.col("due").fill_null(0)).clip(0))


def full_courses(listed: pl.DataFrame, seats: pl.DataFrame) -> pl.Series:
    """Those that may go on no further list."""
    counts = seats.join(listed.group_by("course").len(), on="course", how="left")
    return counts.filter(pl.col("len").fill_null(0) + 1 > LISTS_PER_SEAT * pl.col("seats"))["course"]


def share_out(wanted: pl.DataFrame, seats: pl.DataFrame, top: int, seed: int) -> pl.DataFrame:
    """Of `student course score` rows, up to `top` for each student, in order and with their `rank`."""
    rows = wanted.sort("student", "score", "course", descending=[False, True, False])
    if rows["course"].is_in(seats["course"].implode()).any():
        courses = rows.select(pl.col("course").unique().sort()).join(
            seats, on="course", how="left", maintain_order="left"
        )
        student, course = (rows[name].rank("dense").to_numpy().astype(np.intp) - 1 for name in ("student", "course"))
        # Equal claims are settled by lot, and not by student number.
        claim = np.lexsort((np.random.default_rng(seed).random(rows.height), -rows["score"].to_numpy())).argsort()
        turn = _draft(student, course, claim, courses["seats"].fill_null(np.inf).to_numpy(), top)
        rows = rows.with_columns(turn=turn).filter(pl.col("turn") > 0).sort("student", "turn").drop("turn")
    return rows.with_columns(rank=pl.int_range(1, pl.len() + 1).over("student")).filter(pl.col("rank") <= top)


def topped_up(listed: pl.DataFrame, more: pl.DataFrame, seats: pl.DataFrame, top: int, seed: int) -> pl.DataFrame:
    """Lists that are short of `top` get some of `more`, after what they already hold."""
    more = more.join(listed.filter(rank=top), on="student", how="anti").join(listed, ["student", "course"], "anti")
    pool = pl.concat([listed.drop("rank").with_columns(lead=1), more.with_columns(lead=0)])
    pool = pool.with_columns(own="score", score=pl.col("score") + pl.col("lead"))
    return share_out(pool, seats, top, seed).with_columns(score="own").drop("own", "lead")


def _draft(student: Positions, course: Positions, claim: Positions, seats: Floats, top: int) -> Positions:
    """The turn in which each entry is granted, or 0. Entries come in each student's order; a low `claim` wins."""
    turns, used = np.zeros(len(student), np.intp), np.zeros(len(seats), np.intp)
    for turn in range(1, top + 1):
        waiting, served = np.flatnonzero(turns == 0), np.zeros(student[-1] + 1, bool)
        for reach in np.arange(min(turn, LISTS_PER_SEAT), LISTS_PER_SEAT + STRETCH, STRETCH):
            most = np.floor(reach * seats)
            while len(asking := waiting[(used < most)[course[waiting]]]):
                asking = asking[np.diff(student[asking], prepend=-1) > 0]
                asking = asking[np.lexsort((claim[asking], course[asking]))]
                asked = course[asking]
                ahead = np.arange(len(asked)) - np.searchsorted(asked, asked)
                granted = asking[used[asked] + ahead < most[asked]]
                turns[granted], served[student[granted]] = turn, True
                used += np.bincount(course[granted], minlength=len(seats))
                waiting = waiting[~served[student[waiting]]]
    return turns
