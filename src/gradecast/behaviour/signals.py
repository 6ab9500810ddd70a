"""Plain facts about a student's term so far, the kind of help that they suggest, and how fresh they are."""

from dataclasses import dataclass

import polars as pl

from gradecast.records.in_term import WEEK
from gradecast.records.scale import Scale

# One slip is no signal. These are our own choices, and no fit to any data.
FEWEST_SLIPS, MISSED_SHARE, ABSENT_SHARE, FALL = 2, 0.3, 0.2, 0.3
FAR_FROM_CLASS, OFF_THE_CLASS = 0.15, 0.03
IDLE_DAYS, LITTLE_EFFORT = 2 * WEEK, 0.33
GOOD_ATTENDANCE = 0.9
WITHDRAWING = ("attendance_falling", "never_online", "idle")
STALE_DAYS = 2 * WEEK


@dataclass(frozen=True)
class Fact:
    """Where it `holds` it may explain a forecast, and where it `warns` as well it is a signal by itself.

    `mark` and `usual` are percentages. A `good` fact speaks for the student.
    """

    code: str
    subject: str
    holds: pl.Expr
    warns: pl.Expr | bool = False
    count: pl.Expr | None = None
    total: pl.Expr | None = None
    mark: pl.Expr | None = None
    usual: pl.Expr | None = None
    good: bool = False


def _facts(scale: Scale) -> list[Fact]:
    """Gravest first."""
    c = pl.col
    pass_share = (scale.pass_mark - scale.low) / scale.span
    missed, absences, lately, late = c("work_missed"), c("absences"), c("absences_lately"), c("work_late")
    falling = (lately >= FEWEST_SLIPS) & (c("absence_rate_lately") - c("absence_rate_before") >= FALL)
    # Two absences stand out only among the first few lessons.
    often = (absences >= FEWEST_SLIPS) & (absences - 1 >= ABSENT_SHARE * c("lessons"))
    steady = ~falling.fill_null(False)
    idle = (c("idle_days") >= IDLE_DAYS) & (c("class_idle_days") < WEEK)
    work, midterm = (c("work_score"), c("work_class_score")), (c("midterm_score"), c("midterm_class_score"))
    work_gap, midterm_gap = work[0] - work[1], c("midterm_gap")
    many_missed = ((missed >= FEWEST_SLIPS) & (missed >= MISSED_SHARE * c("work_set"))) | (missed == c("work_set"))
    far_below = (work_gap <= -FAR_FROM_CLASS) & (c("work_marked") >= FEWEST_SLIPS)
    return [
        Fact("attendance_falling", "attendance", falling, True, lately, c("lessons_lately")),
        Fact("absent", "attendance", (absences > 0) & (c("lessons") > 0) & steady, often, absences, c("lessons")),
        Fact("absences", "attendance", (absences > 0) & c("lessons").is_null(), absences > FEWEST_SLIPS, absences),
        Fact(
            "attendance_low",
            "attendance",
            absences.is_null() & (c("absence_rate") > 0),
            c("absence_rate") > ABSENT_SHARE,
            mark=1 - c("absence_rate"),
        ),
        Fact("work_missed", "handing_in", missed > 0, many_missed, missed, c("work_set")),
        Fact("midterm_missed", "handing_in", c("midterm_missed"), True),
        Fact("midterm_low", "scores", midterm_gap < -OFF_THE_CLASS, midterm[0] < pass_share, None, None, *midterm),
        Fact("work_low", "scores", work_gap < -OFF_THE_CLASS, far_below, None, None, *work),
        Fact("never_online", "online", idle & (c("active_days") == 0), True),
        Fact("idle", "online", idle & (c("active_days") > 0), True, c("idle_days")),
        Fact(
            "effort_low", "online", c("effort_share") < 0.7, c("effort_share") < LITTLE_EFFORT, mark=c("effort_share")
        ),
        Fact("work_late", "timing", late > 0, False, late, c("work_handed")),
        Fact("midterm_high", "scores", midterm_gap > OFF_THE_CLASS, False, None, None, *midterm, good=True),
        Fact("work_high", "scores", work_gap > OFF_THE_CLASS, False, None, None, *work, good=True),
        Fact("work_done", "handing_in", (missed == 0) & (c("work_set") > 1), total=c("work_set"), good=True),
    ]


