"""How good predictions are. A figure that the rows leave undefined is None, never NaN."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gradecast.nets.arrays import Floats
from gradecast.nets.fitting import probabilities

# The studies count a forecast as right when, rounded, it is within this many points in 100.
POINTS = 3


@dataclass(frozen=True)
class NumberScores:
    """`mape` is a percentage, over the rows whose actual value is not zero. `within_3` is a share.

    It needs the full marks, which no values show: a best mark of 39 may be out of 40 or of 100.
    """

    rmse: float
    mae: float
    mape: float | None
    r: float | None
    within_3: float | None

    @property
    def error(self) -> float:
        """What candidates are chosen by."""
        return self.rmse


@dataclass(frozen=True)
class ClassScores:
    """`balanced_accuracy` is the mean over classes of the share found. `brier` judges the probabilities."""

    accuracy: float
    balanced_accuracy: float
    macro_f1: float
    brier: float

    @property
    def error(self) -> float:
        """What candidates are chosen by: on few rows it is steadier than accuracy."""
        return self.brier


Scores = NumberScores | ClassScores


def score(outputs: Floats, targets: Floats, full_marks: float | None) -> Scores:
    if targets.shape[1] > 1:
        return class_scores(outputs, targets)
    return number_scores(outputs[:, 0], targets[:, 0], full_marks)


def number_scores(predicted: Floats, actual: Floats, full_marks: float | None) -> NumberScores:
    misses, nonzero = np.abs(predicted - actual), actual != 0
    varied = all(values.std() > 1e-12 * np.abs(values).max() for values in (predicted, actual))
    return NumberScores(
        rmse=float(np.sqrt((misses**2).mean())),
        mae=float(misses.mean()),
        mape=float(100 * (misses[nonzero] / np.abs(actual[nonzero])).mean()) if nonzero.any() else None,
        r=float(np.corrcoef(predicted, actual)[0, 1]) if varied else None,
        within_3=_within_points(predicted, actual, full_marks / 100) if full_marks else None,
    )


def _within_points(predicted: Floats, actual: Floats, point: float) -> float:
    return float((np.abs(np.round(predicted / point) - actual / point) <= POINTS + 1e-9).mean())


def class_scores(outputs: Floats, targets: Floats) -> ClassScores:
    counts = confusion(outputs, targets)
    right, actual, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    present, involved = actual > 0, actual + predicted > 0
    return ClassScores(
        accuracy=float(right.sum() / len(targets)),
        balanced_accuracy=float((right[present] / actual[present]).mean()),
        macro_f1=float((2 * right[involved] / (actual + predicted)[involved]).mean()),
        brier=float(((probabilities(outputs) - targets) ** 2).sum(axis=1).mean()),
    )


def lead_over_baselines(outputs: Mapping[str, Floats], targets: Floats) -> tuple[str, float, float]:
    """The best baseline, how far "network" is ahead of it, and that lead's standard error over the same rows."""
    classes = targets.shape[1] > 1
    losses = {
        name: 1.0 * (values.argmax(axis=1) != targets.argmax(axis=1)) if classes else (values - targets)[:, 0] ** 2
        for name, values in outputs.items()
    }
    ours = losses.pop("network")
    rival = min(losses, key=lambda name: float(losses[name].mean()))
    gains = losses[rival] - ours
    error = float(gains.std(ddof=1)) / len(gains) ** 0.5
    if classes:
        return rival, float(gains.mean()), error
    own, theirs = (max(float(squares.mean()), 1e-300) ** 0.5 for squares in (ours, losses[rival]))
    # The difference of two roots is that of their squares over their sum.
    return rival, 1 - own / theirs, error / (own + theirs) / theirs


def confusion(outputs: Floats, targets: Floats) -> np.ndarray:
    """Counts, with a row for each actual class and a column for each predicted one."""
    size = targets.shape[1]
    cells = targets.argmax(axis=1) * size + outputs.argmax(axis=1)
    return np.bincount(cells, minlength=size * size).reshape(size, size)
