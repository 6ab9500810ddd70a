"""Trained networks with their scaling: raw inputs in, raw outputs out."""

from dataclasses import dataclass, field

import numpy as np

from gradecast.nets.arrays import Floats, Positions, blocks
from gradecast.nets.network import Network
from gradecast.nets.scaling import BLOCK_ROWS, Scaling

# A column has a floor when this share of the rows sit at its minimum.
FLOOR_SHARE = 0.05
# Finite, because JSON has no infinity.
NO_LIMITS = (-1e300, 1e300)


@dataclass(frozen=True)
class Floors:
    """Extra inputs that say "at its minimum": a mark of zero often means absence, not low ability."""

    columns: Positions = field(default_factory=lambda: np.empty(0, np.intp))
    values: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def find(cls, inputs: Floats) -> "Floors":
        least, most = inputs.min(axis=0), inputs.max(axis=0)
        at_least = inputs == least
        # A column of two values is its own flag.
        graded = ~(at_least | (inputs == most)).all(axis=0)
        columns = np.flatnonzero(graded & (at_least.sum(axis=0) >= max(FLOOR_SHARE * len(inputs), 3)))
        return cls(columns, least[columns].astype(float))

    def append_to(self, inputs: Floats) -> Floats:
        return np.hstack([inputs, inputs[:, self.columns] <= self.values]) if len(self.columns) else inputs


@dataclass(frozen=True)
class Part:
    """Networks of one shape that read the same `columns` of the scaled inputs. Their outputs are averaged."""

    network: Network
    weights: Floats
    columns: Positions
    share: float = 1.0

    def predict(self, scaled: Floats) -> Floats:
        """`(rows, outputs)`, computed in the float type of `scaled`."""
        outputs = self.network.predict(self.weights.astype(scaled.dtype), scaled[:, self.columns])
        return np.asarray(outputs.mean(axis=0).T)


@dataclass(frozen=True)
class Predictor:
    """The sum of its parts, each times its share, kept within `limits`."""

    input_scaling: Scaling
    parts: tuple[Part, ...]
    target_scaling: Scaling
    floors: Floors = field(default_factory=Floors)
    limits: tuple[float, float] = NO_LIMITS

    def predict(self, inputs: Floats) -> Floats:
        """`(rows, outputs)` for `(rows, inputs)`. For classes, the outputs are their probabilities."""
        outputs = np.zeros((len(inputs), len(self.target_scaling.unit)))
        for block in blocks(len(inputs), BLOCK_ROWS):
            scaled = self.input_scaling.apply(self.floors.append_to(inputs[block]))
            for part in self.parts:
                outputs[block] += part.share * part.predict(scaled)
        return self.target_scaling.undo(outputs).clip(*self.limits)
