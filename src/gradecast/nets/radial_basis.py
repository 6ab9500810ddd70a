"""The radial-basis network of MATLAB's `newrb`: Gaussian units on training rows, added one at a time."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gradecast.messages import InputError, Message
from gradecast.nets.arrays import Floats, at_most, blocks
from gradecast.nets.fitting import Examples, Fit
from gradecast.nets.least_squares import least_squares, with_ones
from gradecast.nets.network import Network
from gradecast.nets.predictor import Part, Predictor
from gradecast.nets.scaling import BLOCK_ROWS, Scaling
from gradecast.nets.selection import forward_selection
from gradecast.nets.training import History
from gradecast.nets.transfers import RADIAL, radial

# Centres come from at most so many rows, by their fit to at most so many. All rows set the output layer.
CANDIDATES, SELECTION_ROWS = 1000, 4000
DEFAULT_UNITS = 150
# Spreads to try, as multiples of the typical distance between two rows.
SPREADS = (0.25, 0.5, 1.0, 2.0, 4.0)
VALIDATION_SHARE = 0.2
# The sharpness at which a unit gives a half at a distance of one: the toolbox's 0.8326.
HALF_AT_ONE = math.sqrt(math.log(2))


@dataclass(frozen=True)
class RadialBasis:
    """A unit's output falls to a half at `spread` from its centre, on inputs scaled to [-1, 1].

    `weights` are `(1 + units, outputs)`, the bias first.
    """

    scaling: Scaling
    centres: Floats
    spread: float
    weights: Floats

    def predict(self, inputs: Floats) -> Floats:
        """`(rows, outputs)` for `(rows, inputs)`."""
        parts = blocks(len(inputs), BLOCK_ROWS)
        return np.vstack([with_ones(self.units(inputs[block])) @ self.weights for block in parts])

    def units(self, inputs: Floats) -> Floats:
        """The `(rows, units)` outputs of the hidden layer."""
        return _gaussians(self.scaling.apply(inputs), self.centres, self.spread)

    def as_predictor(self) -> Predictor:
        """The same function, in the form that a model file holds. A layer needs a unit, even one of no weight."""
        lacking, (units, inputs), outputs = not len(self.centres), self.centres.shape, self.weights.shape[1]
        centres, weights = (np.pad(rows, ((0, int(lacking)), (0, 0))) for rows in (self.centres, self.weights))
        layers = (centres, np.full(len(centres), HALF_AT_ONE / self.spread), weights[1:].T, weights[0])
        network = Network((inputs, units or 1, outputs), (RADIAL, "purelin"))
        part = Part(network, np.concatenate([layer.ravel() for layer in layers])[None], np.arange(inputs))
        return Predictor(self.scaling, (part,), Scaling.identity(outputs))


@dataclass(frozen=True)
class RadialRecipe:
    """Stands in for a `Recipe`. As in the toolbox, an epoch adds one unit."""

    epochs: int = DEFAULT_UNITS

    def stops_on_validation(self, classes: bool) -> bool:
        return True

    def fit(
        self,
        training: Examples,
        validation: Examples | None,
        seed: int,
        on_loss: Callable[[int, float], None] | None = None,
    ) -> Fit:
        began = time.process_time()
        net = fit_radial_basis(training, validation, seed=seed)
        unit = float((Scaling.to_range(training.targets).unit ** 2).mean())
        rows = training[at_most(SELECTION_ROWS, len(training), np.random.default_rng(seed))]
        loss, judged = (tuple((errors / unit).tolist()) for errors in _errors_by_size(net, rows, validation or rows))
        seconds = (time.process_time() - began,) * len(loss)
        history = History(seconds, loss, judged if validation else (), "validation", len(net.centres))
        return Fit(net.as_predictor(), history)


def fit_radial_basis(
    examples: Examples,
    validation: Examples | None = None,
    spread: float | None = None,
    units: int | None = None,
    goal: float = 0.0,
    seed: int = 0,
) -> RadialBasis:
    """Add units until there are `units` or the mean squared error meets `goal`.

    The spread if not given, and the size if neither `units` nor `goal` is, are chosen on `validation`, or
    failing that on a fifth of the rows.
    """
    if spread is not None and not spread > 0:
        raise InputError(Message("nets.bad_spread"))
    if units is not None and not 1 <= units <= CANDIDATES:
        raise InputError(Message("nets.out_of_range", option="units", least=1, most=CANDIDATES))
    rng = np.random.default_rng(seed)
    choose_size = units is None and not goal
    rows = examples
    if validation is None and (choose_size or spread is None):
        rows, validation = examples.hold_out(VALIDATION_SHARE, rng)
    rows, judge = (part[at_most(SELECTION_ROWS, len(part), rng)] for part in (rows, validation or rows))
    scaling = Scaling.to_range(examples.inputs)
    inputs = scaling.apply(rows.inputs)
    candidates = inputs[at_most(CANDIDATES, len(inputs), rng)]
    distance = math.sqrt(2 * inputs.var(axis=0).sum()) or 1.0
    tried = []
    for width in [spread] if spread else [distance * factor for factor in SPREADS]:
        most = units or (CANDIDATES if goal else DEFAULT_UNITS)
        centres = candidates[forward_selection(_gaussians(inputs, candidates, width), rows.targets, most)]
        fitted, judged = _errors_by_size(RadialBasis(scaling, centres, width, np.empty(0)), rows, judge)
        size = int(judged.argmin()) if choose_size else min(int((fitted > goal).sum()), len(centres))
        tried.append((judged[size], RadialBasis(scaling, centres[:size], width, np.empty(0))))
    best = min(tried, key=lambda pair: pair[0])[1]
    parts = (examples[block] for block in blocks(len(examples), BLOCK_ROWS))
    return replace(best, weights=least_squares((best.units(part.inputs), part.targets) for part in parts))


def _gaussians(scaled: Floats, centres: Floats, spread: float) -> Floats:
    return radial(centres, HALF_AT_ONE / spread, scaled.T).T


def _errors_by_size(net: RadialBasis, rows: Examples, judge: Examples) -> tuple[Floats, Floats]:
    """The mean squared errors on `rows` and on `judge` with 0, 1, 2… units, from one QR factorisation."""
    basis, triangle = np.linalg.qr(with_ones(net.units(rows.inputs)))
    coefficients = basis.T @ rows.targets
    judge_basis = np.linalg.solve(triangle.T, with_ones(net.units(judge.inputs)).T).T

    def errors(columns: Floats, targets: Floats) -> Floats:
        outputs = np.cumsum(columns[:, :, None] * coefficients, axis=1)
        return np.asarray(((outputs - targets[:, None]) ** 2).mean(axis=(0, 2)))

    return errors(basis, rows.targets), errors(judge_basis, judge.targets)
