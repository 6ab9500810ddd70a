"""Reading and cleaning a simulated transcript from XLSX, beside pandas with openpyxl only reading it."""

import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl

import gradecast
from benchmarks.timing import best_of, in_child, print_table
from gradecast.demo import Size, simulate, write_exports


def write(folder: Path) -> None:
    marks = pl.read_csv(write_exports(simulate(Size(83, 25, 10), "zh", 1), folder, "zh").grades, infer_schema=False)
    for rows in (100_000, 1_000_000):
        marks.head(rows).write_excel(folder / f"{rows}.xlsx")


def main(folder: Path) -> None:
    in_child(write, folder)
    calls = [
        partial(gradecast.read_transcript, folder / "100000.xlsx"),
        partial(gradecast.read_transcript, folder / "1000000.xlsx"),
        partial(pd.read_excel, folder / "100000.xlsx", engine="openpyxl"),
    ]
    # In turns, so that a slow spell of the machine falls on all three.
    rounds = [[best_of(1, call, time.perf_counter) for call in calls] for _ in range(3)]
    small, large, theirs = map(min, zip(*rounds, strict=True))
    print_table(
        ["XLSX of 11 columns", "Seconds", "Ratio"],
        [
            ["100,000 rows, read and cleaned", f"{small:.2f}", ""],
            ["100,000 rows, only read by pandas with openpyxl", f"{theirs:.2f}", f"{theirs / small:.1f}×"],
            ["1,000,000 rows, read and cleaned", f"{large:.2f}", f"{large / small:.1f}×"],
        ],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
