"""Forecasting any term as at the end of one of its weeks, having learnt from the same week of earlier terms."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradecast.behaviour.classes import Classes
from gradecast.behaviour.progress import find_progress
from gradecast.forecasting.averages import average, total
from gradecast.forecasting.calibration import Calibration, Predictions
from gradecast.forecasting.inputs import Inputs
from gradecast.forecasting.pooled import POOLED
from gradecast.forecasting.replay import Replay
from gradecast.forecasting.week_net import IN_TERM, WeekNet, fit_week_net, indicator_inputs
from gradecast.messages import Message, Progress
from gradecast.nets.arrays import Floats
from gradecast.records.in_term import InTerm
from gradecast.records.transcript import Transcript

# Each term learnt from needs a forecast of its own from before it, and platforms change.
MOST_TRAINING_TERMS = 6
# The inputs of the forecast before the term that the nets see again.
OF_THE_RECORD = ("unknown", "fails", "retake")


@dataclass(frozen=True)
class Evidence:
    """The matched `records`, the `week` up to which they count, and the people who could not be matched."""

    records: InTerm
    week: int
    unmatched: pl.DataFrame

    def progress(self, transcript: Transcript, enrolled: pl.DataFrame) -> pl.DataFrame:
        """Of the enrolments, by their `row`. The last term is open if it has no results."""
        last = str(enrolled["term"].max())
        open_term = None if last in transcript.finished_terms else last
        named = enrolled.join(
            transcript.students.select("student", "name"), on="student", how="left", maintain_order="left"
        )
        return find_progress(self.records, Classes.of(named, self.records, self.week, open_term))


class WeekReplay(Replay):
    """A row with nothing recorded keeps the forecast of `before`, whose fits all weeks share."""

    method = IN_TERM
    earlier_marks = 0

    def __init__(self, before: Replay, transcript: Transcript, evidence: Evidence) -> None:
        vars(self).update(vars(before))
        self.progress = evidence.progress(transcript, self.history.rows)
        self.offerings = self.progress.drop_nulls("last_day").select("course", "term").unique()
        self._nets: dict[int, WeekNet | None] = {}

    @cached_property
    def recorded(self) -> list[int]:
        """The terms of which anything was known by this week."""
        names = set(self.progress.drop_nulls("last_day")["term"].unique())
        return [term for term, name in enumerate(self.history.terms) if name in names]

    def scorable(self, before: int) -> list[int]:
        decided = (
            t for t in self.recorded if t < before and not np.isnan(self.history.failed[self.history.rows_of(t)]).all()
        )
        return [term for term in decided if not self.history.short[term] and self.net(term)]

    def prepare(self, terms: Iterable[int], progress: Progress, method: str = POOLED) -> None:
        terms = list(terms)
        taught = {earlier for term in terms for earlier in self.teachers(term) if earlier}
        super().prepare(sorted({*terms, *taught}), progress, method)
        for done, term in enumerate(terms):
            progress(Message("in_term.stage_training"), done, len(terms))
            self.net(term)

    def net(self, term: int) -> WeekNet | None:
        if term not in self._nets:
            self._nets[term] = None
            if earlier_terms := self.teachers(term):
                parts = [self.week_inputs(earlier) for earlier in earlier_terms]
                inputs = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
                rows = np.concatenate([np.arange(*self.history.edges[t : t + 2]) for t in earlier_terms])
                self._nets[term] = fit_week_net(self.history, rows, inputs, self.seed)
        return self._nets[term]

    def week_inputs(self, term: int) -> Inputs:
        history = self.history
        rows = history.rows_of(term)
        offering = history.offering[rows]
        if term:
            before, record = self.estimates(term), {name: self.inputs(term)[name] for name in OF_THE_RECORD}
            mark, log_odds = before.mark, before.log_odds
        else:
            # Nothing came before the first term, which is only ever learnt from.
            marks, failed = (values[rows][~np.isnan(values[rows])] for values in (history.mark, history.failed))
            mark = np.full(len(offering), average(marks, default=history.pass_mark))
            log_odds = np.full(len(offering), np.log((failed.sum() + 1) / ((1 - failed).sum() + 1)))
            record = {name: np.full(len(offering), 1.0 * (name == "unknown")) for name in OF_THE_RECORD}

        def against_class(values: Floats) -> Floats:
            means: Floats = total(offering, values, 0) / np.bincount(offering).clip(1)
            return values - means[offering]

        return {
            **{name: values[rows] for name, values in self._indicators.items()},
            "before_mark": mark,
            "before_log_odds": log_odds,
            "mark_gap": against_class(mark),
            "log_odds_gap": against_class(log_odds),
            **{name: against_class(values) for name, values in record.items()},
        }

    def updated(self, term: int) -> NDArray[np.bool_]:
        """Which of the term's rows have records of a kind that earlier terms can explain."""
        net = self.net(term)
        return net.has_evidence(self.week_inputs(term)) if net else np.zeros(len(self.inputs(term)["unknown"]), bool)

    def unknown(self, term: int, method: str = POOLED) -> NDArray[np.bool_]:
        return super().unknown(term) & ~self.updated(term) if method == IN_TERM else super().unknown(term)

    def predictions(self, term: int, method: str = POOLED) -> Predictions:
        before = super().predictions(term, POOLED if method == IN_TERM else method)
        if method != IN_TERM or not (net := self.net(term)):
            return before
        now, updated = self._calibration(term).apply(net.estimate(self.week_inputs(term))), self.updated(term)
        return Predictions(
            *(np.where(updated, *pair) for pair in zip(vars(now).values(), vars(before).values(), strict=True))
        )

    def _calibration(self, term: int) -> Calibration:
        previous = self.teachers(term)[-1]
        if not (net := self.net(previous)):
            return Calibration()
        rows, counted = self.history.rows_of(previous), self.updated(previous)
        marks, failed = (np.where(counted, values[rows], np.nan) for values in (self.history.mark, self.history.failed))
        return Calibration.of(net.estimate(self.week_inputs(previous)), marks, failed)

    def teachers(self, term: int) -> list[int]:
        """The terms that this one learns from. A short term's fourth week is nothing like a regular one's."""
        return [t for t in self.recorded if t < term and not self.history.short[t]][-MOST_TRAINING_TERMS:]

    @cached_property
    def _indicators(self) -> Inputs:
        known = indicator_inputs(self.progress)
        table = np.full((known.width - 1, len(self.history.student)), np.nan, np.float32)
        table[:, known["row"].to_numpy()] = known.drop("row").to_numpy().T
        return dict(zip(known.columns[1:], table, strict=True))
