"""Each student's chance of standing at each warning level once the term and its resits are over.

The term is simulated many times. One draw per student, shared by all their courses, makes their fails go
together; each simulated term is then judged by the same regulation as a real one.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from scipy.special import ndtri

from gradecast.forecasting.averages import Codes, total
from gradecast.forecasting.baselines import MEAN_ERROR_PER_SIGMA
from gradecast.forecasting.calibration import USUAL_REACH
from gradecast.forecasting.clearing import Clearing
from gradecast.forecasting.replay import Replay
from gradecast.nets.arrays import Floats, blocks
from gradecast.records.assessor import Assessor
from gradecast.records.course_records import REQUIRED, grade_points
from gradecast.records.measures import Outcomes, Tally
from gradecast.records.regulations import Rulebook
from gradecast.records.standing import awaiting_resit
from gradecast.records.terms import clock
from gradecast.records.transcript import UNDATED, Transcript

DRAWS = 400
BLOCK_STUDENTS = 500
# The correlation between one student's courses where no earlier term shows it, and the pairs that is worth.
USUAL_CORRELATION, PRIOR_PAIRS = 0.3, 20
KEY = ["student", "course"]


@dataclass(frozen=True)
class Outlook:
    """`chances` has `student`, `level` as the term starts, and `chance_1`, `chance_2`, ...: of that level or worse."""

    rulebook: Rulebook
    chances: pl.DataFrame
    correlation: float
    cleared_by_resits: float

    @property
    def levels(self) -> tuple[str, ...]:
        return self.rulebook.names


def look_ahead(replay: Replay, term: int, rows: pl.DataFrame, assessor: Assessor, resits: bool = True) -> Outlook:
    """For the students of `rows`, which are the term's forecasts, who have a record."""
    name, history, transcript = replay.history.terms[term], replay.history, assessor.transcript
    known = _known_before(transcript, name)
    rows = rows.filter(pl.col("risk") != "unknown", pl.col("status").ne_missing("withdrawn"))
    records, last = assessor.records(known, rows["student"].unique()), history.terms[term - 1]
    clearing, scale = Clearing.before(history, term), transcript.scale
    pending = awaiting_resit(known, records.filter(~pl.col("passed")), last, assessor.settings)
    failing = rows["fail_probability"].to_numpy()
    rows = rows.with_columns(chance=clearing.stays_after_forecast(failing) if resits else failing)
    pending = pending.with_columns(
        chance=clearing.stays_after_mark((pending["mark"].to_numpy() - scale.low) / scale.span)
    )
    kinds = known.select("course", required=REQUIRED).group_by("course").agg(pl.col("required").mean() >= 0.5)
    open_ = _open_courses(rows, records, pending, kinds)
    settled = assessor.tally(records.join(open_, on=KEY, how="anti"), name, assessor.warnings(name, known))
    correlation = _correlation(replay, term)
    shares = _simulate(open_, settled, correlation, assessor, replay.seed)

    now = assessor.rulebook.severity(assessor.tally(records, last, assessor.warnings(last, known)).value)[:, 0]
    chances = transcript.students.select("student").with_columns(
        pl.Series("level", [None, *assessor.rulebook.names], pl.String).gather(now),
        *(pl.Series(f"chance_{number}", share) for number, share in enumerate(shares, 1)),
    )
    return Outlook(assessor.rulebook, chances.join(rows, on="student", how="semi"), correlation, clearing.share)


def _known_before(transcript: Transcript, term: str) -> pl.DataFrame:
    """For a term that is over, this leaves out what came to be known only during it or later."""
    marks = transcript.marks.filter(pl.col("term") < term)
    if term not in transcript.finished_terms:
        return marks
    recent = [earlier for earlier in transcript.terms if clock(term) - clock(earlier) <= 1]
    late = ((pl.col("attempt") == "resit") | pl.col("note").eq_missing("deferred")) & pl.col("term").is_in(recent)
    return marks.filter(~late & ~UNDATED)


