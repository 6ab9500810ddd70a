"""The default model, which needs no tuning: small ensembles, mixed by how they did on rows they had not seen.

Which network suits a table depends on how many of its inputs matter. So each inner fold ranks the inputs
afresh and trains candidates on the best 3, 6, 12 and all of them. Their held-out predictions give each
candidate a non-negative share, and the networks of all the folds make the model.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from gradecast.nets.arrays import Floats, Positions, at_most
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
from gradecast.nets.training import History, Stopping, train

FOLDS = 5
SCREENS = (3, 6, 12)
MEMBERS = 2
# Shares chosen on few rows are noisy, so they lean towards equality, with the weight of this many rows.
SHARE_PRIOR = 5
# Ranking inputs, choosing shares and training a net of a few units gain nothing from more rows than these.
# A table that can spare as many for its held-out fold needs only that one.
ENOUGH_ROWS = 4000

SMOOTH_UNITS, SMOOTH_EPOCHS, SMOOTH_INPUTS = 4, 30, 24
# From smaller weights the evidence shuts the hidden units off before they have learnt anything.
SMOOTH_START = 1.5

WIDE_UNITS, WIDE_RATE, WIDE_EPOCHS, WIDE_STEPS = 32, 0.01, 30, (500, 8000)
# Weight decay is this over the number of rows, as a fixed prior would be.
WIDE_PRIOR = 100
DEEP_LAYERS, DEEP_ROWS = (64, 32), 1000

Candidate = Callable[[Examples, np.random.Generator], tuple[Network, Floats, History]]


def fit_blend(examples: Examples, seed: int = 0) -> Fit:
    """The history is of one fold of the candidate with the largest share."""
    rng = np.random.default_rng(seed)
    scaled, empty = _scale(examples)
    held_out: dict[int, list[Floats]] = defaultdict(list)
    trained: dict[int, list[Part]] = defaultdict(list)
    answers, histories = [], {}
    for kept, held in _folds(len(scaled), rng):
        answers.append(scaled.targets[held])
        sample = scaled[kept[at_most(ENOUGH_ROWS, len(kept), rng)]]
        ranked = forward_selection(sample.inputs, sample.targets, SMOOTH_INPUTS)
        for number, (candidate, columns) in enumerate(_candidates(scaled, ranked)):
            rows = Examples(scaled.inputs[np.ix_(kept, columns)], scaled.targets[kept], scaled.classes)
            network, weights, histories[number] = candidate(rows, rng)
            trained[number].append(Part(network, weights, columns))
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
    for fold in range(min(FOLDS, rows)):
        yield np.delete(order, slice(fold, None, FOLDS)), order[fold::FOLDS]


def _candidates(scaled: Examples, ranked: Positions) -> Iterator[tuple[Candidate, Positions]]:
    """The same number in the same order for every fold, whatever its ranking."""
    every = np.arange(scaled.inputs.shape[1])
    ranked = ranked if len(ranked) else every[:1]
    screens = [ranked[:count] for count in SCREENS if count < len(every)]
    if not scaled.classes:
        yield from ((_smooth, columns) for columns in [*screens, ranked])
    yield from ((_wide, columns) for columns in [*screens, every])
    if scaled.classes or len(scaled) >= DEEP_ROWS:
        yield _deep, every


def _smooth(rows: Examples, rng: np.random.Generator) -> tuple[Network, Floats, History]:
    """Bayesian-regularised nets of a few tansig units, with a linear bypass."""
    rows = rows[at_most(ENOUGH_ROWS, len(rows), rng)]
    sizes = (rows.inputs.shape[1], SMOOTH_UNITS, rows.targets.shape[1])
    network = Network(sizes, ("tansig", "purelin"), bypass=True)
    objective = Objective(network, rows.inputs, SquaredError(rows.targets.T.copy()))
    runs = [
        train(BayesianRegularisation(), objective, start[None], SMOOTH_EPOCHS, stopping=Stopping())
        for start in SMOOTH_START * random_start(network, MEMBERS, rng)
    ]
    return network, np.vstack([run.weights for run in runs]), runs[0].history


def _wide(
    rows: Examples, rng: np.random.Generator, hidden: tuple[int, ...] = (WIDE_UNITS,)
) -> tuple[Network, Floats, History]:
    """ReLU nets under Adam, which follow kinks and interactions and scale to any number of rows."""
    last, loss = ("softmax", CrossEntropy) if rows.classes else ("purelin", SquaredError)
    sizes = (rows.inputs.shape[1], *hidden, rows.targets.shape[1])
    network = Network(sizes, ("poslin",) * len(hidden) + (last,))
    batch_size = max(128, min(len(rows) // 200, 512))
    batches = math.ceil(len(rows) / batch_size)
    steps = np.clip(WIDE_EPOCHS * batches, *WIDE_STEPS)
    adam = Adam(WIDE_RATE, batch_size, WIDE_PRIOR / len(rows), cool=True, seed=int(rng.integers(2**32)))
    objective = Objective(network, rows.inputs, loss(rows.targets.T.copy()))
    weights, history = train(
        adam, objective, random_start(network, MEMBERS, rng), math.ceil(steps / batches), stopping=Stopping()
    )
    return network, weights, history


def _deep(rows: Examples, rng: np.random.Generator) -> tuple[Network, Floats, History]:
    return _wide(rows, rng, DEEP_LAYERS)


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
