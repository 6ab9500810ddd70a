"""`train`: a model for a table, and an honest account of how good it is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from gradecast.lab.baselines import baselines
from gradecast.lab.encoding import Encoder
from gradecast.lab.importance import Factor, error_rises, rank_factors
from gradecast.lab.limits import possible_range
from gradecast.lab.model import Model
from gradecast.lab.options import Options
from gradecast.lab.parallel import run_all
from gradecast.lab.problem import Problem, prepare
from gradecast.lab.ranges import Ranges
from gradecast.lab.scores import NumberScores, Scores, confusion, lead_over_baselines, score
from gradecast.lab.splits import Split, by_folds, by_shares
from gradecast.messages import Message, Progress, no_progress
from gradecast.nets import Examples, Fit, History, RadialRecipe, Recipe, fit_blend, one_thread
from gradecast.nets.arrays import Floats

# Up to this size one test share is too few rows to trust, so the blend is scored on every row in turn.
FOLDS, FOLDED_ROWS = 5, 2000
# Each worker needs the table and its matrices to itself, so a larger one is trained on in one process.
PARALLEL_BYTES = 50_000_000

Design = Recipe | RadialRecipe


@dataclass(frozen=True)
class Training:
    """Everything but `model` and `history` is measured on rows that the model judged had not seen.

    `recipe` is None for the blend. `rows` counts the training, validation and test rows of each of `folds`.
    `scores` has "network" and then the baselines. `held_out` has `row`, a position in the user's table,
    `actual`, and the columns of `Model.describe`. `confusion` has a row for each actual class.
    `lead` is over the better baseline, `rival`: a share of its RMSE, or a difference in accuracy.
    `lead_error` is the standard error of that.
    """

    model: Model
    recipe: Design | None
    target: str
    inputs: tuple[str, ...]
    classes: tuple[str, ...]
    full_marks: float | None
    rows: tuple[int, int, int]
    folds: int
    scores: dict[str, Scores]
    rival: str
    lead: float
    lead_error: float
    confusion: tuple[tuple[int, ...], ...]
    history: History
    held_out: pl.DataFrame
    factors: tuple[Factor, ...]
    notes: tuple[Message, ...]


@dataclass(frozen=True)
class _Tested:
    """One split's model, with each method's outputs on the test rows."""

    encoder: Encoder
    fit: Fit
    outputs: dict[str, Floats]
    targets: Floats
    rises: Floats


def train(
    table: pl.DataFrame, target: str, options: Options | None = None, progress: Progress = no_progress
) -> Training:
    """A single network is returned as it was tested. The blend, once tested, is trained again on all rows."""
    options = options or Options()
    problem, recipe = prepare(table, target, options), options.design()
    splits = _splits(problem, recipe, options)
    stage = Message("lab.stage_training")
    if recipe:

        def watch(epoch: int, loss: float) -> None:
            progress(Message("lab.stage_epoch", loss=loss), epoch, recipe.epochs)

        with one_thread():
            tests = [_test(problem, splits[0], recipe, options.seed, watch)]
        progress(stage, recipe.epochs, recipe.epochs)
        encoder, fit = tests[0].encoder, tests[0].fit
    else:
        tasks: list[Callable[[], Any]] = [partial(fit_all_rows, problem, options.seed)]
        tasks += [partial(_test, problem, split, None, options.seed) for split in splits]
        long = len(problem.table) > FOLDED_ROWS
        jobs = options.jobs if problem.table.estimated_size() < PARALLEL_BYTES else 1
        (encoder, fit), *tests = run_all(tasks, jobs, stage, progress, long)

    targets = np.vstack([test.targets for test in tests])
    outputs = {name: np.vstack([test.outputs[name] for test in tests]) for name in tests[0].outputs}
    scores = {name: score(values, targets, problem.full_marks) for name, values in outputs.items()}
    scores = {name: _without_r(s) if name == "mean" else s for name, s in scores.items()}
    predicted = outputs["network"]
    model = Model(encoder, fit.predictor, None if problem.classes else Ranges.learn(predicted[:, 0], targets[:, 0]))
    tested = np.concatenate([split.test for split in splits])
    answers = pl.DataFrame({"row": problem.origin[tested], "actual": problem.table[target].gather(tested)})
    rival, lead, lead_error = lead_over_baselines(outputs, targets)
    return Training(
        model=model,
        recipe=recipe,
        target=target,
        inputs=problem.inputs,
        classes=problem.classes,
        full_marks=problem.full_marks,
        rows=splits[0].sizes,
        folds=len(splits),
        scores=scores,
        rival=rival,
        lead=lead,
        lead_error=lead_error,
        confusion=tuple(map(tuple, confusion(predicted, targets).tolist())) if problem.classes else (),
        history=fit.history,
        held_out=answers.hstack(model.describe(predicted)).sort("row"),
        factors=rank_factors(
            tuple(role.name for role in encoder.inputs), np.mean([test.rises for test in tests], axis=0)
        ),
        notes=(*problem.notes, *_findings(problem, recipe, fit, splits[0], targets)),
    )


def _splits(problem: Problem, recipe: Design | None, options: Options) -> list[Split]:
    if not recipe and not options.split and len(problem.table) <= FOLDED_ROWS:
        return by_folds(problem, FOLDS, options.seed)
    split = by_shares(problem, options.shares(), options.seed)
    if recipe and recipe.stops_on_validation(bool(problem.classes)):
        return [split]
    # The blend and trainbr need no validation rows, so they train on them.
    return [Split(np.union1d(split.training, split.validation), split.validation[:0], split.test)]


def _test(
    problem: Problem,
    split: Split,
    recipe: Design | None,
    seed: int,
    on_loss: Callable[[int, float], None] | None = None,
) -> _Tested:
    parts = split.encode(problem)
    if recipe:
        fit = recipe.fit(parts.training, parts.validation, seed, on_loss=on_loss)
    else:
        fit = _bounded_blend(parts.training, seed, curve=False)
    outputs = {"network": fit.predictor.predict(parts.test.inputs)}
    for name, learn in baselines(parts.test.classes).items():
        outputs[name] = learn(parts.training)(parts.test.inputs)
    rises = error_rises(fit.predictor, parts.encoder, parts.test, seed)
    return _Tested(parts.encoder, fit, outputs, parts.test.targets, rises)


def fit_all_rows(problem: Problem, seed: int) -> tuple[Encoder, Fit]:
    """The default model, with no rows held back to score it."""
    encoder = problem.encoder(problem.table)
    return encoder, _bounded_blend(encoder.examples(problem.table), seed)


def _bounded_blend(examples: Examples, seed: int, curve: bool = True) -> Fit:
    """A blend that forecasts no impossible mark. A single network is left as the studies had it."""
    fit = fit_blend(examples, seed, curve)
    return replace(fit, predictor=replace(fit.predictor, limits=possible_range(examples.targets)))


def _without_r(scores: Scores) -> Scores:
    """The mean differs a little from fold to fold, which would give it a correlation that means nothing."""
    return replace(scores, r=None) if isinstance(scores, NumberScores) else scores


def _findings(problem: Problem, recipe: Design | None, fit: Fit, split: Split, targets: Floats) -> list[Message]:
    notes = []
    if not problem.classes and (zeros := int((targets == 0).sum())):
        notes.append(Message("lab.mape_skips_zeros", rows=zeros))
    if not recipe:
        return [*notes, Message("lab.refitted", rows=len(problem.table))]
    shape = fit.predictor.parts[0].network
    if shape.is_linear:
        notes.append(Message("lab.linear_network"))
    if isinstance(recipe, Recipe) and shape.n_weights > len(split.training):
        notes.append(Message("lab.more_weights_than_rows", weights=shape.n_weights, rows=len(split.training)))
    return notes
