"""The radial-basis network of MATLAB's `newrb`: Gaussian units on training rows, added one at a time."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gradecast.messages import InputError, Message
from gradecast.nets.arrays import Floats, at_most, blocks
from gradecast.nets.fitting import Examples
from gradecast.nets.least_squares import least_squares, with_ones
from gradecast.nets.scaling import BLOCK_ROWS, Scaling
from gradecast.nets.selection import forward_selection

# Centres come from at most so many rows, by their fit to at most so many. All rows set the output layer.
CANDIDATES, SELECTION_ROWS = 1000, 4000
DEFAULT_UNITS = 150
# Spreads to try, as multiples of the typical distance between two rows.
SPREADS = (0.25, 0.5, 1.0, 2.0, 4.0)
VALIDATION_SHARE = 0.2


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
    squares = (scaled**2).sum(axis=1)[:, None] - 2 * scaled @ centres.T + (centres**2).sum(axis=1)
    # Far from a centre the output is as good as zero, and subnormal numbers are slow.
    return np.asarray(np.exp2(-np.minimum(squares / spread**2, 200)))


def _errors_by_size(net: RadialBasis, rows: Examples, judge: Examples) -> tuple[Floats, Floats]:
    """The mean squared errors on `rows` and on `judge` with 0, 1, 2… units, from one QR factorisation."""
    basis, triangle = np.linalg.qr(with_ones(net.units(rows.inputs)))
    coefficients = basis.T @ rows.targets
    judge_basis = np.linalg.solve(triangle.T, with_ones(net.units(judge.inputs)).T).T

    def errors(columns: Floats, targets: Floats) -> Floats:
        outputs = np.cumsum(columns[:, :, None] * coefficients, axis=1)
        return np.asarray(((outputs - targets[:, None]) ** 2).mean(axis=(0, 2)))

    return errors(basis, rows.targets), errors(judge_basis, judge.targets)
