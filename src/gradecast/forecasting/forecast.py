"""A term's forecast from end to end: roster, model, reasons, lists, outlook and a short backtest."""

from dataclasses import dataclass, replace

import polars as pl

from gradecast.forecasting.backtest import Backtest, score_terms
from gradecast.forecasting.course_net_replay import CourseNetReplay, replay_for
from gradecast.forecasting.course_net_steps import Steps, course_net_reasons, course_net_steps
from gradecast.forecasting.history import History
from gradecast.forecasting.lists import rank_courses, rank_students
from gradecast.forecasting.outlook import Outlook, look_ahead
from gradecast.forecasting.pooled import POOLED
from gradecast.forecasting.reasons import find_reasons
from gradecast.forecasting.replay import FEWEST_TRAINING_ROWS
from gradecast.forecasting.roster import Roster
from gradecast.forecasting.rows import forecast_rows
from gradecast.messages import InputError, Message, Progress
from gradecast.records.assessor import Assessor
from gradecast.records.settings import Risk, Settings
from gradecast.records.transcript import Transcript

BACKTEST_TERMS = 2
COLUMNS = ("student", "course", "term", "predicted", "low", "high", "fail_probability", "risk", "credits")


@dataclass(frozen=True)
class Scope:
    """Whose forecasts are wanted. Everyone's marks still teach the model."""

    course: str | None = None
    cohort: str | None = None
    college: str | None = None


@dataclass(frozen=True)
class Forecast:
    """`reasons` has up to three rows for each of `rows`: a code, and the figures that go into its words."""

    transcript: Transcript
    term: str
    scope: Scope
    method: str
    roster_source: str
    bands: Risk
    rows: pl.DataFrame
    reasons: pl.DataFrame
    students: pl.DataFrame
    courses: pl.DataFrame
    outlook: Outlook | None
    backtest: Backtest | None
    notes: tuple[Message, ...]
    steps: Steps | None = None


def make_forecast(
    transcript: Transcript,
    roster: Roster,
    scope: Scope,
    settings: Settings,
    seed: int,
    progress: Progress,
    method: str = POOLED,
) -> Forecast:
    wanted = transcript.select_students(cohort=scope.cohort, college=scope.college)
    listed = pl.col("student").is_in(wanted["student"].implode()) & pl.col("status").ne_missing("withdrawn")
    listed &= pl.col("course") == scope.course if scope.course else True
    if roster.rows.filter(listed, term=roster.term).is_empty():
        code = "course_not_on_roster" if scope.course else "nobody_listed"
        raise InputError(Message(f"forecast.{code}", course=scope.course, term=transcript.label(roster.term)))
    assessor = Assessor(transcript, settings)
    obstacles = assessor.obstacles()

    history = History.of(transcript, roster.rows)
    replay = replay_for(method, transcript, history, seed, roster.source == "inferred", scope.course)
    term = len(replay.history.terms) - 1
    tested = replay.testable(term)[-BACKTEST_TERMS:]
    replay.prepare([*tested, term], progress)
    progress(Message("forecast.stage_reasons"), 0, 2)
    everyone = forecast_rows(replay, term, transcript.scale, settings.risk, method)
    rows = everyone.filter(listed)
    if isinstance(replay, CourseNetReplay):
        reasons, steps = course_net_reasons(replay, term, everyone), course_net_steps(replay, term, rows)
    else:
        reasons, steps, method = find_reasons(replay, term, everyone, transcript.scale), None, replay.model(term).name
    progress(Message("forecast.stage_reasons"), 1, 2)
    outlook = None if obstacles or replay.course else look_ahead(replay, term, everyone, assessor)
    backtest = score_terms(replay, tested, transcript, settings, with_levels=False)

    earlier = roster.rows.filter(pl.col("term") < roster.term)
    notes = [*roster.notes, *_cautions(transcript, roster, everyone, rows, earlier)]
    notes += [Message("forecast.fell_back", rows=FEWEST_TRAINING_ROWS)] if method != replay.method else []
    notes += [Message("forecast.no_outlook", why=obstacles[0])] if obstacles else []
    order = (
        pl.col("risk") == "unknown",
        -pl.col("fail_probability"),
        pl.col("student", "course").str.to_uppercase(),
    )
    return Forecast(
        transcript,
        roster.term,
        scope,
        method,
        roster.source,
        settings.risk,
        rows.sort(order).select(COLUMNS),
        reasons.join(rows, on=["student", "course"], how="semi", maintain_order="left"),
        rank_students(rows),
        rank_courses(rows, earlier, replay.inferred),
        outlook and replace(outlook, chances=outlook.chances.join(rows, on="student", how="semi")),
        backtest,
        tuple(notes),
        steps,
    )


def _cautions(
    transcript: Transcript, roster: Roster, everyone: pl.DataFrame, rows: pl.DataFrame, earlier: pl.DataFrame
) -> list[Message]:
    new = rows.join(earlier, on="course", how="anti")["course"].unique().sort()
    away = everyone.join(transcript.students.filter(~pl.col("present")), on="student", how="semi")
    notes = []
    if len(new):
        notes.append(Message("forecast.new_courses", count=len(new), courses=list(new[:5])))
    if away.height:
        notes.append(Message("standing.away", count=away["student"].n_unique()))
    if roster.term in transcript.finished_terms:
        notes.append(Message("forecast.past_term", term=transcript.label(roster.term)))
    return notes
