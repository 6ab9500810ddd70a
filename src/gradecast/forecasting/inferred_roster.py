"""A likely roster: each student takes what the most similar students took at this point a year ago."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from gradecast.messages import InputError, Message
from gradecast.nets.arrays import blocks
from gradecast.records.terms import clock, year_before, year_of
from gradecast.records.transcript import Transcript

KEY = ["student", "course"]
NEIGHBOURS, LEAST_SIMILARITY, SHARPNESS = 25, 0.3, 8
# A course is on the roster if this share of the neighbours who went on took it; or, for a debt, if this share
# of such debts were retaken.
LEAST_SHARE = 0.3
# Under this share of neighbours going on, a student has finished. It is low, because weak students' neighbours
# often dropped out, and those students must not fall off the list for that.
LEAST_CONTINUING = 0.15
# Predecessors compared with, in one programme: more add time and nothing else.
MOST_PREDECESSORS = 3000
# Nobody gets more courses than this share of last year's students kept within.
USUAL_LOAD = 0.9


def infer_roster(transcript: Transcript, earlier: pl.DataFrame, term: str) -> tuple[pl.DataFrame, tuple[Message, ...]]:
    """`student course likelihood` for `term`, from the enrolments before it.

    `likelihood` is a rough chance that the enrolment happens, leaving school included.
    """
    then = year_before(term)
    took = earlier.filter(term=then).select(KEY)
    times = {name: clock(name) for name in earlier["term"].unique()}
    earlier = earlier.with_columns(time=pl.col("term").replace_strict(times, return_dtype=pl.Float64))
    # Without a register, a student with no marks in the last year counts as gone.
    active = pl.col("student").is_in(earlier.filter(pl.col("term") >= then)["student"].implode())
    current = transcript.students.filter(pl.col("present").fill_null(active))
    rows = _choose(_votes(transcript, current, earlier, took, term), earlier, took, then) if took.height else took
    if rows.is_empty():
        code = "one_term" if len(times) == 1 else "cannot_infer"
        raise InputError(Message(f"forecast.{code}", term=transcript.label(term), needed=transcript.label(then)))
    unplaced = current.filter(active).join(rows, on="student", how="anti").height
    return rows, (Message("forecast.unplaced", count=unplaced),) if unplaced else ()


def _choose(votes: pl.DataFrame, earlier: pl.DataFrame, took: pl.DataFrame, then: str) -> pl.DataFrame:
    """Leave out what a student has passed, add the debts that are usually retaken, and keep the load real."""
    before = earlier.filter(pl.col("term") < then)
    done = earlier.filter(~pl.col("failed") | pl.col("cleared_in").is_not_null())
    # A course that runs term after term under one code is taken again by those who passed it.
    recurring = _share_among(took, done.filter(pl.col("term") < then)).filter(pl.col("share") > 0.5)
    new = votes.join(done.join(recurring, on="course", how="anti"), on=KEY, how="anti")
    # The oldest students have no predecessors: most of what their neighbours took next is behind them.
    oldest = earlier.filter(pl.col("time") == pl.col("time").min())["student"]
    expected = votes.group_by("student").agg(expected=pl.col("share").sum())
    behind_them = pl.col("share").sum().over("student") < 0.4 * pl.col("expected")
    new = new.join(expected, on="student").filter(~(behind_them & pl.col("student").is_in(oldest.implode())))
    retaken = _share_among(_debts(before).join(took, on="student", how="semi"), took)
    going_on = votes.select("student", "continuing").unique()
    debts = _debts(earlier).join(retaken, on="course").join(going_on, on="student")
    rows = pl.concat([new, debts], how="diagonal").filter(pl.col("share") >= LEAST_SHARE)
    rows = rows.sort("share", pl.col("course").str.to_uppercase(), descending=[True, False])
    most = took["student"].value_counts()["count"].quantile(USUAL_LOAD)
    rows = rows.unique(KEY, keep="first", maintain_order=True).filter(pl.int_range(pl.len()).over("student") < most)
    return rows.select(*KEY, likelihood=(pl.col("share") * pl.col("continuing")).round(4))


def _share_among(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """For each course, the share of its `rows` that are also in `others`."""
    found = rows.join(others.select(*KEY, found=True).unique(), on=KEY, how="left")
    return found.group_by("course").agg(share=pl.col("found").fill_null(False).mean())


def _debts(rows: pl.DataFrame) -> pl.DataFrame:
    fails = rows.filter("failed").select(KEY)
    last = rows.join(fails, on=KEY, how="semi").drop_nulls("failed").sort("time").unique(KEY, keep="last")
    return last.filter("failed", pl.col("cleared_in").is_null()).select(KEY)


def _votes(
    transcript: Transcript, current: pl.DataFrame, earlier: pl.DataFrame, took: pl.DataFrame, term: str
) -> pl.DataFrame:
    """`student course share continuing`, from the neighbours within each programme that has any."""
    then = year_before(term)
    around_then = earlier.filter(pl.col("time").is_between(clock(then) - 1, clock(then)))
    predecessors = transcript.students.join(around_then, on="student", how="semi")
    now, old = _profiles(current, earlier, term), _profiles(predecessors, earlier.filter(pl.col("term") < then), then)
    by_programme = old.partition_by("programme", as_dict=True)
    schema = {"student": pl.String, "course": pl.String, "share": pl.Float64, "continuing": pl.Float64}
    votes = [pl.DataFrame(schema=schema)]
    for programme, profiles in now.partition_by("programme", as_dict=True).items():
        votes += _ask_neighbours(profiles, by_programme.get(programme, old), took) if old.height else []
    return pl.concat(votes)


def _profiles(students: pl.DataFrame, rows: pl.DataFrame, term: str) -> pl.DataFrame:
    """`student programme feature weight`: the courses taken lately, and the year of study where it is known."""
    recent = rows.filter(pl.col("time") >= clock(term) - 4).join(students, on="student", how="semi")
    courses = recent.group_by("student", feature="course").agg(weight=0.5 ** (clock(term) - pl.col("time").max()))
    length = (pl.col("weight") ** 2).sum().sqrt().over("student")
    courses = courses.with_columns((pl.col("weight") / length).round(4))
    entry = pl.col("cohort").str.extract(r"^((?:19|20)\d\d)").cast(pl.Int64)
    years = students.select("student", feature=pl.format("year {}", year_of(term) - entry), weight=1.0).drop_nulls()
    profiles = pl.concat([courses, years]).join(students.select("student", "programme"), on="student")
    return profiles.sort(pl.col("student", "feature").str.to_uppercase())


def _ask_neighbours(now: pl.DataFrame, old: pl.DataFrame, took: pl.DataFrame) -> list[pl.DataFrame]:
    askers, voters = (profiles["student"].unique(maintain_order=True) for profiles in (now, old))
    voters = voters.gather_every(-(-len(voters) // MOST_PREDECESSORS))
    features = old["feature"].unique(maintain_order=True)
    took = took.filter(pl.col("student").is_in(voters.implode())).with_columns(weight=1.0)
    courses = took["course"].unique().sort()
    asking = _matrix(now, askers, "feature", features)
    answering = np.ascontiguousarray(_matrix(old, voters, "feature", features).T.toarray())
    choices = _matrix(took, voters, "course", courses)
    continued = (choices.sum(axis=1) > 0).astype(float)
    found, nearest = [], -min(NEIGHBOURS, len(voters))
    for block in blocks(len(askers), 1024):
        similarity = asking[block] @ answering
        least = np.maximum(np.partition(similarity, nearest, axis=1)[:, nearest, None], LEAST_SIMILARITY)
        near = csr_array(similarity * (similarity >= least), dtype=float).power(SHARPNESS)
        going_on, shares = near @ continued, (near @ choices).tocoo()
        votes = {
            "student": askers[block].gather(shares.row),
            "course": courses.gather(shares.col),
            "share": (shares.data / going_on[shares.row]).round(6),
            "continuing": (going_on[shares.row] / near.sum(axis=1)[shares.row]).round(6),
        }
        found.append(pl.DataFrame(votes).filter(pl.col("continuing") > LEAST_CONTINUING))
    return found


def _matrix(cells: pl.DataFrame, students: pl.Series, across: str, columns: pl.Series) -> csr_array:
    numbered = cells.join(students.to_frame().with_row_index("i"), on="student", maintain_order="left")
    numbered = numbered.join(columns.to_frame(across).with_row_index("j"), on=across, maintain_order="left")
    entries = numbered["weight"].to_numpy().astype(np.float32), (numbered["i"].to_numpy(), numbered["j"].to_numpy())
    return csr_array(entries, shape=(len(students), len(columns)))
