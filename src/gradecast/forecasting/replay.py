"""Forecasting any term of a history from what was known before it. Forecast and backtest both go through here."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradecast.forecasting.baselines import STUDENT_AND_COURSE, Average, fit_averages
from gradecast.forecasting.calibration import Calibration, Predictions
from gradecast.forecasting.effects import Effects
from gradecast.forecasting.estimates import Estimates, Model
from gradecast.forecasting.history import History
from gradecast.forecasting.inputs import Inputs, gather_inputs
from gradecast.forecasting.inputs.enrolment import NEED_A_REAL_ROSTER
from gradecast.forecasting.inputs.subjects import Subjects
from gradecast.forecasting.past import Past
from gradecast.forecasting.pooled import POOLED, fit_pooled
from gradecast.lab.parallel import run_all
from gradecast.messages import Message, Progress

# Results of students who already had marks: with fewer to learn from, the nets are no better than an average.
FEWEST_TRAINING_ROWS = 300
# Training takes the latest terms until it has enough rows for nets this small. Older ones still inform the inputs.
FEWEST_TRAINING_TERMS, MOST_TRAINING_TERMS, ENOUGH_ROWS = 4, 24, 150_000


class Replay:
    """Terms are numbered as in the history. Inputs and fits are made once, when first needed.

    `inferred` says that the last term's roster is a guess.
    """

    # The method that is asked for, and the one course to score it on, if not all.
    method = POOLED
    course: str | None = None
    # Students with fewer earlier marks are forecast, but not scored; nor is any `course` and `term` outside these.
    earlier_marks = 3
    offerings: pl.DataFrame | None = None

    def __init__(self, history: History, seed: int = 0, inferred: bool = False) -> None:
        self.history, self.seed, self.inferred = history, seed, inferred
        self._inputs: dict[int, tuple[Inputs, dict[str, Average]]] = {}
        self._models: dict[tuple[int, str], Model] = {}
        self._estimates: dict[tuple[int, str], Estimates] = {}

    def prepare(self, terms: Iterable[int], progress: Progress, method: str = POOLED) -> None:
        """Do the long work for forecasts of these terms, reporting on the way."""
        fits = self.fitted_for(terms)
        untrained = [t for t in fits if method == POOLED and self._can_train(t) and (t, method) not in self._models]
        teaching = {earlier for t in untrained for earlier in range(self._first_training_term(t), t)}
        # The latest term has the longest past, and goes first, while there is most memory.
        needed = sorted({*fits, *teaching} - set(self._inputs), reverse=True)
        gathering = [partial(_gather, self.history, term, self._unknowable(term)) for term in needed]
        self._inputs.update(
            zip(needed, run_all(gathering, None, Message("forecast.stage_inputs"), progress), strict=True)
        )
        models = run_all([self._training(t) for t in untrained], None, Message("forecast.stage_training"), progress)
        self._models.update({(term, method): model for term, model in zip(untrained, models, strict=True)})
        for term in set(needed) - set(fits):
            del self._inputs[term]
        for term in fits:
            self.estimates(term, method)

    def fitted_for(self, terms: Iterable[int]) -> list[int]:
        """These terms, and those that calibrate them."""
        return sorted({t for term in terms for t in (term, self.previous(term)) if t is not None})

    def inputs(self, term: int) -> Inputs:
        return self._gathered(term)[0]

    def model(self, term: int, method: str = POOLED) -> Model:
        if (term, method) not in self._models:
            if method == POOLED and self._can_train(term):
                model = self._training(term)()
            else:
                model = self._gathered(term)[1][STUDENT_AND_COURSE if method == POOLED else method]
            self._models[term, method] = model
        return self._models[term, method]

    def estimates(self, term: int, method: str = POOLED) -> Estimates:
        if (term, method) not in self._estimates:
            self._estimates[term, method] = self.model(term, method).estimate(self.inputs(term))
        return self._estimates[term, method]

    def predictions(self, term: int, method: str = POOLED) -> Predictions:
        calibration, previous = Calibration(), self.previous(term)
        if previous is not None:
            rows, counted = self.history.rows_of(previous), self.inputs(previous)["unknown"] == 0
            marks, failed = (np.where(counted, v[rows], np.nan) for v in (self.history.mark, self.history.failed))
            calibration = Calibration.of(self.estimates(previous, method), marks, failed)
        return calibration.apply(self.estimates(term, method))

    def unknown(self, term: int, method: str = POOLED) -> NDArray[np.bool_]:
        """The rows of whose student the method knows nothing."""
        return self.inputs(term)["unknown"] > 0

    def scorable(self, before: int) -> list[int]:
        """The terms before `before` on which the method can be scored."""
        return self.testable(before)

    def previous(self, term: int) -> int | None:
        """The last regular term before this one that could itself be forecast."""
        return next(iter(self.testable(term)[-1:]), None)

    def testable(self, before: int) -> list[int]:
        """The regular terms before `before` in which students who already had results got more."""
        history = self.history
        return [t for t in range(1, before) if not history.short[t] and self._returning_results(t)]

    def _gathered(self, term: int) -> tuple[Inputs, dict[str, Average]]:
        if term not in self._inputs:
            self._inputs[term] = _gather(self.history, term, self._unknowable(term))
        return self._inputs[term]

    def _training(self, term: int) -> Callable[[], Model]:
        first = self._first_training_term(term)
        return partial(fit_pooled, self.history, first, [self.inputs(t) for t in range(first, term)], self.seed)

    def _returning_results(self, term: int) -> int:
        history, rows = self.history, self.history.rows_of(term)
        return int(((history.first_term[history.student[rows]] < term) & ~np.isnan(history.failed[rows])).sum())

    def _can_train(self, term: int) -> bool:
        return sum(map(self._returning_results, self.testable(term))) >= FEWEST_TRAINING_ROWS

    def _first_training_term(self, term: int) -> int:
        edges = self.history.edges
        enough = int(np.searchsorted(edges, edges[term] - ENOUGH_ROWS, side="right")) - 1
        return max(1, term - MOST_TRAINING_TERMS, min(enough, term - FEWEST_TRAINING_TERMS))

    def _unknowable(self, term: int) -> tuple[str, ...]:
        if self.inferred and term == len(self.history.terms) - 1:
            return NEED_A_REAL_ROSTER
        # Without sections a whole course would pass for one very large section.
        sections = self.history.rows["section"]
        unsectioned = sections[: self.history.edges[term]].count() and not sections[self.history.rows_of(term)].count()
        return ("section_size",) if unsectioned else ()


def _gather(history: History, term: int, unknowable: Iterable[str]) -> tuple[Inputs, dict[str, Average]]:
    past = Past(history, term)
    effects = Effects.of(past)
    plain, averages = fit_averages(past)
    inputs = gather_inputs(past, effects, Subjects(past, effects)) | plain
    for name in unknowable:
        inputs[name] = np.full_like(inputs[name], np.nan)
    return inputs, averages
