"""Any table to a trained network, a sweep or a comparison.

A table's columns are Float64 for numbers and String for the rest, with nulls for what is missing.
"""

from gradecast.lab.baselines import method_name
from gradecast.lab.comparison import compare
from gradecast.lab.export import weights_json, weights_mat
from gradecast.lab.importance import Factor
from gradecast.lab.model import Model, Prediction, predict
from gradecast.lab.model_file import dump_model, load_model
from gradecast.lab.options import Options
from gradecast.lab.presets import PRESETS
from gradecast.lab.scores import ClassScores, NumberScores
from gradecast.lab.sweeping import sweep
from gradecast.lab.training import Training, train
from gradecast.lab.trials import Candidate, Contest, Trial

__all__ = [
    "PRESETS",
    "Candidate",
    "ClassScores",
    "Contest",
    "Factor",
    "Model",
    "NumberScores",
    "Options",
    "Prediction",
    "Training",
    "Trial",
    "compare",
    "dump_model",
    "load_model",
    "method_name",
    "predict",
    "sweep",
    "train",
    "weights_json",
    "weights_mat",
]
