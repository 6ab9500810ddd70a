"""The default model, which needs no tuning: small ensembles, mixed by how they did on rows they had not seen.

Which network suits a table depends on how many of its inputs matter. So each inner fold ranks the inputs
afresh and trains candidates on the best 2, 4, 8, 16 and all of them. Their held-out predictions give each
candidate a non-negative share, and the networks of all the folds make the model.
"""

import math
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
from gradecast.nets.training import History, Run, Stopping, train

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
RELU_EPOCHS, RELU_STEPS = 30, (250, 8000)
# The fewest steps get the higher rate, so that they carry the weights as far as twice as many would.
RELU_RATES = (0.01, 0.02)
# Weight decay is this over the number of rows, as a fixed prior would be.
RELU_PRIOR = 50

# From each fold's rows: the network, a row of weights for each fold, and how the training went.
Trained = tuple[Network, Floats, History]
Candidate = Callable[[list[Examples], np.random.Generator, Stopping | None], Trained]


def fit_blend(examples: Examples, seed: int = 0, curve: bool = True) -> Fit:
    """The history is that of the candidate with the largest share. Without `curve` it holds no losses."""
    rng = np.random.default_rng(seed)
    scaled, empty = _scale(examples)
    kept, held = zip(*_folds(len(scaled), rng), strict=True)
    samples = (scaled[rows[at_most(ENOUGH_ROWS, len(rows), rng)]] for rows in kept)
    rankings = [forward_selection(sample.inputs, sample.targets, max(SCREENS)) for sample in samples]
    trained, held_out, histories = [], [], []
    for candidate, count in _candidates(scaled):
        screens = _screens(rankings, count, scaled.inputs.shape[1])
        folds = [
            Examples(scaled.inputs[np.ix_(rows, columns)], scaled.targets[rows], scaled.classes)
            for rows, columns in zip(kept, screens, strict=True)
        ]
        network, weights, history = candidate(folds, rng, Stopping() if curve else None)
        nets = [Part(network, weights[[fold]], columns) for fold, columns in enumerate(screens)]
        held_out.append(np.vstack([net.predict(scaled.inputs[rows]) for net, rows in zip(nets, held, strict=True)]))
        trained.append(nets)
        histories.append(history)
    shares = _shares(held_out, scaled.targets[np.concatenate(held)])
    parts = tuple(
        replace(net, share=float(share) / len(nets))
        for share, nets in zip(shares, trained, strict=True)
        for net in nets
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


def _candidates(scaled: Examples) -> Iterator[tuple[Candidate, int]]:
    """Each with the number of inputs that it reads."""
    width = scaled.inputs.shape[1]
    counts = [*(count for count in SCREENS if count < width), width]
    if not scaled.classes:
        yield from ((partial(_one_by_one, _smooth), count) for count in counts[: len(SCREENS)])
        yield partial(_one_by_one, _linear), width
    yield from ((partial(_relu, WIDE), count) for count in counts)
    if scaled.classes or len(scaled) >= DEEP_ROWS:
        yield partial(_relu, DEEP), width


def _screens(rankings: list[Positions], count: int, width: int) -> list[Positions]:
    """Each fold's best columns, as many for one as for another, so that their nets have one shape."""
    count = count if count == width else min(count, *map(len, rankings))
    return [ranked[:count] if 0 < count < width else np.arange(count or 1) for ranked in rankings]


def _one_by_one(
    learn: Callable[[Examples, np.random.Generator, Stopping | None], tuple[Network, Run]],
    folds: list[Examples],
    rng: np.random.Generator,
    stopping: Stopping | None,
) -> Trained:
    """The history is the first fold's."""
    networks, runs = zip(*(learn(rows, rng, stopping) for rows in folds), strict=True)
    return networks[0], np.vstack([run.weights for run in runs]), runs[0].history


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
    hidden: tuple[int, ...], folds: list[Examples], rng: np.random.Generator, stopping: Stopping | None
) -> Trained:
    """ReLU nets under Adam, which follow kinks and interactions and scale to any number of rows.

    The folds' nets train side by side, since a step of one so small is mostly Python's overhead.
    """
    first, rows = folds[0], min(map(len, folds))
    last, loss = ("softmax", CrossEntropy) if first.classes else ("purelin", SquaredError)
    sizes = (first.inputs.shape[1], *hidden, first.targets.shape[1])
    network = Network(sizes, ("poslin",) * len(hidden) + (last,))
    batch_size = 64 if rows < DEEP_ROWS else max(128, min(rows // 200, 512))
    batches = math.ceil(rows / batch_size)
    epochs = math.ceil(np.clip(RELU_EPOCHS * batches, *RELU_STEPS) / batches)
    rate = max(RELU_RATES[0], RELU_RATES[1] * RELU_STEPS[0] / (epochs * batches))
    adam = Adam(rate, batch_size, RELU_PRIOR / rows, cool=True, seed=int(rng.integers(2**32)))
    # A lone fold is a large one, and is not copied.
    inputs = np.stack([fold.inputs[:rows] for fold in folds], axis=1) if len(folds) > 1 else first.inputs
    objective = Objective(network, inputs, loss(np.stack([fold.targets[:rows].T for fold in folds])))
    return network, *train(adam, objective, random_start(network, len(folds), rng), epochs, stopping=stopping)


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
