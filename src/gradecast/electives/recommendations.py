"""A term's recommendations from end to end. The forecast comes from outside, as a function."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.electives.advice import Adviser, Curriculum
from gradecast.electives.cautions import cautions
from gradecast.electives.coverage import unsupported_outcomes
from gradecast.electives.holdings import IN_PROGRESS
from gradecast.electives.offering import choose_term, current_students, known_before, offers_in, usual_offers
from gradecast.electives.replay import replay, replayable
from gradecast.electives.seats import free_seats, share_out
from gradecast.electives.takings import KEY, SUBJECT
from gradecast.messages import InputError, Message, Progress
from gradecast.records.settings import Risk, Settings
from gradecast.records.transcript import Transcript

FORECAST = {
    "predicted": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "fail_probability": pl.Float64,
    "risk": pl.String,
}
# From the marks so far, the term and `student course credits`, to those pairs' FORECAST; or None if it cannot be made.
Forecaster = Callable[[Transcript, str, pl.DataFrame], pl.DataFrame | None]
# So many more courses than wanted are forecast, to stand in for those that the forecast moves down.
SPARE = 3
# A certain fail costs this share of the score. A risk below the medium band costs nothing.
RISK_COST = 0.5
MOST_TOP, MOST_REPLAYED = 100, 40


@dataclass(frozen=True)
class Request:
    """`cohort` and `college` narrow the result, and change nobody's list. `replayed` is a number of past terms.

    In lists `for_students` the forecast moves no course, since its place would give the forecast away.
    """

    term: str | None = None
    top: int = 10
    cohort: str | None = None
    college: str | None = None
    replayed: int = 2
    for_students: bool = False

    def __post_init__(self) -> None:
        for option, value, least, most in (("top", self.top, 1, MOST_TOP), ("replay", self.replayed, 0, MOST_REPLAYED)):
            if not least <= value <= most:
                raise InputError(Message("nets.out_of_range", option=option, least=least, most=most))


@dataclass(frozen=True)
class Recommendations:
    """`rows` has the columns of `ENTRIES` and `FORECAST`, and `kind rank credits new subject subject_courses`.

    `owed` has each student's credits in each category, and `coverage` how far they have covered each outcome,
    courses in progress included.
    """

    transcript: Transcript
    curriculum: Curriculum
    term: str
    top: int
    students: pl.DataFrame
    offers: pl.DataFrame
    rows: pl.DataFrame
    owed: pl.DataFrame
    coverage: pl.DataFrame
    unsupported: pl.DataFrame
    replay: pl.DataFrame
    notes: tuple[Message, ...]


def recommend(
    transcript: Transcript,
    curriculum: Curriculum,
    request: Request,
    settings: Settings,
    seed: int,
    progress: Progress,
    forecaster: Forecaster | None = None,
) -> Recommendations:
    term = choose_term(transcript, curriculum.offers, request.term)
    before, everyone = known_before(transcript, term), current_students(transcript, term)
    wanted = transcript.select_students(cohort=request.cohort, college=request.college)
    students = everyone.join(wanted, on="student", how="semi", maintain_order="left").select(
        "student", "programme", "cohort"
    )
    if students.is_empty():
        raise InputError(Message("electives.nobody", term=transcript.label(term)))
    offers, source = offers_in(curriculum.offers, [term]), None
    if curriculum.offers.is_empty():
        offers, source = usual_offers(transcript, term)

    progress(Message("electives.stage_ranking"), 0, 1)
    adviser = Adviser(before, curriculum, term, everyone, offers, settings, seed)
    rows = _described(
        adviser.entries(request.top + (0 if request.for_students else SPARE)), adviser, before, curriculum
    )
    own = pl.col("student").is_in(students["student"].implode())
    owed, coverage = _owed(adviser).filter(own), _coverage(adviser).filter(own)
    notes = cautions(transcript, curriculum, term, source, offers, students, adviser.accounts)
    del adviser
    forecasts = forecaster(before, term, rows.select(*KEY, "credits")) if forecaster and rows.height else None
    rows = _with_forecasts(rows, forecasts, settings.risk, 0 if request.for_students else RISK_COST)
    rows = _ranked(rows, offers, request.top, seed).filter(own)
    terms = [name for name in replayable(transcript) if name < term][-request.replayed :] if request.replayed else []
    scores = replay(transcript, curriculum, terms, request.top, settings, seed, progress)
    unsupported = unsupported_outcomes(curriculum.matrix, offers)
    return Recommendations(
        transcript, curriculum, term, request.top, students, offers, rows, owed, coverage, unsupported, scores, notes
    )


def _described(rows: pl.DataFrame, adviser: Adviser, transcript: Transcript, curriculum: Curriculum) -> pl.DataFrame:
    """With each course's credits, whether it is new, and how many of its subject the student has taken."""
    takings = adviser.takings
    stated = [
        transcript.marks.select("course", "credits", "term").drop_nulls().unique().sort("term", "credits"),
        curriculum.matrix.select("course", "credits").unique().sort("credits"),
        adviser.offers.select("course", "credits").sort("credits"),
    ]
    credits = pl.concat(part.select("course", "credits") for part in stated).drop_nulls().unique("course", keep="last")
    courses = takings.courses.to_frame().with_columns(
        new=takings.sizes.sum(axis=0) == 0, subject=pl.col("course").str.to_uppercase().str.extract(SUBJECT, 0)
    )
    done = adviser.held.filter(pl.col("state") >= IN_PROGRESS).select(KEY).join(courses, on="course")
    studied = done.group_by("student", "subject").agg(subject_courses=pl.len().cast(pl.Int64))
    rows = rows.join(courses.join(credits, on="course", how="left"), on="course")
    return rows.join(studied, on=["student", "subject"], how="left")


