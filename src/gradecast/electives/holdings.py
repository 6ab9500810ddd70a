"""Which courses each student has passed, is taking or has failed."""

import polars as pl

from gradecast.records.course_records import replaced_courses
from gradecast.records.settings import Settings
from gradecast.records.transcript import Transcript, failed

# In order of precedence. A namesake has another code and the name of a course that is passed or in progress.
NAMESAKE, FAILED, IN_PROGRESS, PASSED = 1, 2, 3, 4


def holdings(transcript: Transcript, settings: Settings) -> pl.DataFrame:
    """`student course state credits`. Any pass counts, as does an exemption or a passed substitute."""
    marks = transcript.marks.filter(~pl.col("status").is_in(["void", "withdrawn"]))
    passed = ~failed(transcript.scale).fill_null(pl.col("status") != "exempt")
    waiting = pl.col("status").is_in(["enrolled", "deferred"])
    # A deferred exam is sat with the resits of its own term.
    moment = pl.col("term").rank("dense").cast(pl.Int32) * 4 + pl.col("attempt").to_physical()
    rows = marks.select("student", "course", "credits", passed=passed, moment=2 * moment + ~waiting)
    rows = rows.group_by("student", "course").agg(pl.col("passed").any(), pl.col("moment", "credits").max())
    state = pl.when("passed").then(PASSED).when(pl.col("moment") % 2 == 0).then(IN_PROGRESS).otherwise(FAILED)
    rows = rows.select("student", "course", state=state.cast(pl.Int8), credits="credits")
    replaced = replaced_courses(rows.filter(state=PASSED), settings.substitutions)
    stand_ins = [replaced.with_columns(state=pl.lit(PASSED, pl.Int8), credits=0.0), _namesakes(rows, transcript)]
    if not any(more.height for more in stand_ins):
        return rows
    known = pl.col("course").is_in(transcript.courses["course"].implode())
    rows = pl.concat([rows, *(more.filter(known) for more in stand_ins)], how="diagonal")
    return rows.sort("state", "credits").unique(["student", "course"], keep="last")


def _namesakes(rows: pl.DataFrame, transcript: Transcript) -> pl.DataFrame:
    named = (
        transcript.courses.select("course", "course_name").drop_nulls().filter(pl.col("course_name").is_duplicated())
    )
    done = (
        rows.join(named, on="course").filter(pl.col("state") >= IN_PROGRESS).select("student", "course_name").unique()
    )
    return done.join(named, on="course_name").select("student", "course", state=pl.lit(NAMESAKE, pl.Int8))