def _open_courses(
    rows: pl.DataFrame, records: pl.DataFrame, pending: pl.DataFrame, kinds: pl.DataFrame
) -> pl.DataFrame:
    """The courses whose end is uncertain, with the `chance` that each is owed after the term.

    `rows` and `pending` come with that chance for the term's own sitting, and for last term's resit.
    `kinds` says whether each course is mostly `required`.
    """
    uncleared = pending.select(*KEY, uncleared="chance")
    passed = records.select(*KEY, "passed").filter("passed")
    taken = rows.join(passed, on=KEY, how="anti").join(kinds, on="course", how="left")
    taken = taken.join(uncleared, on=KEY, how="left").select(
        *(*KEY, "credits", "term", "predicted"),
        required=pl.coalesce(pl.col("course_type") == "required", "required", True),
        chance=pl.col("chance") * pl.col("uncleared").fill_null(1),
        sigma=(pl.col("high") - pl.col("low")) / (2 * USUAL_REACH * MEAN_ERROR_PER_SIGMA),
    )
    waiting = pending.join(taken, on=KEY, how="anti").join(rows, on="student", how="semi")
    waiting = waiting.select(*KEY, "credits", "term", "required", "chance", predicted="mark", sigma=0.0)
    return pl.concat([taken, waiting], how="diagonal").sort(pl.col(KEY).str.to_uppercase())


def _correlation(replay: Replay, term: int) -> float:
    """The correlation at which the previous term's forecast expects as many shared fails as there were."""
    previous, history = replay.previous(term), replay.history
    if previous is None:
        return USUAL_CORRELATION
    rows = history.rows_of(previous)
    counted = ~np.isnan(history.failed[rows]) & (replay.inputs(previous)["unknown"] == 0)
    chance, student = (
        replay.predictions(previous).probability[counted].astype(float),
        history.student[rows][counted],
    )
    surprise = history.failed[rows][counted] - chance

    def over_pairs(values: Floats) -> float:
        return float((total(student, values, 0) ** 2).sum() - (values**2).sum())

    # The tetrachoric series: the covariance of two fails is a power series in their correlation.
    edge = ndtri(chance)
    density = np.exp(-(edge**2) / 2) / np.sqrt(2 * np.pi)
    terms = [over_pairs(density * h) / k for h, k in ((1, 1), (edge, 2), (edge**2 - 1, 6), (edge**3 - 3 * edge, 24))]
    grid = np.linspace(0, 0.8, 81)
    expected = np.polynomial.polynomial.polyval(grid, [0, *terms])
    found = grid[np.argmin(abs(expected - over_pairs(surprise - surprise.mean())))]
    return float((terms[0] * found + PRIOR_PAIRS * USUAL_CORRELATION) / (terms[0] + PRIOR_PAIRS))


def _simulate(open_: pl.DataFrame, settled: Tally, correlation: float, assessor: Assessor, seed: int) -> Floats:
    """`(levels, students)`: the share of simulated terms that end at each level or worse."""
    rng, rulebook = np.random.default_rng(seed), assessor.rulebook
    people, student = _numbered(assessor.numbers(open_["student"]))
    # Evenly spaced draws of the shared part leave much less to chance than random ones.
    shared = (np.sqrt(correlation) * ndtri((np.arange(DRAWS) + 0.5) / DRAWS)).astype(np.float32)
    shares: Floats = np.zeros((len(rulebook.names), len(settled.planned)))
    for block in blocks(len(people), BLOCK_STUDENTS):
        rows = slice(*np.searchsorted(student, [block.start, block.stop]))
        courses = open_[rows]
        form = rng.standard_normal((courses.height, DRAWS), np.float32) * np.float32(np.sqrt(1 - correlation)) + shared
        outcomes = _outcomes(courses, student[rows] - block.start, form, assessor)
        severity = rulebook.severity(settled.plus(outcomes, people[block]).value)
        for level, share in enumerate(shares, 1):
            share[people[block]] = (severity >= level).mean(axis=1)
    return shares


def _numbered(students: Codes) -> tuple[Codes, Codes]:
    """The students in the order in which they come, and each row's place among them."""
    first = np.diff(students, prepend=-1) != 0
    return students[first], np.cumsum(first) - 1


def _outcomes(courses: pl.DataFrame, student: Codes, form: Floats, assessor: Assessor) -> Outcomes:
    scale = assessor.transcript.scale
    passed = form > ndtri(courses["chance"].to_numpy())[:, None]

    @cache
    def marks() -> Floats:
        drawn: Floats = courses["predicted"].to_numpy()[:, None] + courses["sigma"].to_numpy()[:, None] * form
        return np.where(passed, drawn.clip(scale.pass_mark, scale.high), drawn.clip(scale.low, scale.pass_mark - 1e-3))

    return Outcomes(courses, student, passed, marks, lambda: grade_points(marks(), scale, assessor.settings))