def _with_forecasts(rows: pl.DataFrame, forecasts: pl.DataFrame | None, bands: Risk, cost: float) -> pl.DataFrame:
    """A certain fail loses the share `cost` of its score."""
    if forecasts is None:
        forecasts = pl.DataFrame(schema={**dict.fromkeys(KEY, pl.String), **FORECAST})
    rows = rows.join(forecasts.select(*KEY, *FORECAST).with_columns(pl.col("risk").cast(pl.String)), on=KEY, how="left")
    excess = pl.when(pl.col("risk") != "unknown").then((pl.col("fail_probability") - bands.medium) / (1 - bands.medium))
    return rows.with_columns(score=pl.col("score") * (1 - cost * excess.clip(0).fill_null(0)))


def _ranked(rows: pl.DataFrame, offers: pl.DataFrame, top: int, seed: int) -> pl.DataFrame:
    due = rows.drop_nulls("due").sort(KEY)
    electives = share_out(rows.filter(pl.col("due").is_null()), free_seats(offers, due["course"]), top, seed)
    due = due.with_columns(rank=pl.int_range(1, pl.len() + 1).over("student"), kind=pl.lit("required"))
    return pl.concat([electives.with_columns(kind=pl.lit("elective")), due]).sort("student", "kind", "rank")


def _owed(adviser: Adviser) -> pl.DataFrame:
    """`student category needed earned in_progress owed owed_at_most`."""
    figures = dict.fromkeys(("needed", "earned", "in_progress", "owed"), pl.Float64)
    parts = [pl.DataFrame(schema={"student": pl.String, "category": pl.String, **figures, "owed_at_most": pl.Boolean})]
    for menu, account in zip(adviser.menus, adviser.accounts, strict=True):
        if account is not None:
            row, category = np.indices(account.earned.shape).reshape(2, -1)
            who = adviser.takings.students.gather(menu.students[row])
            cells = (account.earned, account.taking, account.owed, account.unplaced & (account.owed > 0))
            columns = (
                who,
                pl.Series(account.categories).gather(category),
                account.needed[category],
                *map(np.ravel, cells),
            )
            parts.append(pl.DataFrame(dict(zip(parts[0].columns, columns, strict=True)), parts[0].schema))
    return pl.concat(parts).sort("student", "category")


def _coverage(adviser: Adviser) -> pl.DataFrame:
    """`student outcome covered`, with a student's outcomes in their plan's order."""
    parts = [pl.DataFrame(schema={"student": pl.String, "outcome": pl.String, "covered": pl.Float64})]
    for menu in adviser.menus:
        if menu.plan is not None:
            covered = menu.plan.covered(adviser.states[menu.students][:, menu.plan_courses].toarray() >= IN_PROGRESS)
            row, outcome = np.indices(covered.shape).reshape(2, -1)
            columns = [
                adviser.takings.students.gather(menu.students[row]),
                menu.plan.outcomes["outcome"].gather(outcome),
            ]
            parts.append(pl.DataFrame(columns).with_columns(covered=covered.ravel().round(6)))
    return pl.concat(parts).sort("student", maintain_order=True)
