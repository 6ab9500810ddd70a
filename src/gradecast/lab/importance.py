"""Which factors matter: how much worse the held-out predictions get when one column is shuffled."""

import math
from dataclasses import dataclass

import numpy as np

from gradecast.lab.encoding import Encoder
from gradecast.nets import Examples, Predictor
from gradecast.nets.arrays import Floats

# Few test rows are repeated up to the first number, and many are sampled down to the second.
FEWEST_ROWS, MOST_ROWS = 300, 1000


@dataclass(frozen=True)
class Factor:
    """`rise` is in the mean squared error. `share` is its part of all the rises above zero."""

    column: str
    rise: float
    share: float


def error_rises(predictor: Predictor, encoder: Encoder, test: Examples, seed: int) -> Floats:
    """One for each input. The flags of one category column move together."""
    rng = np.random.default_rng(seed)
    repeated = np.tile(rng.permutation(len(test))[:MOST_ROWS], math.ceil(FEWEST_ROWS / len(test)))
    rows, shuffle = test[repeated], rng.permutation(len(repeated))

    def error(span: slice) -> float:
        inputs = rows.inputs.copy()
        inputs[:, span] = inputs[shuffle, span]
        return float(((predictor.predict(inputs) - rows.targets) ** 2).sum(axis=1).mean())

    unshuffled = error(slice(0))
    return np.array([error(span) - unshuffled for _, span in encoder.spans()])


def rank_factors(columns: tuple[str, ...], rises: Floats) -> tuple[Factor, ...]:
    positive = np.maximum(rises, 0)
    shares = positive / (positive.sum() or 1)
    factors = map(Factor, columns, rises.tolist(), shares.tolist())
    return tuple(sorted(factors, key=lambda factor: -factor.rise))
