"""A likely roster: each student takes what the most similar students took at this point a year ago."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from gradecast.messages import InputError, Message
from gradecast.nets.arrays import Floats, blocks
from gradecast.records.terms import clock, year_before, year_of
from gradecast.records.transcript import Transcript

NEIGHBOURS = 25
# A course is on the roster if this share of a student's neighbours took it.
LEAST_SHARE = 0.4
# Under this share of neighbours going on, a student has finished. It is low, because weak students' neighbours
# often dropped out, and those students must not fall off the list for that.
LEAST_CONTINUING = 0.15
LEAST_SIMILARITY = 0.3
# Predecessors compared with, in one programme: more add time and nothing else.
MOST_PREDECESSORS = 3000
# A debt is on the roster if this share of such debts were retaken a year ago.
LEAST_RETAKEN = 0.4


def infer_roster(transcript: Transcript, earlier: pl.DataFrame, term: str) -> tuple[pl.DataFrame, tuple[Message, ...]]:
    """`student course` rows for `term`, from the enrolments before it."""
    then, label = year_before(term), transcript.label(term)
    took = earlier.filter(term=then).select("student", "course")
    if took.is_empty():
        code = "one_term" if earlier["term"].n_unique() == 1 else "cannot_infer"
        raise InputError(Message(f"forecast.{code}", term=label, needed=transcript.label(then)))
    times = {name: clock(name) for name in earlier["term"].unique()}
    earlier = earlier.with_columns(time=pl.col("term").replace_strict(times, return_dtype=pl.Float64))
    before = earlier.filter(pl.col("term") < then)

    # Without a register, a student with no marks in the last year counts as gone.
    active = pl.col("student").is_in(earlier.filter(pl.col("term") >= then)["student"].implode())
    students = transcript.students.with_columns(pl.col("programme").fill_null(""))
    current = students.filter(pl.col("present").fill_null(active))
    now, old = _profiles(current, earlier, term), _profiles(students, before, then)
    old = old.filter(pl.col("student").is_in(earlier.filter(pl.col("time") >= clock(then) - 1)["student"].implode()))
    by_programme = old.partition_by("programme", as_dict=True)
    votes = [
        _vote(profiles, by_programme.get(programme, old), took)
        for programme, profiles in now.partition_by("programme", as_dict=True).items()
    ]
    debts = _debts(earlier).join(_often_retaken(before, took), on="course")
    voted = pl.concat([took.clear(), *votes])
    done = earlier.filter(~pl.col("failed") | pl.col("cleared_in").is_not_null())
    # A course that runs term after term under one code is taken again by those who passed it.
    repeated = took.join(
        done.filter(pl.col("term") < then).unique(["student", "course"]), on=["student", "course"], how="left"
    )
    recurring = repeated.group_by("course").agg(share=pl.col("term").is_not_null().mean()).filter(pl.col("share") > 0.5)
    done = done.join(recurring, on="course", how="anti")
    rows = pl.concat(
        [voted.join(done, on=["student", "course"], how="anti"), debts.join(voted, on="student", how="semi")]
    )
    rows = rows.unique()
    if rows.is_empty():
        raise InputError(Message("forecast.cannot_infer", term=label, needed=transcript.label(then)))
    unplaced = current.filter(active).join(rows, on="student", how="anti").height
    return rows, (Message("forecast.unplaced", count=unplaced),) if unplaced else ()


def _profiles(students: pl.DataFrame, rows: pl.DataFrame, term: str) -> pl.DataFrame:
    """`student programme feature weight`: the courses taken lately, and the year of study where it is known."""
    weight = 0.5 ** (clock(term) - pl.col("time"))
    courses = (
        rows.join(students, on="student", how="semi").group_by("student", feature="course").agg(weight=weight.max())
    )
    courses = courses.with_columns(pl.col("weight") / (pl.col("weight") ** 2).sum().sqrt().over("student"))
    entry = pl.col("cohort").str.extract(r"^((?:19|20)\d\d)").cast(pl.Int64)
    years = students.select("student", feature=pl.format("year {}", year_of(term) - entry), weight=1.0).drop_nulls()
    profiles = pl.concat([courses, years]).join(students.select("student", "programme"), on="student")
    return profiles.sort(pl.col("student", "feature").str.to_uppercase())


def _vote(now: pl.DataFrame, old: pl.DataFrame, took: pl.DataFrame) -> pl.DataFrame:
    askers, voters = (profiles["student"].unique(maintain_order=True) for profiles in (now, old))
    if voters.is_empty():
        return took.clear()
    voters = voters.gather_every(-(-len(voters) // MOST_PREDECESSORS))
    features = old["feature"].unique(maintain_order=True)
    took = took.filter(pl.col("student").is_in(voters.implode())).with_columns(weight=1.0)
    courses = took["course"].unique().sort()
    asking = _matrix(now, askers, "feature", features)
    answering = _matrix(old, voters, "feature", features).T.tocsr()
    choices = _matrix(took, voters, "course", courses)
    continued = choices.sum(axis=1) > 0
    found = []
    for block in blocks(len(askers), 1024):
        similarity = (asking[block] @ answering).toarray()
        nearest = np.partition(similarity, -min(NEIGHBOURS, len(voters)), axis=1)[:, -min(NEIGHBOURS, len(voters))]
        weights: Floats = np.where(similarity >= np.maximum(nearest, LEAST_SIMILARITY)[:, None], similarity, 0)
        near = csr_array(weights).power(8)
        going_on = near @ continued.astype(np.float32)
        enough = going_on > LEAST_CONTINUING * near.sum(axis=1)
        shares = (near @ choices).tocoo()
        chosen = enough[shares.row] & (shares.data >= LEAST_SHARE * going_on[shares.row])
        found.append(pl.DataFrame([askers[block].gather(shares.row[chosen]), courses.gather(shares.col[chosen])]))
    return pl.concat(found)


def _matrix(cells: pl.DataFrame, students: pl.Series, across: str, columns: pl.Series) -> csr_array:
    numbered = cells.join(students.to_frame().with_row_index("i"), on="student", maintain_order="left")
    numbered = numbered.join(columns.to_frame(across).with_row_index("j"), on=across, maintain_order="left")
    entries = (
        numbered["weight"].to_numpy().astype(np.float32),
        (numbered["i"].to_numpy(), numbered["j"].to_numpy()),
    )
    return csr_array(entries, shape=(len(students), len(columns)))


def _debts(rows: pl.DataFrame) -> pl.DataFrame:
    last = rows.drop_nulls("failed").sort("time").unique(["student", "course"], keep="last")
    return last.filter("failed", pl.col("cleared_in").is_null()).select("student", "course")


def _often_retaken(before: pl.DataFrame, took: pl.DataFrame) -> pl.DataFrame:
    debts = _debts(before).join(took, on="student", how="semi")
    retaken = debts.join(took.with_columns(retaken=True), on=["student", "course"], how="left")
    shares = retaken.group_by("course").agg(pl.col("retaken").fill_null(False).mean())
    return shares.filter(pl.col("retaken") >= LEAST_RETAKEN).select("course")