def find_facts(progress: pl.DataFrame, scale: Scale) -> pl.DataFrame:
    """`row student course signal subject good warns`, and each fact's figures, gravest first."""

    def figure(value: pl.Expr | None, factor: int = 1) -> pl.Expr:
        return pl.lit(None, pl.Float64) if value is None else (value * factor).cast(pl.Float64).round(4)

    return pl.concat(
        progress.filter(fact.holds).select(
            *("row", "student", "course"),
            signal=pl.lit(fact.code),
            subject=pl.lit(fact.subject),
            good=fact.good,
            warns=(pl.lit(True) & fact.warns).fill_null(False),
            mark=figure(fact.mark, 100),
            usual=figure(fact.usual, 100),
            count=figure(fact.count).cast(pl.Int64),
            total=figure(fact.total).cast(pl.Int64),
        )
        for fact in _facts(scale)
    )


def fitting_help(facts: pl.DataFrame, progress: pl.DataFrame) -> pl.DataFrame:
    """Each student of `facts`, with their attendance and mid-terms across courses and the `help` that fits.

    Someone who is staying away needs a `talk` first. Missing work needs a plan to `catch_up`. Poor marks despite
    good attendance suggest help with study `methods`, and otherwise `tutoring`.
    """
    counted = pl.col("lessons").is_not_null() & pl.col("absences").is_not_null()
    rate = (pl.col("absences").filter(counted).sum() / pl.col("lessons").filter(counted).sum()).fill_nan(None)
    overall = progress.group_by("student").agg(
        attended_share=(1 - pl.coalesce(rate, pl.col("absence_rate").mean())).round(4),
        missed_work=pl.when(pl.col("work_missed").count() > 0).then(pl.col("work_missed").sum()),
        midterm_mean=(100 * pl.col("midterm_score").mean()).round(1),
    )
    subjects, attends = pl.col("subjects").list, pl.col("attended_share") >= GOOD_ATTENDANCE
    help_ = (
        pl.when(pl.col("withdrawing") | (subjects.contains("attendance") & ~attends.fill_null(False)))
        .then(pl.lit("talk"))
        .when(subjects.contains("handing_in") | (subjects.contains("timing") & ~subjects.contains("scores")))
        .then(pl.lit("catch_up"))
        .when(~subjects.contains("scores"))
        .then(pl.lit("talk"))
        .when(attends)
        .then(pl.lit("methods"))
        .otherwise(pl.lit("tutoring"))
    )
    students = facts.group_by("student").agg(
        subjects="subject",
        withdrawing=pl.col("signal").is_in(WITHDRAWING).any(),
        signal_count=pl.len(),
        signal_courses=pl.col("course").n_unique(),
    )
    students = students.join(overall, on="student").with_columns(help=help_).drop("subjects", "withdrawing")
    return students.sort("signal_count", "signal_courses", "student", descending=[True, True, False])


def freshness(progress: pl.DataFrame, week: int) -> pl.DataFrame:
    """Each class, stalest first, with the week of its latest record and whether that is `fresh`, `stale` or `none`."""

    def week_of(*days: str) -> pl.Expr:
        return (pl.max_horizontal(days).max() + WEEK - 1) // WEEK

    last = pl.col("last_day").max()
    state = pl.when(last.is_null()).then(pl.lit("none")).when(last <= week * WEEK - STALE_DAYS).then(pl.lit("stale"))
    classes = progress.group_by("course", "section").agg(
        students=pl.len(),
        students_with_records=pl.col("last_day").count(),
        work_week=week_of("work_day"),
        attendance_week=week_of("attendance_day"),
        online_week=week_of("events_day", "totals_day"),
        latest_week=week_of("last_day"),
        freshness=state.otherwise(pl.lit("fresh")).cast(pl.Enum(["stale", "none", "fresh"])),
    )
    return classes.sort("freshness", "latest_week", "course", "section")
