"""The one loop that runs every trainer."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Protocol

from gradecast.nets.arrays import Floats
from gradecast.nets.objective import Objective


class Trainer(Protocol):
    """An update rule. It holds only its own settings; its running state lives in the generator."""

    def epochs(self, objective: Objective, weights: Floats, limit: int) -> Iterator[Floats]:
        """The weights after each epoch. `limit` is the most epochs that will be asked for."""


def train(
    trainer: Trainer,
    objective: Objective,
    weights: Floats,
    epochs: int,
    after_epoch: Callable[[int, Floats], None] | None = None,
) -> Floats:
    """Train from `weights`, which stay as they are. `after_epoch` gets the epoch, from 1, and its weights."""
    trained = weights
    for epoch, trained in enumerate(islice(trainer.epochs(objective, weights, epochs), epochs), 1):
        if after_epoch:
            after_epoch(epoch, trained)
    return trained
