"""What every way of fitting takes and gives."""

from dataclasses import dataclass

import numpy as np

from gradecast.nets.arrays import Floats, Rows
from gradecast.nets.predictor import Predictor
from gradecast.nets.training import History


@dataclass(frozen=True)
class Examples:
    """`(rows, inputs)` and `(rows, outputs)` in their own units. Classes are a column of flags each."""

    inputs: Floats
    targets: Floats
    classes: bool = False

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: Rows) -> "Examples":
        return Examples(self.inputs[rows], self.targets[rows], self.classes)

    def hold_out(self, share: float, rng: np.random.Generator) -> tuple["Examples", "Examples | None"]:
        """The rest, and a random `share` of the rows, or None where that comes to no row."""
        held, order = min(round(share * len(self)), len(self) - 1), rng.permutation(len(self))
        return (self[order[held:]], self[order[:held]]) if held else (self, None)


@dataclass(frozen=True)
class Fit:
    """A trained model and how its training went. Losses are on the scaled targets."""

    predictor: Predictor
    history: History


def probabilities(outputs: Floats) -> Floats:
    """`(rows, classes)` outputs made to sum to one, as those of logsig or least squares do not."""
    positive = np.maximum(outputs, 1e-12)
    return np.asarray(positive / positive.sum(axis=1, keepdims=True))
