"""One network of a stated shape, scaled, started and trained the way MATLAB's toolbox does it."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gradecast.messages import InputError, Message
from gradecast.nets.arrays import Floats
from gradecast.nets.fitting import Examples, Fit
from gradecast.nets.global_starts import AnnealedStart, GeneticStart
from gradecast.nets.levenberg_marquardt import BayesianRegularisation, LevenbergMarquardt
from gradecast.nets.losses import CrossEntropy, SquaredError
from gradecast.nets.mini_batch import Adam
from gradecast.nets.network import Network
from gradecast.nets.objective import Objective
from gradecast.nets.predictor import Part, Predictor
from gradecast.nets.scaling import Scaling
from gradecast.nets.starts import nguyen_widrow, random_start
from gradecast.nets.trainers import TRAINERS, named_trainer
from gradecast.nets.training import Stopping, Trainer, train
from gradecast.nets.transfers import TRANSFERS

Start = Callable[[Objective, np.random.Generator], Floats]

STARTS: dict[str, Start] = {
    "nguyen-widrow": lambda objective, rng: nguyen_widrow(objective.network, 1, rng),
    "random": lambda objective, rng: random_start(objective.network, 1, rng),
    "ga": GeneticStart().search,
    "annealing": AnnealedStart().search,
}

# Validation checks without a new best. Six is the toolbox's; momentum overshoots for longer than that.
PATIENCE, MOMENTUM_PATIENCE = 6, 50

MAX_UNITS, MAX_LAYERS, MAX_WEIGHTS, MAX_EPOCHS = 2048, 20, 1_000_000, 1_000_000


@dataclass(frozen=True)
class Recipe:
    """By default, numbers get `trainlm` and a purelin output, and classes `trainscg` and softmax.

    `transfers` names one function for all the hidden layers; or that and the output's; or one for every
    layer. `goal` is a loss on the scaled targets.
    """

    hidden: tuple[int, ...] = (10,)
    transfers: tuple[str, ...] = ("tansig",)
    trainer: str | Trainer | None = None
    start: str | Start = "nguyen-widrow"
    epochs: int = 1000
    goal: float = 0.0
    rate: float | None = None
    patience: int | None = None
    seconds: float = math.inf

    def __post_init__(self) -> None:
        choices: list[tuple[str, object, Iterable[str]]] = [("transfers", name, TRANSFERS) for name in self.transfers]
        choices += [("trainer", self.trainer, TRAINERS), ("start", self.start, STARTS)]
        for option, name, known in choices:
            if isinstance(name, str) and name not in known:
                raise InputError(Message("nets.unknown_name", option=option, name=name, known=list(known)))
        if len(self.hidden) > MAX_LAYERS or not all(1 <= units <= MAX_UNITS for units in self.hidden):
            raise InputError(Message("nets.bad_hidden", layers=MAX_LAYERS, units=MAX_UNITS))
        if len(self.transfers) not in (1, 2, len(self.hidden) + 1):
            raise InputError(Message("nets.bad_transfers", layers=len(self.hidden) + 1))
        if not 0 <= self.epochs <= MAX_EPOCHS:
            raise InputError(Message("nets.out_of_range", option="epochs", least=0, most=MAX_EPOCHS))
        if self.patience is not None and self.patience < 1:
            raise InputError(Message("nets.out_of_range", option="patience", least=1, most=MAX_EPOCHS))
        for option, value in (("goal", self.goal), ("seconds", self.seconds)):
            if not value >= 0:
                raise InputError(Message("nets.negative", option=option))
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise InputError(Message("nets.bad_rate"))

    @classmethod
    def from_settings(cls, base: "Recipe | None", **settings: Any) -> "Recipe | None":
        """`base` with the settings that are not None; None if there is neither. A lone value is one layer."""
        given = {name: value for name, value in settings.items() if value is not None}
        for name in given.keys() & {"hidden", "transfers"}:
            given[name] = tuple(np.atleast_1d(given[name]).tolist())
        return replace(base or cls(), **given) if given else base

    def network(self, inputs: int, outputs: int, classes: bool) -> Network:
        names, layers = self.transfers, len(self.hidden)
        last = "softmax" if classes else "purelin"
        if len(names) > 1:
            names, last = names[:-1], names[-1]
        if classes and last not in ("softmax", "logsig"):
            raise InputError(Message("nets.classes_need_probabilities", name=last))
        if last == "softmax" and not classes:
            raise InputError(Message("nets.softmax_needs_classes"))
        network = Network((inputs, *self.hidden, outputs), (*(names * layers)[:layers], last))
        if network.n_weights > MAX_WEIGHTS:
            raise InputError(Message("nets.too_large", weights=network.n_weights, most=MAX_WEIGHTS))
        return network

    def trainer_for(self, classes: bool) -> str | Trainer:
        return self.trainer or ("trainscg" if classes else "trainlm")

    def stops_on_validation(self, classes: bool) -> bool:
        trainer = self.trainer_for(classes)
        regularised = trainer == "trainbr" or isinstance(trainer, BayesianRegularisation)
        return not regularised

    def fit(
        self,
        examples: Examples,
        validation: Examples | None = None,
        seed: int = 0,
        dtype: DTypeLike = np.float32,
        on_loss: Callable[[int, float], None] | None = None,
    ) -> Fit:
        """The history's seconds include the search for a start."""
        classes, width = examples.classes, examples.inputs.shape[1]
        network = self.network(width, examples.targets.shape[1], classes)
        trainer = self.trainer_for(classes)
        if isinstance(trainer, str):
            trainer = named_trainer(trainer, self.rate, seed)
        of_inputs, of_targets = Scaling.to_range(examples.inputs), _target_scaling(examples, network)
        entropy = network.transfers[-1] == "softmax" and not isinstance(trainer, LevenbergMarquardt)

        def objective_on(rows: Examples) -> Objective:
            targets = of_targets.apply(rows.targets, dtype).T.copy()
            loss = CrossEntropy(targets) if entropy else SquaredError(targets)
            return Objective(network, of_inputs.apply(rows.inputs, dtype), loss)

        objective = objective_on(examples)
        swings = isinstance(trainer, Adam) or getattr(trainer, "momentum", 0) > 0
        usual = MOMENTUM_PATIENCE if swings else PATIENCE
        patience = (self.patience or usual) if self.stops_on_validation(classes) else None
        stopping = Stopping(self.goal, self.seconds, objective_on(validation) if validation else None, patience)
        began = time.process_time()
        search = STARTS[self.start] if isinstance(self.start, str) else self.start
        start = search(objective, np.random.default_rng(seed)).astype(dtype)
        searched = time.process_time() - began
        weights, history = train(trainer, objective, start, self.epochs, stopping=stopping, on_loss=on_loss)
        # Validation may end a diverging run before it overflows.
        blew_up = history.stop == "validation" and history.loss[-1] > 2 * history.loss[0]
        if history.stop == "diverged" or blew_up:
            raise InputError(Message("nets.diverged", epoch=len(history.loss)))
        predictor = Predictor(of_inputs, (Part(network, weights, np.arange(width)),), of_targets)
        return Fit(predictor, replace(history, seconds=tuple(searched + at for at in history.seconds)))


def _target_scaling(examples: Examples, network: Network) -> Scaling:
    if examples.classes:
        return Scaling.identity(network.sizes[-1])
    return Scaling.to_range(examples.targets, 0 if network.transfers[-1] in ("logsig", "poslin") else -1)
