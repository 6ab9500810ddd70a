"""The one loop that runs every trainer, stops it and keeps its history."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np

from gradecast.nets.arrays import Floats
from gradecast.nets.objective import Objective

StopReason = Literal["goal", "epochs", "time", "gradient", "mu", "validation", "diverged"]

# A loss this many times the starting one will not come back.
DIVERGED = 1e6


class State(NamedTuple):
    """Where a trainer stands. It fills in the loss and the gradient's norm if it has them anyway."""

    weights: Floats
    loss: float | None = None
    gradient_norm: float = math.inf

    @classmethod
    def at(cls, weights: Floats, loss: float, gradient: Floats) -> "State":
        return cls(weights, loss, math.sqrt(np.vdot(gradient, gradient)))


class Trainer(Protocol):
    """An update rule. It holds only its own settings; its running state lives in the generator."""

    @property
    def min_gradient(self) -> float:
        """The gradient norm under which training has converged."""

    def epochs(self, objective: Objective, weights: Floats, limit: int) -> Iterator[State]:
        """The start, then the state after each epoch, of which at most `limit` will be asked for.

        It ends early only where no step lowers the loss any more.
        """


@dataclass(frozen=True)
class Stopping:
    """When to stop before the last epoch. For an ensemble, the losses are its members' means.

    Training stops after `patience` epochs without a new best on `validation`, and returns the best weights.
    With a `patience` of None the validation loss is only recorded.
    """

    goal: float = 0.0
    seconds: float = math.inf
    validation: Objective | None = None
    patience: int | None = 6


@dataclass(frozen=True)
class History:
    """One entry for the start and one for each epoch. `seconds` are of CPU time."""

    seconds: tuple[float, ...]
    loss: tuple[float, ...]
    validation_loss: tuple[float, ...]
    stop: StopReason
    kept_epoch: int

    @property
    def epochs(self) -> int:
        return len(self.seconds) - 1


class Run(NamedTuple):
    weights: Floats
    history: History


def train(
    trainer: Trainer,
    objective: Objective,
    weights: Floats,
    epochs: int,
    after_epoch: Callable[[int, Floats], None] | None = None,
    stopping: Stopping | None = None,
    on_loss: Callable[[int, float], None] | None = None,
) -> Run:
    """Train from `weights`, which stay as they are. `after_epoch` gets the epoch, from 1, and its weights.

    Without `stopping` no loss is computed or recorded beyond the trainer's own needs. With it, `on_loss` gets
    each epoch and its training loss.
    """
    watch = _Watch(objective, stopping, trainer.min_gradient, weights)
    stop: StopReason = "mu"
    # Overflow is how divergence shows itself, and the watch reports that.
    with np.errstate(over="ignore", invalid="ignore"):
        for epoch, state in enumerate(trainer.epochs(objective, weights, epochs)):
            reason = watch.check(epoch, state) or ("epochs" if epoch >= epochs else None)
            if after_epoch and epoch and reason != "diverged":
                after_epoch(epoch, state.weights)
            if on_loss:
                on_loss(epoch, watch.loss[-1])
            if reason:
                stop = reason
                break
    history = History(tuple(watch.seconds), tuple(watch.loss), tuple(watch.validated), stop, watch.kept_epoch)
    return Run(watch.kept, history)


class _Watch:
    """Records each state, keeps the weights to return, and says when to stop."""

    def __init__(self, objective: Objective, rules: Stopping | None, min_gradient: float, start: Floats):
        self.objective, self.rules, self.min_gradient = objective, rules, min_gradient
        self.kept, self.kept_epoch = start, 0
        self.seconds: list[float] = []
        self.loss: list[float] = []
        self.validated: list[float] = []
        self.began = time.process_time()

    def check(self, epoch: int, state: State) -> StopReason | None:
        rules, loss = self.rules, state.loss
        if rules and loss is None:
            loss = float(self.objective.value(state.weights).mean())
        if self._diverged(state.weights, loss):
            return "diverged"
        self.seconds.append(time.process_time() - self.began)
        if rules is None or loss is None:
            self.kept, self.kept_epoch = state.weights, epoch
            return None
        self.loss.append(loss)
        patience = rules.patience if rules.validation else None
        if rules.validation:
            self.validated.append(float(rules.validation.value(state.weights).mean()))
        if patience is None or self.validated[-1] < self.validated[self.kept_epoch]:
            self.kept, self.kept_epoch = state.weights, epoch
        if loss <= rules.goal:
            return "goal"
        if self.seconds[-1] >= rules.seconds:
            return "time"
        if state.gradient_norm < self.min_gradient:
            return "gradient"
        return "validation" if patience is not None and epoch - self.kept_epoch >= patience else None

    def _diverged(self, weights: Floats, loss: float | None) -> bool:
        if loss is None:
            return not np.isfinite(weights).all()
        return not loss < (DIVERGED * max(self.loss[0], 1) if self.loss else math.inf)
