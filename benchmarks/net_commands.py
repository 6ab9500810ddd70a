"""The lab's jobs from end to end on one core: as a command with an HTML report, and from Python on a data frame."""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import gradecast
from benchmarks.net_scale import table
from benchmarks.timing import best_of, command, data_folder, print_table


def measure(name: str, frame: pl.DataFrame, target: str, jobs: tuple[str, ...], folder: Path) -> list[list[str]]:
    file, model, rows = folder / "table.csv", folder / "table.model", []
    frame.write_csv(file, float_precision=3)
    for job in jobs:
        if job == "predict":
            arguments, call = [model, file, "-o", folder / "out.csv"], partial(gradecast.predict, model, frame)
        else:
            arguments = [file, "--target", target, "--jobs", 1, "-o", folder / "out.html"]
            arguments += ["--model", model] if job == "train" else []
            call = partial(getattr(gradecast, job), frame, target, jobs=1)
        seconds, megabytes = command(job, *arguments)
        rows.append([name, job, f"{seconds:.1f} s, {megabytes:.0f} MB", f"{best_of(1, call, time.process_time):.2f} s"])
        print(*rows[-1], flush=True)
    return rows


if __name__ == "__main__":
    maths = pl.read_csv(data_folder(__doc__) / "tables/student-mat.csv", separator=";")
    four = maths.select("G1", "G2", "absences", "failures", "G3")
    with TemporaryDirectory() as scratch:
        rows = measure("student-mat, 4 inputs", four, "G3", ("train", "sweep", "compare"), Path(scratch))
        rows += measure("student-mat, 30 inputs", maths, "G3", ("train", "predict"), Path(scratch))
        for size in (100_000, 1_000_000):
            rows += measure(f"{size:,} rows", table(size), "y", ("train", "predict"), Path(scratch))
    print_table(["Table", "Job", "Command", "Python"], rows)
