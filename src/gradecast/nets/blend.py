"""The default model, which needs no tuning: small ensembles, mixed by how they did on rows they had not seen.

Which network suits a table depends on how many of its inputs matter. So each inner fold ranks the inputs
afresh and trains candidates on the best 2, 4, 8, 16 and all of them. Their held-out predictions give each
candidate a non-negative share, and the networks of all the folds make the model.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from gradecast.nets.arrays import Floats, Positions, at_most
from gradecast.nets.conjugate_gradient import ScaledConjugateGradient
from gradecast.nets.fitting import Examples, Fit
from gradecast.nets.levenberg_marquardt import BayesianRegularisation
from gradecast.nets.losses import CrossEntropy, SquaredError
from gradecast.nets.mini_batch import Adam
from gradecast.nets.network import Network
from gradecast.nets.objective import Objective
from gradecast.nets.predictor import Floors, Part, Predictor
from gradecast.nets.scaling import Scaling
from gradecast.nets.selection import forward_selection
from gradecast.nets.starts import random_start
from gradecast.nets.training import Run, Stopping, train

# A small table gets more folds, so that each net sees nine tenths of it.
FOLDS, SMALL_FOLDS, SMALL_ROWS = 5, 10, 2000
SCREENS = (2, 4, 8, 16)
# Shares chosen on few rows are noisy, so they lean towards equality, with the weight of this many rows.
SHARE_PRIOR = 5
# Ranking inputs, choosing shares and training a net of a few units gain nothing from more rows than these.
# A table that can spare as many for its held-out fold needs only that one.
ENOUGH_ROWS = 4000

SMOOTH_UNITS, SMOOTH_EPOCHS = 4, 30
# From smaller weights the evidence shuts the hidden units off before they have learnt anything.
SMOOTH_START = 2.0

# Past this many weights, conjugate gradients are much quicker than solving for the step.
LINEAR_WEIGHTS, LINEAR_EPOCHS = 500, 10

WIDE, DEEP, DEEP_ROWS = (32,), (64, 32), 1000
RELU_RATE, RELU_EPOCHS, RELU_STEPS = 0.01, 30, (500, 8000)
# Weight decay is this over the number of rows, as a fixed prior would be.
RELU_PRIOR = 50

Candidate = Callable[[Examples, np.random.Generator, Stopping | None], tuple[Network, Run]]


def fit_blend(examples: Examples, seed: int = 0) -> Fit:
    """The history is the first fold's, for the candidate with the largest share."""
    rng = np.random.default_rng(seed)
    scaled, empty = _scale(examples)
    held_out: dict[int, list[Floats]] = defaultdict(list)
    trained: dict[int, list[Part]] = defaultdict(list)
    answers, histories = [], []
    for fold, (kept, held) in enumerate(_folds(len(scaled), rng)):
        answers.append(scaled.targets[held])
        sample = scaled[kept[at_most(ENOUGH_ROWS, len(kept), rng)]]
        ranked = forward_selection(sample.inputs, sample.targets, max(SCREENS))
        for number, (candidate, columns) in enumerate(_candidates(scaled, ranked)):
            rows = Examples(scaled.inputs[np.ix_(kept, columns)], scaled.targets[kept], scaled.classes)
            network, run = candidate(rows, rng, None if fold else Stopping())
            histories.append(run.history)
            trained[number].append(Part(network, run.weights, columns))
            held_out[number].append(trained[number][-1].predict(scaled.inputs[held]))
    shares = _shares([np.vstack(outputs) for outputs in held_out.values()], np.vstack(answers))
    parts = tuple(
        replace(part, share=float(share) / len(folds))
        for share, folds in zip(shares, trained.values(), strict=True)
        for part in folds
        if share > 0
    )
    return Fit(replace(empty, parts=parts), histories[int(shares.argmax())])


def _scale(examples: Examples) -> tuple[Examples, Predictor]:
    """The examples as the networks see them, and a predictor that lacks only its parts."""
    floors = Floors.find(examples.inputs)
    inputs, targets = floors.append_to(examples.inputs), examples.targets
    of_inputs = Scaling.standard(inputs)
    of_targets = Scaling.identity(targets.shape[1]) if examples.classes else Scaling.standard(targets)
    scaled = Examples(of_inputs.apply(inputs, np.float32), of_targets.apply(targets, np.float32))
    return replace(scaled, classes=examples.classes), Predictor(of_inputs, (), of_targets, floors)


