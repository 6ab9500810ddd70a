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
from gradecast.forecasting.reasons import REASONS, find_reasons
from gradecast.forecasting.replay import FEWEST_TRAINING_ROWS
from gradecast.forecasting.roster import Roster
from gradecast.forecasting.rows import RISK, forecast_rows
from gradecast.forecasting.week_findings import WeekFindings, week_findings, with_week_reasons
from gradecast.forecasting.week_net import IN_TERM
from gradecast.forecasting.week_replay import Evidence, WeekReplay
from gradecast.messages import InputError, Message, Progress
from gradecast.records.assessor import Assessor
from gradecast.records.settings import Risk, Settings
from gradecast.records.transcript import Transcript

BACKTEST_TERMS = 2
SIGNALS = "signals"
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
    in_term: WeekFindings | None = None


def make_forecast(
    transcript: Transcript,
    roster: Roster,
    scope: Scope,
    settings: Settings,
    seed: int,
    progress: Progress,
    method: str = POOLED,
    evidence: Evidence | None = None,
) -> Forecast:
    """`evidence` brings a pooled forecast up to the end of a week."""
    listed = _listed(transcript, roster, scope)
    assessor = Assessor(transcript, settings)
    obstacles = assessor.obstacles()

    history = History.of(transcript, roster.rows)
    replay = replay_for(method, transcript, history, seed, roster.source == "inferred", scope.course)
    term = len(replay.history.terms) - 1
    weekly = evidence and WeekReplay(replay, transcript, evidence)
    if weekly and term in weekly.recorded and weekly.updated(term).any():
        replay, method = weekly, IN_TERM
    tested = replay.scorable(term)[-BACKTEST_TERMS:]
    replay.prepare([*tested, term], progress)
    progress(Message("forecast.stage_reasons"), 0, 2)
    everyone = forecast_rows(replay, term, transcript.scale, settings.risk, method)
    rows = everyone.filter(listed)
    if isinstance(replay, CourseNetReplay):
        reasons, steps = course_net_reasons(replay, term, everyone), course_net_steps(replay, term, rows)
    elif isinstance(replay, WeekReplay):
        before = find_reasons(replay, term, everyone, transcript.scale)
        reasons, steps = with_week_reasons(replay, term, everyone, before, transcript.scale), None
    else:
        reasons, steps, method = find_reasons(replay, term, everyone, transcript.scale), None, replay.model(term).name
    progress(Message("forecast.stage_reasons"), 1, 2)
    outlook = None if obstacles or replay.course else look_ahead(replay, term, everyone, assessor)
    backtest = score_terms(replay, tested, transcript, settings, with_levels=False)
    in_term = None
    if evidence and weekly:
        changes = everyone.with_columns(
            probability_before=pl.Series(replay.predictions(term).probability, dtype=pl.Float64).round(4),
            updated=weekly.updated(term),
        )
        taught = tuple(history.terms[t] for t in weekly.teachers(term)) if method == IN_TERM else ()
        in_term = week_findings(evidence, weekly.progress, changes.filter(listed), reasons, transcript.scale, taught)
        backtest = replace(backtest, week=evidence.week) if backtest and taught else backtest

    earlier = history.rows.head(int(history.edges[-2]))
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
        in_term,
    )


def signals_alone(
    transcript: Transcript, roster: Roster, scope: Scope, settings: Settings, evidence: Evidence
) -> Forecast:
    """For a school with no results yet. Nothing can be forecast, so every figure is null and every risk unknown."""
    figures = (pl.lit(None, pl.Float64).alias(name) for name in (*COLUMNS[3:7], "probability_before"))
    rows = roster.rows.filter(_listed(transcript, roster, scope), term=roster.term).sort("student", "course")
    rows = rows.with_columns(*figures, risk=pl.lit("unknown", RISK), updated=False)
    reasons = pl.DataFrame(schema=REASONS)
    progress = evidence.progress(transcript, roster.rows.sort("term", "course", "student"))
    return Forecast(
        *(transcript, roster.term, scope, SIGNALS, roster.source, settings.risk, rows.select(COLUMNS), reasons),
        *(rank_students(rows), rank_courses(rows, roster.rows.clear(), False), None, None, roster.notes),
        in_term=week_findings(evidence, progress, rows, reasons, transcript.scale),
    )


def _listed(transcript: Transcript, roster: Roster, scope: Scope) -> pl.Expr:
    wanted = transcript.select_students(cohort=scope.cohort, college=scope.college)
    listed = pl.col("student").is_in(wanted["student"].implode()) & pl.col("status").ne_missing("withdrawn")
    listed &= pl.col("course") == scope.course if scope.course else True
    if roster.rows.filter(listed, term=roster.term).is_empty():
        code = "course_not_on_roster" if scope.course else "nobody_listed"
        raise InputError(Message(f"forecast.{code}", course=scope.course, term=transcript.label(roster.term)))
    return listed


def _cautions(
    transcript: Transcript, roster: Roster, everyone: pl.DataFrame, rows: pl.DataFrame, earlier: pl.DataFrame
) -> list[Message]:
    new = rows.filter(~pl.col("course").is_in(earlier["course"].unique().implode()))["course"].unique().sort()
    away = everyone.join(transcript.students.filter(~pl.col("present")), on="student", how="semi")
    notes = []
    if len(new):
        notes.append(Message("forecast.new_courses", count=len(new), courses=list(new[:5])))
    if away.height:
        notes.append(Message("standing.away", count=away["student"].n_unique()))
    if roster.term in transcript.finished_terms:
        notes.append(Message("forecast.past_term", term=transcript.label(roster.term)))
    return notes
