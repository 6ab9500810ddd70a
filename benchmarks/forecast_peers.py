"""Forecast accuracy and speed on the public transcripts, beside LightGBM and CatBoost, on one thread."""

import os

os.environ["POLARS_MAX_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import time

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
from sklearn.metrics import roc_auc_score

import gradecast
from benchmarks.timing import best_of, data_folder, print_table
from gradecast.forecasting.history import History, enrolments
from gradecast.forecasting.replay import Replay
from gradecast.nets import one_thread

OPTIONS = {"scale": "0-10", "pass_mark": 5}
TESTS = [
    ("uit.csv", ["2015-1", "2015-2"]),
    ("ufcg.csv", [f"{year}-{number}" for year in (2011, 2012, 2013) for number in (1, 2)]),
    ("uit.csv", ["2014-1"]),
]
PEERS = {
    "LightGBM": lambda: lightgbm.LGBMRegressor(n_jobs=1, verbose=-1),
    "CatBoost": lambda: catboost.CatBoostRegressor(
        thread_count=1, verbose=0, cat_features=["course"], allow_writing_files=False
    ),
}


def analyst_inputs(marks: pl.DataFrame) -> pl.DataFrame:
    """What an analyst would give a boosted model, each row from the terms before its own."""
    parts = []
    for term in marks["term"].unique().sort()[1:]:
        past, grade = marks.filter(pl.col("term") < term), pl.col("grade")
        students = past.group_by("student").agg(
            average=grade.mean(),
            last_average=grade.filter(pl.col("term") == pl.col("term").max()).mean(),
            fails=(grade < 5).sum(),
            marks=pl.len(),
        )
        latest = past.unique(["student", "course"], keep="last").select("student", "course", earlier="grade")
        wide = latest.with_columns(other="in_" + pl.col("course"))
        rows = marks.filter(term=term).select("student", "course", "term", "grade", "credits")
        for table, key in (
            (students, "student"),
            (past.group_by("course").agg(course_mean=grade.mean()), "course"),
            (latest, ["student", "course"]),
            (wide.pivot("other", index="student", values="earlier", sort_columns=True), "student"),
        ):
            rows = rows.join(table, on=key, how="left", maintain_order="left")
        parts.append(rows)
    return pl.concat(parts, how="diagonal")


def run_peer(make, rows: pl.DataFrame, terms: list[str]) -> tuple[float, float, float]:
    """RMSE, AUC and CPU seconds to fit and predict."""
    numbers = rows.drop("student", "course", "term", "grade").cast(pl.Float64)
    inputs = pd.DataFrame(numbers.to_numpy(), columns=numbers.columns).assign(course=pd.Categorical(rows["course"]))
    grades, predicted, actual, seconds = rows["grade"].to_numpy(), [], [], 0.0
    for term in terms:
        train, test = (rows["term"] < term).to_numpy(), (rows["term"] == term).to_numpy()
        known, unknown, start = inputs[train], inputs[test], time.process_time()
        forecast = make().fit(known, grades[train]).predict(unknown)
        seconds += time.process_time() - start
        scored = (rows["marks"].fill_null(0) >= 3).to_numpy()[test]
        predicted.append(forecast[scored].clip(0, 10))
        actual.append(grades[test][scored])
    predicted, actual = np.concatenate(predicted), np.concatenate(actual)
    return np.sqrt(np.mean((predicted - actual) ** 2)), roc_auc_score(actual < 5, -predicted), seconds


def our_seconds(transcript, terms: list[str]) -> tuple[float, float]:
    """CPU seconds to fit and predict, the extra fit that calibrates included; and to build the inputs."""
    history = History.of(transcript, enrolments(transcript))
    numbers, fitting, building = [history.terms.index(term) for term in terms], [], []
    for _ in range(3):
        replay = Replay(history)
        building.append(best_of(1, lambda replay=replay: [replay.inputs(t) for t in range(1, numbers[-1] + 1)]))
        fitting.append(best_of(1, lambda replay=replay: [replay.predictions(t) for t in numbers]))
    return min(fitting), min(building)


def main() -> None:
    data = data_folder(__doc__)
    for file, terms in TESTS:
        reading = gradecast.read_transcript(data / "transcripts" / file, **OPTIONS)
        transcript = reading.details.transcript
        runs = [gradecast.backtest(reading, terms=terms, seed=seed).details for seed in range(5)]
        fitting, building = our_seconds(transcript, terms)
        table = []
        for method, rmse, auc in runs[0].scores.filter(term="all").select("method", "rmse", "auc").rows():
            table.append([method, f"{rmse:.3f}", f"{auc:.3f}", f"{fitting:.2f}" if method == "pooled" else "", ""])
        inputs = analyst_inputs(transcript.marks)
        for name, make in PEERS.items():
            rmse, auc, seconds = min(
                (run_peer(make, inputs, terms) for _ in range(3 if name == "LightGBM" else 1)), key=lambda r: r[2]
            )
            table.append([name, f"{rmse:.3f}", f"{auc:.3f}", f"{seconds:.2f}", f"{seconds / fitting:.1f}x"])
        print(f"{file}, {terms[0]} to {terms[-1]}. Building our inputs takes {building:.2f} s more.\n")
        print_table(["Method", "RMSE", "AUC", "CPU seconds", "Against ours"], table)
        gaps = [(run.calibration["expected_rate"] - run.calibration["fail_rate"]).abs().max() for run in runs]
        names = ("rmse", "auc", "coverage", "coverage_weakest", "first_tenth_failed", "within_3")
        seeds = [
            [seed, *(f"{run.overall()[n]:.4f}" for n in names), f"{gaps[seed]:.4f}"] for seed, run in enumerate(runs)
        ]
        print_table(["Seed", *names, "largest gap in a tenth"], seeds)
        levels = runs[0].levels.with_columns(pl.col(pl.Float64).round(4))
        print_table(levels.columns, levels.rows())


if __name__ == "__main__":
    with one_thread():
        main()
