"""The networks as scikit-learn estimators. Only this module imports scikit-learn."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gradecast.messages import InputError, Message
from gradecast.nets.arrays import Floats
from gradecast.nets.blend import fit_blend
from gradecast.nets.fitting import Examples, probabilities
from gradecast.nets.radial_basis import fit_radial_basis
from gradecast.nets.recipe import Recipe, Start
from gradecast.nets.threads import one_thread
from gradecast.nets.training import Trainer

FLOAT_TYPES = (np.float64, np.float32)


class _Estimator(BaseEstimator):
    random_state: Any

    def _learn(self, examples: Examples, seed: int) -> None:
        """Set `predictor_` and whatever else was learnt."""
        raise NotImplementedError

    def _fit(self, inputs: Floats, targets: Floats, classes: bool) -> Self:
        # Sorted, so that the order of the rows cannot change the model.
        examples = Examples(inputs, targets, classes)[np.lexsort((*targets.T, *inputs.T))]
        with one_thread():
            self._learn(examples, int(check_random_state(self.random_state).randint(2**31 - 1)))
        return self

    def _outputs(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "predictor_")
        outputs: Floats = self.predictor_.predict(validate_data(self, X, reset=False, dtype=FLOAT_TYPES))
        return outputs


class _Regressor(RegressorMixin, _Estimator):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """`X` is `(rows, inputs)`; `y` is `(rows,)` or `(rows, outputs)`. Neither needs scaling."""
        inputs, targets = validate_data(
            self, X, y, dtype=FLOAT_TYPES, multi_output=True, y_numeric=True, ensure_min_samples=2
        )
        self.target_shape_ = targets.shape[1:]
        return self._fit(inputs, targets.reshape(len(inputs), -1).astype(float), classes=False)

    def predict(self, X: ArrayLike) -> Floats:
        return self._outputs(X).reshape(-1, *self.target_shape_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class _BackPropagation(_Estimator):
    def __init__(
        self,
        hidden: int | Sequence[int] | None = None,
        *,
        transfers: str | Sequence[str] | None = None,
        trainer: str | Trainer | None = None,
        start: str | Start | None = None,
        epochs: int | None = None,
        goal: float | None = None,
        rate: float | None = None,
        patience: int | None = None,
        validation_share: float = 0.15,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.transfers = transfers
        self.trainer = trainer
        self.start = start
        self.epochs = epochs
        self.goal = goal
        self.rate = rate
        self.patience = patience
        self.validation_share = validation_share
        self.random_state = random_state

    def _learn(self, examples: Examples, seed: int) -> None:
        settings = self.get_params(deep=False)
        del settings["validation_share"], settings["random_state"]
        if recipe := Recipe.from_settings(None, **settings):
            if not 0 <= self.validation_share < 1:
                raise InputError(Message("nets.bad_validation_share"))
            share = self.validation_share if recipe.stops_on_validation(examples.classes) else 0
            rows, validation = examples.hold_out(share, np.random.default_rng(seed))
            fit = recipe.fit(rows, validation, seed, examples.inputs.dtype)
        else:
            fit = fit_blend(examples, seed)
        self.predictor_, self.history_ = fit.predictor, fit.history


class BPRegressor(_Regressor, _BackPropagation):
    """A back-propagation network for numbers.

    With no settings it is the blend of small ensembles, which needs no tuning. Any of the settings from
    `hidden` to `patience` makes it one network, and the rest take the defaults of `Recipe`: ten tansig
    units under `trainlm`. That network stops early on `validation_share` of the rows; 0 trains on all.

    After `fit`, `predictor_` holds the weights and scaling, and `history_` the curves and the stop reason.
    """


class BPClassifier(ClassifierMixin, _BackPropagation):
    """A back-propagation network for classes, with the settings of `BPRegressor`.

    One network has a softmax output and is trained by `trainscg` on cross-entropy, unless told otherwise.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """`X` is `(rows, inputs)` and needs no scaling; `y` is `(rows,)` labels."""
        inputs, labels = validate_data(self, X, y, dtype=FLOAT_TYPES, ensure_min_samples=2)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        return self._fit(inputs, np.eye(len(self.classes_), dtype=np.float32)[codes], classes=True)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """`(rows, classes)`, in the order of `classes_`."""
        return probabilities(self._outputs(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        codes = self._outputs(X).argmax(axis=1)
        return np.asarray(self.classes_[codes])


class RBFRegressor(_Regressor):
    """A radial-basis network, grown until it has `units` or its mean squared error meets `goal`.

    A unit's output falls to a half at `spread`, on inputs scaled to [-1, 1]. Whatever is left open is chosen
    on a fifth of the training rows. After `fit`, `predictor_` holds the centres, spread and weights.
    """

    def __init__(
        self,
        spread: float | None = None,
        *,
        units: int | None = None,
        goal: float = 0.0,
        random_state: Any = 0,
    ) -> None:
        self.spread = spread
        self.units = units
        self.goal = goal
        self.random_state = random_state

    def _learn(self, examples: Examples, seed: int) -> None:
        self.predictor_ = fit_radial_basis(examples, None, self.spread, self.units, self.goal, seed)
