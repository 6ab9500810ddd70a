"""Back-propagation networks. Arrays in, arrays out, nothing about education."""

from importlib import import_module
from typing import TYPE_CHECKING

from gradecast.nets.blend import fit_blend
from gradecast.nets.conjugate_gradient import ScaledConjugateGradient
from gradecast.nets.fitting import Examples, Fit
from gradecast.nets.global_starts import AnnealedStart, GeneticStart
from gradecast.nets.gradient_descent import GradientDescent
from gradecast.nets.levenberg_marquardt import BayesianRegularisation, LevenbergMarquardt
from gradecast.nets.losses import CrossEntropy, Loss, SquaredError
from gradecast.nets.mini_batch import Adam, StochasticDescent
from gradecast.nets.network import Network
from gradecast.nets.objective import Objective
from gradecast.nets.predictor import Predictor
from gradecast.nets.radial_basis import RadialBasis, RadialRecipe, fit_radial_basis
from gradecast.nets.recipe import STARTS, Recipe
from gradecast.nets.resilient import Resilient
from gradecast.nets.starts import nguyen_widrow, random_start
from gradecast.nets.threads import one_thread
from gradecast.nets.trainers import TRAINERS
from gradecast.nets.training import History, Run, Stopping, Trainer, train

if TYPE_CHECKING:
    from gradecast.nets.estimators import BPClassifier, BPRegressor, RBFRegressor

__all__ = [
    "STARTS",
    "TRAINERS",
    "Adam",
    "AnnealedStart",
    "BPClassifier",
    "BPRegressor",
    "BayesianRegularisation",
    "CrossEntropy",
    "Examples",
    "Fit",
    "GeneticStart",
    "GradientDescent",
    "History",
    "LevenbergMarquardt",
    "Loss",
    "Network",
    "Objective",
    "Predictor",
    "RBFRegressor",
    "RadialBasis",
    "RadialRecipe",
    "Recipe",
    "Resilient",
    "Run",
    "ScaledConjugateGradient",
    "SquaredError",
    "StochasticDescent",
    "Stopping",
    "Trainer",
    "fit_blend",
    "fit_radial_basis",
    "nguyen_widrow",
    "one_thread",
    "random_start",
    "train",
]


def __getattr__(name: str) -> object:
    """The estimators, on first use: scikit-learn takes most of a second to import."""
    if name in __all__:
        return getattr(import_module("gradecast.nets.estimators"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
