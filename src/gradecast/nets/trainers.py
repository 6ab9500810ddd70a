"""The trainers by the names that MATLAB's users know, with the toolbox's defaults."""

from dataclasses import replace

from gradecast.nets.conjugate_gradient import ScaledConjugateGradient
from gradecast.nets.gradient_descent import GradientDescent
from gradecast.nets.levenberg_marquardt import BayesianRegularisation, LevenbergMarquardt
from gradecast.nets.mini_batch import Adam, StochasticDescent
from gradecast.nets.resilient import Resilient
from gradecast.nets.training import Trainer

TRAINERS: dict[str, Trainer] = {
    "traingd": GradientDescent(),
    "traingdm": GradientDescent(momentum=0.9),
    "traingda": GradientDescent(adaptive=True),
    "traingdx": GradientDescent(momentum=0.9, adaptive=True),
    "trainrp": Resilient(),
    "trainscg": ScaledConjugateGradient(),
    "trainlm": LevenbergMarquardt(),
    "trainbr": BayesianRegularisation(),
    "sgd": StochasticDescent(),
    "adam": Adam(rate=0.01, batch_size=64),
}


def named_trainer(name: str, rate: float | None = None, seed: int = 0) -> Trainer:
    """`rate` and `seed` go to the trainers that have one."""
    trainer = TRAINERS[name]
    if isinstance(trainer, Adam | StochasticDescent):
        return replace(trainer, rate=rate or trainer.rate, seed=seed)
    if isinstance(trainer, GradientDescent):
        return replace(trainer, rate=rate or trainer.rate)
    return trainer
