"""From every sitting to one counted result for each student and course."""

import numpy as np
import polars as pl

from gradecast.nets.arrays import Floats
from gradecast.records.coded import is_repeated
from gradecast.records.portions import by_students
from gradecast.records.scale import HUNDRED_POINT_PASS, Scale
from gradecast.records.settings import Settings, Substitution
from gradecast.records.transcript import ATTEMPT, HAS_RESULT, SITTING, failed

RECORD = ("student", "course", "taking")
REQUIRED = ~pl.col("course_type").is_in(["elective", "minor"]).fill_null(False)


def course_records(
    marks: pl.DataFrame, scale: Scale, settings: Settings, students: pl.Series | None = None
) -> pl.DataFrame:
    """`student course credits required term passed mark point`, where `term` is that of the last sitting.

    Deferred, withdrawn and void sittings count for nothing, and a debt that a substitute has cleared is gone.
    With `students`, the others' marks serve only to show what kind each course is.
    """
    # An absence is a zero, unless the course gives no marks at all.
    statuses = marks.select("course", "status").unique()
    unmarked = statuses.filter(status="pass").join(statuses.filter(status="graded"), on="course", how="anti")["course"]
    marks = marks.drop("section", "teacher", "note", strict=False)
    results = marks.select(*SITTING, "attempt", "status", "grade")
    recurring = recurring_courses(by_students(lambda some: _sittings(some, scale).drop("status", "grade"), results))
    marks = marks if students is None else marks.filter(pl.col("student").is_in(students.implode()))
    return by_students(lambda some: _records(_sittings(some, scale), unmarked, recurring, scale, settings), marks)


def _sittings(marks: pl.DataFrame, scale: Scale) -> pl.DataFrame:
    """Those that count, and whether each was `passed`."""
    # A deferred exam is sat with the resits, but is the student's first sitting.
    deferred = marks.filter(status="deferred", attempt="first").select(*SITTING, deferred=True).unique()
    found = marks.select(SITTING).join(deferred, on=SITTING, how="left", maintain_order="left")["deferred"]
    attempt = pl.when((pl.col("attempt") == "resit") & found).then(pl.lit("first", ATTEMPT)).otherwise("attempt")
    sittings = marks.with_columns(attempt=attempt, passed=~failed(scale).fill_null(False))
    return sittings.filter(HAS_RESULT | (pl.col("status") == "exempt"))


def _records(
    sittings: pl.DataFrame, unmarked: pl.Series, recurring: pl.Series, scale: Scale, settings: Settings
) -> pl.DataFrame:
    missed = pl.col("status").is_in(["absent", "misconduct"]) & ~pl.col("course").is_in(unmarked.implode())
    sittings = sittings.with_columns(mark=pl.when(missed).then(scale.low).otherwise("grade"))
    # A row with a resit column has one grade point, which belongs to whichever sitting it fits.
    sittings = sittings.with_columns(pl.when((pl.col("grade_point") > 0) == pl.col("passed")).then("grade_point"))
    recurs = pl.col("course").is_in(recurring.implode())
    takings = (pl.col("attempt") == "first").cum_sum().over("student", "course")
    sittings = sittings.with_columns(taking=pl.when(recurs).then(takings).otherwise(0))
    records = _counted(sittings, scale, settings.marks.repeats)
    points = pl.Series(grade_points(records["mark"].to_numpy(), scale, settings), nan_to_null=True)
    records = records.select(
        *("student", "course", "credits", "term", "passed", "mark"),
        required=REQUIRED,
        point=pl.when(pl.col("mark").is_not_null()).then(pl.coalesce("grade_point", points)),
    )
    return _without_substituted(records, settings.substitutions).sort("student", "course", "term")


def recurring_courses(sittings: pl.DataFrame) -> pl.Series:
    """Courses such as 形势与政策, which run term after term under one code: most who pass take them again."""
    is_first, columns = pl.col("attempt") == "first", (*SITTING, "passed")
    twice = sittings.filter(is_first, is_repeated(sittings.select("student", "course"))).select(columns).unique(SITTING)
    again = twice.filter(pl.struct("student", "course").is_duplicated(), "passed")["course"]
    firsts = sittings.filter(is_first, pl.col("course").is_in(again.implode())).select(columns)
    firsts = firsts.unique(SITTING).sort("term")
    takers = firsts.group_by("course", "student").agg(pl.col("term").min(), pl.col("passed").first(), pl.len())
    last_terms = firsts.group_by("course").agg(last=pl.col("term").max())
    had_the_chance = pl.col("term") < pl.col("last")
    by_course = takers.join(last_terms, on="course").filter(had_the_chance, "passed").group_by("course")
    shares = by_course.agg(share=(pl.col("len") > 1).mean(), students=pl.len())
    # One student's second go at a course says nothing of the course.
    return shares.filter(pl.col("share") > 0.5, pl.col("students") >= 3)["course"]


def grade_points(marks: Floats, scale: Scale, settings: Settings) -> Floats:
    """The grade point of each mark, by its place on the 100-point scale."""
    hundred = np.interp(marks, [scale.low, scale.pass_mark, scale.high], [0, HUNDRED_POINT_PASS, 100]).round(6)
    bands = settings.marks.grade_points
    if bands == "linear":
        return np.where(hundred < HUNDRED_POINT_PASS, 0, (hundred - 50) / 10)
    floors, points = np.array([(-np.inf, 0), *sorted(bands)]).T
    return np.where(np.isnan(marks), np.nan, points[np.searchsorted(floors, hundred, side="right") - 1])


def _counted(sittings: pl.DataFrame, scale: Scale, repeats: str) -> pl.DataFrame:
    """`sittings` come in the order in which they were sat."""
    alone = sittings.select(pl.struct(RECORD).is_unique()).to_series()
    several = sittings.filter(~alone | (pl.col("attempt") != "first")).with_columns(
        pl.col("term").max().over(RECORD), pl.col("course_type").forward_fill().backward_fill().over(RECORD)
    )
    if repeats == "capped":
        never_failed = pl.col("passed").first().over(RECORD) & (pl.col("attempt").first().over(RECORD) != "resit")
        cap = (pl.col("attempt") != "first") & ~never_failed & (pl.col("mark") > scale.pass_mark)
        several = several.with_columns(
            mark=pl.when(cap).then(scale.pass_mark).otherwise("mark"),
            grade_point=pl.when(~cap.fill_null(False)).then("grade_point"),
        )
    if repeats == "first":
        several = several.with_columns(pl.col("passed").any().over(RECORD))
    elif repeats != "latest":
        several = several.sort("passed", "mark", maintain_order=True)
    counted = several.unique(RECORD, keep="first" if repeats == "first" else "last")
    return pl.concat([sittings.filter(alone, attempt="first"), counted])


def replaced_courses(passes: pl.DataFrame, substitutions: tuple[Substitution, ...]) -> pl.DataFrame:
    """`student course`: the courses for which these passes are approved substitutes."""
    approved = pl.DataFrame(
        [(s.course, s.by, student) for s in substitutions for student in s.students or (None,)],
        dict.fromkeys(("replaced", "course", "only"), pl.String),
        orient="row",
    )
    own = passes.join(approved, on="course").filter((pl.col("only") == pl.col("student")).fill_null(True))
    return own.select("student", course="replaced")


def _without_substituted(records: pl.DataFrame, substitutions: tuple[Substitution, ...]) -> pl.DataFrame:
    if not substitutions:
        return records
    cleared = replaced_courses(records.filter("passed"), substitutions).with_columns(passed=False)
    return records.join(cleared, on=["student", "course", "passed"], how="anti")
