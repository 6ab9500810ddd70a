"""After the exam: results that the forecast, or the term's coursework, did not lead anyone to expect."""

from dataclasses import dataclass

import polars as pl

from gradecast.forecasting.forecast import Scope
from gradecast.forecasting.history import History, enrolments
from gradecast.forecasting.replay import Replay
from gradecast.forecasting.rows import forecast_rows
from gradecast.messages import InputError, Message, Progress
from gradecast.records.settings import Settings
from gradecast.records.transcript import Transcript

KIND = pl.Enum(["far_below", "coursework_above_exam", "class_below", "far_above"])
CLASS = ("course", "section", "teacher")
# A mark is far outside its range at this many times the distance from the forecast to the range's edge.
REACHES = 2
# Shares of the scale. A smaller difference is not worth a talk, however unusual it is.
STUDENT_GAP, COURSEWORK_GAP, CLASS_GAP = 0.15, 0.25, 0.05
# Standard errors or deviations. Hundreds of students and classes are looked at together.
UNUSUAL = 3
# A class is also set against the term's other classes, in standard deviations of their differences.
UNUSUAL_AMONG_CLASSES = 2
# A middle and a spread mean little among fewer students, or fewer classes.
FEWEST = 10
# The median absolute deviation of a normal distribution, in standard deviations.
MAD = 0.6745


@dataclass(frozen=True)
class Surprises:
    """Marks are on the transcript's scale, and `difference` is the actual less the expected.

    `students` has a row per student, course and `kind`, with the class's middle difference as `class_difference`.
    `classes` has every class that could be judged, and whether it is `below`. `compared` has every mark that had a
    forecast, and `with_coursework` counts those that had coursework.
    """

    transcript: Transcript
    term: str
    students: pl.DataFrame
    classes: pl.DataFrame
    compared: pl.DataFrame
    with_coursework: int | None
    notes: tuple[Message, ...]


def term_to_review(transcript: Transcript, term: str | None) -> str:
    """The term asked for, or the last whose results are in."""
    marked = transcript.marks.drop_nulls("grade")["term"].unique().sort().to_list()
    if not marked:
        raise InputError(Message("surprises.needs_marks"))
    term = term or max(set(marked) & set(transcript.finished_terms), default=marked[-1])
    if term not in marked:
        terms = [*map(transcript.label, marked[-6:])]
        raise InputError(Message("surprises.no_marks", term=transcript.label(term), terms=terms))
    return term


def find_surprises(
    transcript: Transcript,
    term: str,
    scope: Scope,
    settings: Settings,
    seed: int,
    progress: Progress,
    coursework: pl.DataFrame | None = None,
) -> Surprises:
    """`coursework` has `student course coursework exam` as shares; without an `exam`, the course's mark stands in."""
    scale, rows = transcript.scale, enrolments(transcript).filter(pl.col("term") <= term)
    wanted = transcript.select_students(cohort=scope.cohort, college=scope.college)["student"]
    listed = pl.col("student").is_in(wanted.implode()) & (pl.col("course") == scope.course if scope.course else True)
    earlier = rows.filter(pl.col("term") < term).drop_nulls("grade")
    if earlier.is_empty() and coursework is None:
        raise InputError(Message("surprises.first_term", term=transcript.label(term)))
    if earlier.height and rows.filter(term=term).height:
        replay = Replay(History.of(transcript, rows), seed)
        number = replay.history.terms.index(term)
        replay.prepare([number], progress)
        rows = forecast_rows(replay, number, scale, settings.risk)
    else:
        nothing = dict.fromkeys(("predicted", "low", "high"), pl.lit(None, pl.Float64))
        rows = rows.filter(term=term).with_columns(**nothing, risk=pl.lit("unknown"))
    results = (
        rows.drop_nulls("grade")
        .join(transcript.select_students(), on="student", how="semi")
        .select("student", *CLASS, "predicted", "low", "high", actual="grade", known=pl.col("risk") != "unknown")
        .sort("course", "student")
        .with_columns(difference=pl.col("actual") - pl.col("predicted"))
    )
    compared = results.filter("known").drop_nulls("predicted")
    found, counted = [_far_outside(compared, scale.span)], None
    if coursework is not None:
        on_scale = coursework.with_columns(pl.col("coursework", "exam") * scale.span + scale.low)
        both = results.join(on_scale.drop_nulls("coursework"), on=["student", "course"], maintain_order="left")
        found, counted = [*found, _above_the_exam(both, scale.span)], both.filter(listed).height
    students = pl.concat(found, how="diagonal").filter(listed).drop("known").cast({"kind": KIND})
    # A course that is new has no record to fall short of.
    taught_before = results.drop_nulls("predicted").join(earlier, on="course", how="semi", maintain_order="left")
    classes = _classes(taught_before, scale.span)
    unknown = results.filter(listed, ~pl.col("known"))["student"].n_unique()
    return Surprises(
        transcript,
        term,
        students.sort("kind", -pl.col("difference").abs(), "student", "course"),
        classes.join(results.filter(listed), on=CLASS, how="semi", nulls_equal=True, maintain_order="left"),
        compared.filter(listed).drop("known"),
        counted,
        (Message("surprises.no_history", count=unknown),) if unknown else (),
    )


