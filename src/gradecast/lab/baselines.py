"""What a network has to beat. Each baseline learns from examples and gives a function of inputs."""

import warnings
from collections.abc import Callable

import numpy as np

from gradecast.messages import Message
from gradecast.nets import Examples
from gradecast.nets.arrays import Floats, blocks
from gradecast.nets.least_squares import least_squares
from gradecast.nets.scaling import BLOCK_ROWS, Scaling

Predict = Callable[[Floats], Floats]


def baselines(classes: bool) -> dict[str, Callable[[Examples], Predict]]:
    """By name: the linear method, then the one that ignores the inputs."""
    if classes:
        return {"logistic": _logistic, "majority": _mean}
    return {"least-squares": _linear, "mean": _mean}


def method_name(method: str) -> Message:
    """What people call "network", "blend", "rbf" or a baseline."""
    return Message(f"lab.method_{method.replace('-', '_')}")


def _mean(examples: Examples) -> Predict:
    mean = examples.targets.mean(axis=0)
    return lambda inputs: np.tile(mean, (len(inputs), 1))


def _linear(examples: Examples) -> Predict:
    scaling = Scaling.standard(examples.inputs)
    parts = (examples[block] for block in blocks(len(examples), BLOCK_ROWS))
    weights = least_squares((scaling.apply(part.inputs), part.targets) for part in parts)
    return lambda inputs: weights[0] + scaling.apply(inputs) @ weights[1:]


def _logistic(examples: Examples) -> Predict:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    labels, scaling = examples.targets.argmax(axis=1), Scaling.standard(examples.inputs)
    if not np.ptp(labels):
        return _mean(examples)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        fitted = LogisticRegression(max_iter=500).fit(scaling.apply(examples.inputs), labels)
    # A class that the training rows lack gets no probability.
    placed = np.eye(examples.targets.shape[1])[fitted.classes_]
    return lambda inputs: np.asarray(fitted.predict_proba(scaling.apply(inputs)) @ placed)
