"""Forecasting a term with a net for each course. The plain average serves the rows that no net can."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from gradecast.forecasting.averages import Codes
from gradecast.forecasting.baselines import MEAN_ERROR_PER_SIGMA, STUDENT_AND_COURSE
from gradecast.forecasting.calibration import Calibration, Predictions
from gradecast.forecasting.course_net import CourseNet, clean, fit_course_net, has_enough, marks_of, side_by_side
from gradecast.forecasting.estimates import Estimates, starting_log_odds
from gradecast.forecasting.history import History
from gradecast.forecasting.pooled import POOLED
from gradecast.forecasting.replay import Replay
from gradecast.lab.parallel import is_shared, run_all
from gradecast.messages import InputError, Message, Progress, no_progress
from gradecast.nets.arrays import Floats
from gradecast.records.transcript import Transcript

COURSE_NET = "course-net"
# Every task that goes to another process takes all the marks along, so a term's courses go in this many batches.
BATCHES = 32


@dataclass(frozen=True)
class Served:
    """The `rows` of a term's roster that one net forecasts, with each one's student and related `marks`."""

    net: CourseNet
    rows: Codes
    marks: pl.DataFrame


@dataclass(frozen=True)
class TermNets:
    """`marks` are the cleaned marks from before the term, and `cleaning` says how they came about."""

    marks: pl.DataFrame
    cleaning: pl.DataFrame
    courses: dict[str, Served]


class CourseNetReplay(Replay):
    """With a `course`, only that one gets a net. Its forecasts are the same as when all do."""

    method = COURSE_NET

    def __init__(
        self, transcript: Transcript, history: History, seed: int, inferred: bool = False, course: str | None = None
    ) -> None:
        super().__init__(history, seed, inferred)
        self.transcript, self.course = transcript, course
        self._nets: dict[int, TermNets] = {}

    def prepare(self, terms: Iterable[int], progress: Progress, method: str = POOLED) -> None:
        terms = list(terms)
        super().prepare(terms, progress, method)
        for term in self.fitted_for(terms):
            self.nets(term, progress)

    def nets(self, term: int, progress: Progress = no_progress) -> TermNets:
        if term not in self._nets:
            history = self.history
            marks, cleaning = clean(history.rows[: history.edges[term]])
            roster = history.rows[history.rows_of(term)].select("student", "course").with_row_index("row")
            # A net has learnt from first sittings of courses that give marks.
            roster = roster.filter(
                (history.previous[history.rows_of(term)] < 0) & (self.inputs(term)["pass_or_fail"] == 0)
            )
            classes = roster.filter(pl.col("course") == self.course if self.course else True).partition_by("course")
            stage = Message("course_net.stage", term=self.transcript.label(history.terms[term]))
            size = math.ceil(len(classes) / BATCHES) if classes and is_shared() else 1
            fit = partial(_serve_all, replace(self.transcript, marks=self.transcript.marks.clear()), marks, self.seed)
            tasks = [partial(fit, classes[first : first + size]) for first in range(0, len(classes), size)]
            courses = dict(chain.from_iterable(run_all(tasks, None, stage, progress)))
            self._nets[term] = TermNets(marks, cleaning, courses)
        return self._nets[term]

    def predictions(self, term: int, method: str = POOLED) -> Predictions:
        if method != COURSE_NET:
            return super().predictions(term, method)
        plain = super().predictions(term, STUDENT_AND_COURSE)
        columns = {name: values.astype(float) for name, values in vars(plain).items()}
        for course, served in self.nets(term).courses.items():
            for name, values in vars(self._calibration(term, course).apply(self._estimate(term, served))).items():
                columns[name][served.rows] = values
        return Predictions(**columns)

    def share_of_scale(self, marks: Floats) -> Floats:
        scale = self.transcript.scale
        return np.clip((marks - scale.low) / scale.span, 0, 1)

    def _estimate(self, term: int, served: Served) -> Estimates:
        net, inputs = served.net, {name: values[served.rows] for name, values in self.inputs(term).items()}
        mark = self.share_of_scale(net.predict(net.inputs(marks_of(served.marks))))
        sigma = net.sigma / self.transcript.scale.span
        log_odds = starting_log_odds(inputs, mark, self.history.pass_mark, sigma)
        return Estimates(mark, log_odds, np.full(len(mark), sigma * MEAN_ERROR_PER_SIGMA))

    def _calibration(self, term: int, course: str) -> Calibration:
        """By the course's own last forecast alone, so that no course depends on which others were asked for."""
        previous = self.previous(term)
        if previous is None or not (served := self.nets(previous).courses.get(course)):
            return Calibration()
        rows = self.history.edges[previous] + served.rows
        return Calibration.of(self._estimate(previous, served), self.history.mark[rows], self.history.failed[rows])


def _serve_all(
    transcript: Transcript, marks: pl.DataFrame, seed: int, classes: Sequence[pl.DataFrame]
) -> list[tuple[str, Served]]:
    """For each of these courses that can have a net."""
    found = []
    for rows in classes:
        course = rows["course"][0]
        if net := fit_course_net(transcript, marks, course, rows["student"], seed):
            related = side_by_side(rows["student"], marks, net.related)
            enough = has_enough(marks_of(related))
            found.append((course, Served(net, rows["row"].to_numpy()[enough].astype(np.intp), related.filter(enough))))
    return found


def replay_for(
    method: str, transcript: Transcript, history: History, seed: int, inferred: bool = False, course: str | None = None
) -> Replay:
    if method not in (POOLED, COURSE_NET):
        raise InputError(Message("records.bad_choice", option="method", value=method, choices=(POOLED, COURSE_NET)))
    return (
        Replay(history, seed, inferred)
        if method == POOLED
        else CourseNetReplay(transcript, history, seed, inferred, course)
    )