def _folds(rows: int, rng: np.random.Generator) -> Iterator[tuple[Positions, Positions]]:
    order = rng.permutation(rows)
    if rows >= FOLDS * ENOUGH_ROWS:
        yield np.sort(order[ENOUGH_ROWS:]), order[:ENOUGH_ROWS]
        return
    folds = min(SMALL_FOLDS if rows < SMALL_ROWS else FOLDS, rows)
    for fold in range(folds):
        yield np.delete(order, slice(fold, None, folds)), order[fold::folds]


def _candidates(scaled: Examples, ranked: Positions) -> Iterator[tuple[Candidate, Positions]]:
    """The same number in the same order for every fold, whatever its ranking."""
    every = np.arange(scaled.inputs.shape[1])
    ranked = ranked if len(ranked) else every[:1]
    screens = [ranked[:count] for count in SCREENS if count < len(every)]
    if not scaled.classes:
        yield from ((_smooth, columns) for columns in [*screens, every][: len(SCREENS)])
        yield _linear, every
    yield from ((partial(_relu, WIDE), columns) for columns in [*screens, every])
    if scaled.classes or len(scaled) >= DEEP_ROWS:
        yield partial(_relu, DEEP), every


def _smooth(rows: Examples, rng: np.random.Generator, stopping: Stopping | None) -> tuple[Network, Run]:
    """A Bayesian-regularised net of a few tansig units, with a linear bypass."""
    rows = rows[at_most(ENOUGH_ROWS, len(rows), rng)]
    network = Network((rows.inputs.shape[1], SMOOTH_UNITS, rows.targets.shape[1]), ("tansig", "purelin"), True)
    objective = Objective(network, rows.inputs, SquaredError(rows.targets.T.copy()))
    start = SMOOTH_START * random_start(network, 1, rng)
    return network, train(BayesianRegularisation(), objective, start, SMOOTH_EPOCHS, stopping=stopping)


def _linear(rows: Examples, rng: np.random.Generator, stopping: Stopping | None) -> tuple[Network, Run]:
    """Bayesian ridge regression, for tables where many inputs each matter a little."""
    network = Network((rows.inputs.shape[1], rows.targets.shape[1]), ("purelin",))
    objective = Objective(network, rows.inputs, SquaredError(rows.targets.T.copy()))
    trainer = BayesianRegularisation() if network.n_weights <= LINEAR_WEIGHTS else ScaledConjugateGradient()
    return network, train(trainer, objective, random_start(network, 1, rng), LINEAR_EPOCHS, stopping=stopping)


def _relu(
    hidden: tuple[int, ...], rows: Examples, rng: np.random.Generator, stopping: Stopping | None
) -> tuple[Network, Run]:
    """A ReLU net under Adam, which follows kinks and interactions and scales to any number of rows."""
    last, loss = ("softmax", CrossEntropy) if rows.classes else ("purelin", SquaredError)
    sizes = (rows.inputs.shape[1], *hidden, rows.targets.shape[1])
    network = Network(sizes, ("poslin",) * len(hidden) + (last,))
    batch_size = max(128, min(len(rows) // 200, 512))
    batches = math.ceil(len(rows) / batch_size)
    epochs = math.ceil(np.clip(RELU_EPOCHS * batches, *RELU_STEPS) / batches)
    adam = Adam(RELU_RATE, batch_size, RELU_PRIOR / len(rows), cool=True, seed=int(rng.integers(2**32)))
    objective = Objective(network, rows.inputs, loss(rows.targets.T.copy()))
    return network, train(adam, objective, random_start(network, 1, rng), epochs, stopping=stopping)


def _shares(outputs: list[Floats], targets: Floats) -> Floats:
    """The non-negative shares, summing to one, whose mixture has the least squared error."""
    from scipy.optimize import nnls

    errors = np.stack([(output - targets).ravel() for output in outputs], axis=1).astype(float)
    errors /= np.linalg.norm(errors, axis=0).min() or 1.0
    count = len(outputs)
    ridge = math.sqrt(SHARE_PRIOR / len(targets)) * np.eye(count)
    # Minimising |errors w|² + |ridge w|² + (sum(w) - 1)² gives a multiple of the constrained solution.
    system = np.vstack([errors, ridge, np.ones(count)])
    shares = nnls(system, np.append(np.zeros(len(system) - 1), 1))[0]
    return np.asarray(shares / shares.sum())
