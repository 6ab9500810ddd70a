"""The `course-rating` net, from a course's outcome vector to its rating, beside least squares and the mean.

Each course is left out in turn. The nets that leave one out train side by side, as the members of one ensemble.
"""

from dataclasses import dataclass

import numpy as np

from gradecast.lab.presets import PRESETS
from gradecast.nets import Adam, Network, Objective, SquaredError, random_start, train
from gradecast.nets.arrays import Floats, Positions, at_most

NET, LINE, MEAN = METHODS = ("network", "least-squares", "mean")
FEWEST_COURSES = 5
# Of a larger matrix, so many courses are left out, and so many learnt from.
MOST_LEFT_OUT, MOST_COURSES = 200, 1000
# The preset's shape, but with weight decay: its 121 weights would fit a few dozen courses exactly.
EPOCHS, RATE, DECAY = 80, 0.06, 0.1
KEPT_MEMBERS = 10
# A method takes over from a simpler one only if its error is this much smaller.
MARGIN = 0.05


@dataclass(frozen=True)
class Rater:
    """`line` is least squares' weights and intercept; `nets` has a row of weights for each member."""

    mean: float
    line: Floats
    nets: Floats

    def rate(self, vectors: Floats) -> dict[str, Floats]:
        """Each method's rating of `(courses, outcomes)` vectors."""
        outputs = _network(vectors.shape[1]).predict(self.nets, vectors.astype(self.nets.dtype))
        return {
            NET: outputs.mean(axis=0)[0].astype(float),
            LINE: (_with_ones(vectors) @ self.line).clip(0, 1),
            MEAN: np.full(len(vectors), self.mean),
        }


@dataclass(frozen=True)
class Trial:
    """`unseen` has each method's ratings of the `left_out` courses, and `errors` their root mean squared errors."""

    rater: Rater
    left_out: Positions
    unseen: dict[str, Floats]
    errors: dict[str, float]

    @property
    def best(self) -> str:
        simple = LINE if self.errors[LINE] < (1 - MARGIN) * self.errors[MEAN] else MEAN
        return NET if self.errors[NET] < (1 - MARGIN) * min(self.errors[LINE], self.errors[MEAN]) else simple


def learn_ratings(vectors: Floats, ratings: Floats, seed: int) -> Trial:
    rng = np.random.default_rng(seed)
    used = np.arange(len(ratings))[at_most(MOST_COURSES, len(ratings), rng)]
    left_out = used[at_most(MOST_LEFT_OUT, len(used), rng)]
    others = np.array([used[used != course] for course in left_out])
    network, means = _network(vectors.shape[1]), ratings[others].mean(axis=1)
    start = np.repeat(random_start(network, 1, rng), len(left_out), axis=0)
    level = means.clip(0.01, 0.99)
    network.layers(start)[-1][1][:, 0, 0] = np.log(level / (1 - level))
    loss = SquaredError(ratings[others][:, None].astype(np.float32))
    objective = Objective(network, vectors[others.T].astype(np.float32), loss)
    nets = train(Adam(RATE, MOST_COURSES, DECAY, cool=True), objective, start, EPOCHS).weights

    design = _with_ones(vectors)
    lines = np.array([np.linalg.lstsq(design[rows], ratings[rows])[0] for rows in (*others, used)])
    unseen = {
        NET: network.predict(nets, vectors[left_out][None].astype(np.float32))[:, 0, 0].astype(float),
        LINE: (design[left_out] * lines[:-1]).sum(axis=1).clip(0, 1),
        MEAN: means,
    }
    errors = {method: float(np.sqrt(np.mean((guess - ratings[left_out]) ** 2))) for method, guess in unseen.items()}
    kept = nets[at_most(KEPT_MEMBERS, len(nets), rng)]
    return Trial(Rater(float(ratings[used].mean()), lines[-1], kept), left_out, unseen, errors)


def _network(outcomes: int) -> Network:
    return PRESETS["course-rating"].recipe.network(outcomes, 1, classes=False)


def _with_ones(vectors: Floats) -> Floats:
    return np.hstack([vectors, np.ones((len(vectors), 1))])
