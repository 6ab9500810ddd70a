"""The week-8 forecast on the Open University's files, beside what an analyst would fit to the same coursework.

python -m benchmarks.in_term --data FOLDER, where FOLDER holds in-term/oulad-grades.csv and oulad-coursework.csv.
"""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from threadpoolctl import threadpool_limits

import gradecast
from benchmarks.timing import data_folder

WEEK, TEST_TERM = 8, "2014-1"
KEY = ["student", "course", "term"]


def ours(grades: Path | pl.DataFrame, coursework: Path | pl.DataFrame, seed: int = 0) -> pl.DataFrame:
    return gradecast.forecast(grades, term=TEST_TERM, coursework=coursework, week=WEEK, seed=seed).details.rows


def peer(grades: Path, coursework: Path, model: LGBMClassifier | LogisticRegression) -> pl.DataFrame:
    """From the course, the mean, last and lowest centred score, lateness, the count and the share missed."""
    handed, last = (pl.col("submitted") <= 7 * WEEK).fill_null(False), 7 * WEEK
    work = pl.read_csv(coursework).filter(handed | (pl.col("due") <= last)).sort("due")
    work = work.with_columns(pl.when(handed).then(pl.col("score", "submitted")))
    work = work.with_columns(gap=pl.col("score") - pl.col("score").mean().over("item"))
    inputs = work.group_by(KEY).agg(
        mean=pl.col("gap").mean(),
        last=pl.col("gap").drop_nulls().last(),
        lowest=pl.col("gap").min(),
        lateness=(pl.col("submitted") - pl.col("due")).mean(),
        count=handed.sum(),
        missed=1 - handed.mean(),
    )
    rows = pl.read_csv(grades).join(inputs, on=KEY, how="left", maintain_order="left")
    table = rows.drop("student", "term", "grade").to_dummies("course").to_numpy().astype(float)
    if isinstance(model, LogisticRegression):
        table = np.nan_to_num(table / np.nanstd(table, axis=0))
    past = (rows["term"] < TEST_TERM).to_numpy()
    model.fit(table[past], (rows["grade"] == "fail").to_numpy()[past])
    return rows.filter(~past).with_columns(fail_probability=model.predict_proba(table[~past])[:, 1])


def show(name: str, run: Callable[[], pl.DataFrame], results: pl.DataFrame) -> None:
    start = time.process_time()
    rows = run()
    seconds = time.process_time() - start
    rows = rows.select(pl.col(KEY).cast(pl.String), "fail_probability").join(results, on=KEY).sort("fail_probability")
    chance, failed = rows["fail_probability"].to_numpy(), (rows["grade"] == "fail").to_numpy()
    gap = np.mean([abs(tenth.mean()) for tenth in np.array_split(chance - failed, 10)])
    print(
        f"{name:34} AUC {roc_auc_score(failed, chance):.4f}  Brier {brier_score_loss(failed, chance):.4f}  "
        f"calibration gap {gap:.3f}  {rows.height} rows  {seconds:.2f} s"
    )


def main() -> None:
    folder = data_folder(__doc__) / "in-term"
    grades, coursework = folder / "oulad-grades.csv", folder / "oulad-coursework.csv"
    results, work = (pl.read_csv(path, infer_schema=False) for path in (grades, coursework))
    show("Logistic regression", lambda: peer(grades, coursework, LogisticRegression()), results)
    show("LightGBM", lambda: peer(grades, coursework, LGBMClassifier(verbose=-1, n_jobs=1)), results)
    for seed in range(5):
        show(f"Gradecast, seed {seed}", lambda seed=seed: ours(grades, coursework, seed), results)
    for size in (150, 600):
        few = pl.concat(
            [results.filter(term="2013-2", course="FFF").sample(size, seed=0), results.filter(term=TEST_TERM)]
        )
        some = work.join(few, on=KEY, how="semi")
        show(f"Gradecast, one class of {size} to learn", lambda few=few, some=some: ours(few, some), results)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