def _middle(values: pl.Expr) -> pl.Expr:
    """The median in the student's class, or else in the course; null where both are too small."""
    return pl.coalesce(pl.when(pl.len() >= FEWEST).then(values.median()).over(group) for group in (CLASS, "course"))


def _far_outside(rows: pl.DataFrame, span: float) -> pl.DataFrame:
    """A hard or an easy exam moves a whole class, so a student must stand out with that taken off too."""
    rows = rows.with_columns(class_difference=_middle(pl.col("difference")))
    gap, forecast = pl.col("difference"), pl.col("predicted")
    own = gap - pl.col("class_difference").fill_null(0)
    below, above = (
        pl.max_horizontal(REACHES * (pl.col(edge) - forecast).abs(), STUDENT_GAP * span) for edge in ("low", "high")
    )
    kind = (
        pl.when(pl.max_horizontal(gap, own) <= -below)
        .then(pl.lit("far_below"))
        .when(pl.min_horizontal(gap, own) >= above)
        .then(pl.lit("far_above"))
    )
    return rows.with_columns(kind=kind).drop_nulls("kind")


def _above_the_exam(rows: pl.DataFrame, span: float) -> pl.DataFrame:
    """Coursework is mostly marked higher than exams, so the gap is set against classmates' gaps."""
    rows = rows.with_columns(difference=pl.coalesce("exam", "actual") - pl.col("coursework"))
    rows = rows.with_columns(class_difference=_middle(pl.col("difference")))
    beyond = pl.col("class_difference").fill_null(0) - pl.col("difference")
    rows = rows.with_columns(beyond=beyond).with_columns(spread=_middle(pl.col("beyond").abs()).fill_null(0) / MAD)
    far = pl.min_horizontal(-pl.col("difference"), "beyond") >= COURSEWORK_GAP * span
    rows = rows.filter(far, pl.col("beyond") >= UNUSUAL * pl.col("spread")).drop("beyond", "spread")
    return rows.with_columns(kind=pl.lit("coursework_above_exam"))


def _classes(rows: pl.DataFrame, span: float) -> pl.DataFrame:
    """The median must fall short too, so that a few very low marks do not speak for a class."""
    gap = pl.col("difference")
    classes = rows.group_by(CLASS).agg(
        pl.len().alias("students"),
        pl.col("predicted", "actual", "difference").mean(),
        share_below=(gap < 0).mean(),
        middle=gap.median(),
        error=gap.std() / pl.len().sqrt(),
    )
    usual = pl.when(pl.len() >= FEWEST).then((gap - gap.median()).abs().median() / MAD).otherwise(0)
    least = pl.max_horizontal(UNUSUAL * pl.col("error"), UNUSUAL_AMONG_CLASSES * usual, CLASS_GAP * span)
    classes = classes.filter(pl.col("students") >= FEWEST)
    classes = classes.with_columns(below=(gap <= -least) & (pl.col("middle") <= -CLASS_GAP * span))
    return classes.drop("middle", "error").sort(~pl.col("below"), gap.round(9), *CLASS)
