"""Several candidates on one split, several runs each, and the choice among them on the validation rows."""

import time
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from statistics import fmean, pstdev

import polars as pl

from gradecast.lab.baselines import Predict, baselines, method_name
from gradecast.lab.options import Options
from gradecast.lab.parallel import run_all
from gradecast.lab.problem import Problem
from gradecast.lab.scores import Scores, score
from gradecast.lab.splits import Parts, by_shares
from gradecast.messages import InputError, Message, Progress
from gradecast.nets import History, Recipe, fit_blend, fit_radial_basis

# Hundreds of fits on more rows would take hours and choose the same.
MAX_ROWS = 20_000
# Taken from the training rows where a split sets none aside.
VALIDATION_SHARE = 0.15
LIBRARIES = {"logistic": "sklearn.linear_model", "blend": "scipy.optimize"}


@dataclass(frozen=True)
class Trial:
    """One run. `seconds` are of CPU time. Only a single back-propagation network has a `history`."""

    validation: Scores
    test: Scores
    seconds: float
    history: History | None


@dataclass(frozen=True)
class Candidate:
    """`method` is "bp", with a `recipe`, or "rbf", "blend" or a baseline's name.

    If any run could not be finished, `failure` says why and there are no `trials`.
    """

    name: str
    method: str
    recipe: Recipe | None = None
    trials: tuple[Trial, ...] = ()
    failure: Message | None = None

    @property
    def validation_error(self) -> float:
        return fmean(trial.validation.error for trial in self.trials)


@dataclass(frozen=True)
class Contest:
    """`best` had the least mean validation error. `rows` counts training, validation and test rows."""

    target: str
    inputs: tuple[str, ...]
    classes: tuple[str, ...]
    rows: tuple[int, int, int]
    candidates: tuple[Candidate, ...]
    best: Candidate
    notes: tuple[Message, ...]

    def table(self) -> pl.DataFrame:
        """A row for each candidate, with means over its runs. The scores by name are on the test rows."""
        return pl.DataFrame(map(self._row, self.candidates), infer_schema_length=None)

    def _row(self, candidate: Candidate) -> dict[str, object]:
        recipe, trials = candidate.recipe, candidate.trials
        row: dict[str, object] = {
            "candidate": candidate.name,
            "hidden": recipe and ",".join(map(str, recipe.hidden)),
            "transfers": recipe and ",".join(recipe.transfers),
            "trainer": recipe and recipe.trainer_for(bool(self.classes)),
            "start": recipe and recipe.start,
            "chosen": candidate.name == self.best.name,
            "runs": len(trials),
        }
        if not trials:
            return row
        row["validation_error"] = candidate.validation_error
        row["validation_spread"] = pstdev(trial.validation.error for trial in trials) if trials[1:] else None
        for name in vars(trials[0].test):
            row[name] = _mean([getattr(trial.test, name) for trial in trials])
        row["epochs"] = _mean([trial.history.epochs if trial.history else None for trial in trials])
        row["seconds"] = fmean(trial.seconds for trial in trials)
        return row


def hold_contest(
    problem: Problem, entrants: list[Candidate], options: Options, runs: int, progress: Progress
) -> Contest:
    """The baselines are shown beside the entrants, and a note says if one did better than the best."""
    training, validation, test = options.shares()
    if not validation:
        training, validation = training * (1 - VALIDATION_SHARE), training * VALIDATION_SHARE
    split = by_shares(problem, (training, validation, test), options.seed, MAX_ROWS)
    parts, plain = split.encode(problem), baselines(bool(problem.classes))
    field = [*entrants, *(Candidate(name, name) for name in plain)]
    plan = [(one, run) for one in field for run in range(1 if one.method in plain else runs)]
    tasks = [partial(_run, one, parts, problem.full_marks, options.seed + run) for one, run in plan]
    outcomes = run_all(tasks, options.jobs, Message("lab.stage_trials"), progress)
    judged = [
        _judged(one, [outcome for (ran, _), outcome in zip(plan, outcomes, strict=True) if ran is one]) for one in field
    ]
    finished = [one for one in judged[: len(entrants)] if one.trials]
    if not finished:
        raise InputError(*[one.failure for one in judged if one.failure][:1])
    best = min(finished, key=lambda one: one.validation_error)
    notes = [*problem.notes, *_findings(best, judged, judged[len(entrants) :])]
    if len(problem.table) > MAX_ROWS:
        notes.append(Message("lab.sampled", rows=MAX_ROWS, total=len(problem.table)))
    return Contest(problem.target, problem.inputs, problem.classes, split.sizes, tuple(judged), best, tuple(notes))


def _run(candidate: Candidate, parts: Parts, full_marks: float | None, seed: int) -> Trial | Message:
    # Loading a library is no part of a method's time.
    if library := LIBRARIES.get(candidate.method):
        import_module(library)
    began = time.process_time()
    try:
        predict, history = _learn(candidate, parts, seed)
    except InputError as error:
        return error.problems[0]
    seconds = time.process_time() - began
    validation, test = (
        score(predict(rows.inputs), rows.targets, full_marks) for rows in (parts.validation, parts.test)
    )
    return Trial(validation, test, seconds, history)


def _learn(candidate: Candidate, parts: Parts, seed: int) -> tuple[Predict, History | None]:
    if candidate.recipe:
        fit = candidate.recipe.fit(parts.training, parts.validation, seed)
        return fit.predictor.predict, fit.history
    if candidate.method == "blend":
        return fit_blend(parts.training, seed, curve=False).predictor.predict, None
    if candidate.method == "rbf":
        return fit_radial_basis(parts.training, parts.validation, seed=seed).predict, None
    return baselines(parts.training.classes)[candidate.method](parts.training), None


def _judged(candidate: Candidate, outcomes: list[Trial | Message]) -> Candidate:
    trials = tuple(outcome for outcome in outcomes if isinstance(outcome, Trial))
    failure = next((outcome for outcome in outcomes if isinstance(outcome, Message)), None)
    return replace(candidate, trials=() if failure else trials, failure=failure)


def _findings(best: Candidate, field: list[Candidate], plain: list[Candidate]) -> list[Message]:
    notes = []
    strongest = min(plain, key=lambda one: one.validation_error)
    if strongest.validation_error <= best.validation_error:
        notes.append(Message("lab.none_better", baseline=method_name(strongest.method)))
    if best.recipe and set(best.recipe.transfers) == {"purelin"}:
        notes.append(Message("lab.linear_network"))
    if failed := [one for one in field if one.failure]:
        notes.append(Message("lab.candidates_failed", names=[one.name for one in failed], why=failed[0].failure))
    return notes


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
