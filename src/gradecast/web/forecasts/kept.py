"""A run's findings, from its folder, and as much of them as a visitor may see."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import polars as pl
from django.db.models import Q, QuerySet

from gradecast.forecasting.backtest import Backtest
from gradecast.forecasting.forecast import SIGNALS, Forecast
from gradecast.forecasting.narrowing import anonymous_beyond, narrowed
from gradecast.forecasting.related_courses import Related
from gradecast.messages import Message
from gradecast.reports.course_net_report import course_net_report
from gradecast.reports.forecast_report import forecast_report, forecast_table, signals_report
from gradecast.reports.report import Report, Table
from gradecast.reports.words import Words
from gradecast.web import store
from gradecast.web.accounts.models import OFFICE
from gradecast.web.forecasts.models import Run
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import records_of
from gradecast.web.pages.visit import Visit


@dataclass(frozen=True)
class Kept:
    """Its transcripts have no marks: those are the folder's table `marks`. `terms` sums them up."""

    forecast: Forecast
    terms: pl.DataFrame
    related: Related | None = None

    @cached_property
    def cited(self) -> pl.DataFrame:
        """How often each `other_course` was a reason in each `course`, the most often first."""
        cited = self.forecast.reasons.filter(reason="related").group_by("course", "other_course").agg(cited=pl.len())
        return cited.sort("course", "cited", "other_course", descending=[False, True, False])


@dataclass(frozen=True)
class Worded:
    """A forecast in one language, by the same functions as the command's report."""

    forecast: Forecast
    words: Words

    @cached_property
    def report(self) -> Report:
        return (course_net_report if self.forecast.steps else forecast_report)(self.forecast, self.words)

    @property
    def file(self) -> Report:
        """What is downloaded. Signals alone come without a forecast's empty sections."""
        return signals_report(self.forecast, self.words) if self.forecast.method == SIGNALS else self.report

    @cached_property
    def page(self) -> Mapping[str, Any]:
        return self.report.page()

    def table(self, name: str) -> Table:
        return next(table for table in self.report.tables if table.name == name)


def visible_runs(visit: Visit) -> QuerySet[Run]:
    """Their figures are narrowed to the visitor's own students when shown."""
    account, runs = visit.account, Run.objects.select_related("job", "by", "snapshot")
    if account.runs_the_site:
        return runs
    own_college = Q(college=account.college) & ~Q(folder="") if account.role == OFFICE else Q(pk=0)
    return runs.filter(Q(by=account) | Q(overall=True) | own_college)


def latest_runs(visit: Visit, count: int = 1) -> list[Run]:
    return standing_runs(visit.snapshot)[:count]


def standing_runs(snapshot: Snapshot) -> list[Run]:
    """The overall runs, newest first; but a term under way has its weeks' runs first, as they know more."""
    runs = Run.objects.filter(overall=True, superseded=False).select_related("snapshot").order_by("-pk")[:40]
    finished = records_of(snapshot).last_finished
    standing = (run for run in runs if run.stands_in(snapshot))
    return sorted(standing, key=lambda run: not (run.week and run.term > finished))


def current_run(visit: Visit) -> Run | None:
    """The latest forecast of a term that is not over."""
    return next((run for run in latest_runs(visit) if run.term > visit.records.last_finished), None)


def looks_ahead(visit: Visit, run: Run) -> bool:
    """Whether a student may be shown the run: its term is not over, and its imports stand."""
    return run.term > visit.records.last_finished and run.stands_in(visit.snapshot)


def staleness(visit: Visit, run: Run | None) -> list[Message]:
    return [Message("run.outdated")] if run and run.snapshot_id != visit.snapshot.pk else []


def kept_of(run: Run) -> Kept:
    return _kept(run.folder)


def worded(run: Run, words: Words) -> Worded:
    return _whole(run.folder, words)


def worded_for(visit: Visit, run: Run) -> Worded:
    return (
        worded(run, visit.words) if visit.scope.everyone else _part(run.folder, visit.words, tuple(visit.scope.numbers))
    )


def forecasts_of(run: Run, words: Words, students: pl.Series) -> tuple[Forecast, Table]:
    """Just the table of forecasts, for a student or two."""
    forecast = narrowed(replace(kept_of(run).forecast, backtest=None), students)
    return forecast, forecast_table(forecast, words)


def outcome_for(visit: Visit, run: Run) -> Backtest | None:
    outcome = _outcome(run.outcome) if run.outcome else None
    return anonymous_beyond(outcome, visit.scope.numbers) if outcome and not visit.scope.everyone else outcome


@lru_cache(maxsize=4)
def _kept(folder: str) -> Kept:
    return store.load(folder, "kept", Kept)


@lru_cache(maxsize=2)
def _outcome(folder: str) -> Backtest:
    return store.load(folder, "outcome", Backtest)


@lru_cache(maxsize=4)
def _whole(folder: str, words: Words) -> Worded:
    return Worded(_kept(folder).forecast, words)


# One for each counsellor or college at work.
@lru_cache(maxsize=32)
def _part(folder: str, words: Words, students: tuple[str, ...]) -> Worded:
    return Worded(narrowed(_kept(folder).forecast, pl.Series(students, dtype=pl.String)), words)
