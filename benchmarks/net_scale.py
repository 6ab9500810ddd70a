"""CPU time and peak memory of `train` on 20 columns, as the rows grow. Each case runs in a fresh process."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl

from gradecast import lab

CASES = {"default": lab.Options(), "trainlm, 10 epochs": lab.Options(trainer="trainlm", epochs=10)}


def table(rows: int) -> pl.DataFrame:
    """Eighteen numbers, one with blanks, and two categories. The noise has an RMSE of 1."""
    rng = np.random.default_rng(0)
    numbers = pl.DataFrame({f"x{n}": rng.normal(size=rows) for n in range(18)})
    groups = {name: pl.Series(list("abcde")).gather(rng.integers(5, size=rows)) for name in ("g", "h")}
    x0, x1, x2 = (pl.col(f"x{n}") for n in range(3))
    target = 3 * x0.abs() + x1 * x2 + (pl.col("g") == "a") + pl.Series(rng.normal(size=rows))
    return numbers.with_columns(**groups).with_columns(y=target, x17=pl.when(x0 < 1).then("x17"))


def measure(name: str, rows: int) -> str:
    data, began = table(rows), time.process_time()
    scores = lab.train(data, "y", CASES[name]).scores
    seconds, kilobytes = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    errors = ", ".join(f"{method} {score.rmse:.3f}" for method, score in scores.items())
    return f"{name}, {rows:,} rows: {seconds:.1f} s, {kilobytes / 1e6:.2f} GB; RMSE {errors}"


if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in CASES:
            for rows in (100_000, 1_000_000):
                print(pool.submit(measure, name, rows).result(), flush=True)
