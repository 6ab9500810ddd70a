"""Replaying past terms, each from what was known before it, beside the plain averages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from gradecast.forecasting import scores
from gradecast.forecasting.baselines import COURSE_MEAN, STUDENT_AND_COURSE
from gradecast.forecasting.course_net_replay import replay_for
from gradecast.forecasting.history import History, enrolments
from gradecast.forecasting.outlook_backtest import backtest_outlook
from gradecast.forecasting.pooled import POOLED
from gradecast.forecasting.replay import Replay
from gradecast.forecasting.rows import forecast_rows
from gradecast.forecasting.week_net import IN_TERM
from gradecast.messages import InputError, Message, Progress
from gradecast.records.settings import Settings
from gradecast.records.transcript import PROTECTED, Transcript

DEFAULT_TERMS = 4
EARLIER_MARKS = Replay.earlier_marks
ALL_TERMS = "all"
METHODS = (POOLED, STUDENT_AND_COURSE, COURSE_MEAN)


@dataclass(frozen=True)
class Backtest:
    """`scores` has a row per term and method, then one per method for all terms together.

    `rows` has each scored forecast of `method` with its `actual` mark and whether it `failed`.
    """

    transcript: Transcript
    terms: tuple[str, ...]
    scores: pl.DataFrame
    rows: pl.DataFrame
    talk_list: dict[str, float | None]
    calibration: pl.DataFrame
    bands: pl.DataFrame
    groups: pl.DataFrame
    levels: pl.DataFrame | None
    notes: tuple[Message, ...]
    method: str = POOLED
    # With in-term records: the week replayed, a row of scores for each week, and the people left unmatched.
    week: int | None = None
    weeks: pl.DataFrame | None = None
    unmatched: pl.DataFrame | None = None

    @property
    def thin(self) -> bool:
        """Whether there were too few fails for any rate of them to mean much."""
        return self.rows["failed"].sum() < scores.FEWEST_CASES

    def overall(self, method: str | None = None) -> dict[str, float | None]:
        return (
            self.scores.filter(term=ALL_TERMS, method=method or self.method).drop("term", "method").row(0, named=True)
        )


def run_backtest(
    transcript: Transcript,
    settings: Settings,
    terms: Sequence[str],
    seed: int,
    progress: Progress,
    method: str = POOLED,
) -> Backtest:
    """Of the given terms, or of the last few regular ones."""
    replay = replay_to_test(transcript, terms, seed, method)
    known = replay.history.terms
    numbers = sorted(map(known.index, set(terms))) or replay.testable(len(known))[-DEFAULT_TERMS:]
    if numbers:
        replay.prepare(numbers, progress)
    backtest = score_terms(replay, numbers, transcript, settings, with_levels=True)
    if backtest is None:
        raise InputError(Message("forecast.backtest_nothing", marks=EARLIER_MARKS))
    return backtest


def replay_to_test(transcript: Transcript, terms: Sequence[str], seed: int, method: str) -> Replay:
    """Of the finished terms, up to the last of `terms`."""
    finished = transcript.finished_terms
    if len(finished) < 2:
        raise InputError(Message("forecast.backtest_one_term", terms=[*map(transcript.label, finished)] or ["-"]))
    rows = enrolments(transcript).filter(pl.col("term") <= min(max(terms or finished), finished[-1]))
    if unusable := [term for term in terms if term not in finished[1:] or not rows.filter(term=term).height]:
        raise InputError(Message("forecast.backtest_bad_terms", terms=unusable, possible=finished[1:]))
    return replay_for(method, transcript, History.of(transcript, rows), seed)


def score_terms(
    replay: Replay, terms: Sequence[int], transcript: Transcript, settings: Settings, with_levels: bool
) -> Backtest | None:
    """None where no student of those terms can be scored."""
    methods = dict.fromkeys((replay.method, *METHODS))
    parts = [scored_rows(replay, term, method, transcript, settings) for term in terms for method in methods]
    parts = [part.filter(course=replay.course) for part in parts] if replay.course else parts
    if not any(part.height for part in parts):
        return None
    names = replay.history.terms
    untrained = [transcript.label(names[term]) for term in terms if replay.model(term).name != POOLED]
    subject = "in_term" if replay.method == IN_TERM else "forecast"
    return replace(
        judge(pl.concat(parts), replay.method, transcript),
        levels=backtest_outlook(replay, terms, transcript, settings) if with_levels else None,
        notes=(Message(f"{subject}.backtest_untrained", terms=untrained),) if untrained else (),
    )


def judge(scored: pl.DataFrame, method: str, transcript: Transcript) -> Backtest:
    """From the `scored_rows` of `method` and of those that it is compared with."""
    measures = scores.measures(transcript.scale)

    def measured(**group: str) -> pl.DataFrame:
        """One group at a time, since the measures take several times the memory of their rows."""
        names = {"term": ALL_TERMS, **group}
        return scored.filter(**group).select(*(pl.lit(text).alias(name) for name, text in names.items()), *measures)

    groups = scored.lazy().select("term", "method").unique(maintain_order=True).collect()
    by_term = pl.concat(measured(**group) for group in groups.iter_rows(named=True))
    overall = pl.concat(measured(method=name) for name in groups["method"].unique(maintain_order=True))
    rows = scored.drop("method", "record").filter(scored["method"] == method)
    return Backtest(
        transcript,
        tuple(by_term["term"].unique(maintain_order=True)),
        pl.concat([by_term, overall]),
        rows,
        scores.talk_list(rows),
        scores.by_tenth(rows),
        scores.by_band(rows),
        scores.by_group(rows, transcript.students, (*PROTECTED, "college", "cohort")),
        levels=None,
        notes=(),
        method=method,
    )


def scored_rows(replay: Replay, term: int, method: str, transcript: Transcript, settings: Settings) -> pl.DataFrame:
    history, inputs = replay.history, replay.inputs(term)
    earlier = history.student[: history.edges[term]][~np.isnan(history.failed[: history.edges[term]])]
    results = np.bincount(earlier, minlength=history.students)[history.student[history.rows_of(term)]]
    rows = forecast_rows(replay, term, transcript.scale, settings.risk, method)
    rows = rows.select(
        *("student", "course", "term", "predicted", "low", "high", "fail_probability", "risk", "failed"),
        actual="grade",
        method=pl.lit(method),
        record=inputs["plain_student"],
    ).filter(pl.Series(results >= replay.earlier_marks), pl.col("failed").is_not_null())
    if replay.offerings is None:
        return rows
    return rows.join(replay.offerings, on=["course", "term"], how="semi", maintain_order="left")
