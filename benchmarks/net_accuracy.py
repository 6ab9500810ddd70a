"""The default model against its peers at their defaults: five folds, row i in fold i mod 5."""

import time
import warnings

import numpy as np
import polars as pl
from catboost import CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.public_tables import Table, other_tables, tuning_tables
from benchmarks.timing import data_folder
from gradecast.lab.options import Options
from gradecast.lab.problem import prepare
from gradecast.lab.training import fit_all_rows
from gradecast.nets import one_thread

FOLDS = 5
NUMBER_PEERS = {
    "least squares": LinearRegression(),
    "MLP": make_pipeline(StandardScaler(), MLPRegressor(max_iter=500, random_state=0)),
    "forest": RandomForestRegressor(random_state=0),
    "LightGBM": LGBMRegressor(n_jobs=1, verbose=-1),
    "CatBoost": CatBoostRegressor(thread_count=1, verbose=0, allow_writing_files=False),
}
CLASS_PEERS = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
    "MLP": make_pipeline(StandardScaler(), MLPClassifier(random_state=0)),
    "forest": RandomForestClassifier(random_state=0),
    "LightGBM": LGBMClassifier(n_jobs=1, verbose=-1),
}


def ours(table: Table, test: np.ndarray, seed: int) -> np.ndarray:
    """The model that `train` saves, without the cost of scoring it."""
    encoder, fit = fit_all_rows(prepare(table.rows.filter(~test), table.target, Options(table.inputs)), seed)
    outputs = fit.predictor.predict(encoder.matrix(table.rows.filter(test)))
    return np.array(encoder.classes)[outputs.argmax(axis=1)] if table.classes else outputs[:, 0]


def peer(table: Table, test: np.ndarray, estimator) -> np.ndarray:
    inputs = table.rows.drop(table.target).to_dummies(pl.selectors.string()).to_numpy()
    fitted = clone(estimator).fit(inputs[~test], table.rows[table.target].to_numpy()[~test])
    return fitted.predict(inputs[test])


def cross_validate(table: Table, method, setting) -> float:
    """Accuracy in percent for classes, RMSE for numbers."""
    actual = table.rows[table.target].to_numpy()
    predicted, fold = actual.copy(), np.arange(len(actual)) % FOLDS
    for number in range(FOLDS):
        predicted[fold == number] = method(table, fold == number, setting)
    return 100 * np.mean(predicted == actual) if table.classes else np.mean((predicted - actual) ** 2) ** 0.5


def report(tables: list[Table]) -> None:
    ratios = []
    for table in tables:
        began = time.process_time()
        score = cross_validate(table, ours, 0)
        seconds = (time.process_time() - began) / FOLDS
        peers = CLASS_PEERS if table.classes else NUMBER_PEERS
        scores = {name: cross_validate(table, peer, estimator) for name, estimator in peers.items()}
        shown = ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
        print(f"{table.name}: ours {score:.3f} ({seconds:.1f} s a fit); {shown}", flush=True)
        if not table.classes:
            ratios.append(score / min(scores.values()))
    print(f"RMSE over the best peer's: mean {np.mean(ratios):.3f}, worst {max(ratios):.3f}\n")


if __name__ == "__main__":
    data = data_folder(__doc__)
    warnings.simplefilter("ignore")
    with one_thread():
        report(tuning_tables(data))
        report(other_tables(data))
