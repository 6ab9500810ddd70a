"""Time and memory as a simulated university grows tenfold, and reading XLSX beside pandas with openpyxl."""

import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl

import gradecast
from benchmarks.timing import best_of, command, data_folder, print_table
from gradecast.demo import Size, simulate, write_exports

SIZES = {"small": Size(8, 25, 10), "large": Size(83, 25, 10)}


def commands(folder: Path, uit: Path) -> None:
    figures: dict[str, list[tuple[float, float]]] = {}
    for name, size in SIZES.items():
        (folder / name).mkdir()
        university = simulate(size, "zh", 1)
        files, report = write_exports(university, folder / name, "zh"), folder / name / "report.html"
        jobs = {
            "forecast --roster -o .html": ("forecast", "--roster", files.roster, "-o", report),
            "forecast -o .csv, roster inferred": ("forecast", "-o", folder / "out.csv"),
            "backtest -o .html": ("backtest", "-o", folder / "out.html"),
            "standing -o .xlsx": ("standing", "-o", folder / "out.xlsx"),
        }
        for label, (job, *options) in jobs.items():
            figures.setdefault(label, []).append(command(job, files.grades, "--register", files.register, *options))
        for label, options in (("clean -o .csv", ("clean",)), ("related", ("related", "--course", "MA201"))):
            figures.setdefault(label, []).append(command(*options, files.grades, "-o", folder / "out.csv"))
        call = partial(gradecast.forecast, files.grades, roster=files.roster)
        figures.setdefault("gradecast.forecast()", []).append((best_of(2, call, time.perf_counter), 0))
        rows = pl.scan_csv(files.grades).select(pl.len()).collect().item()
        print(
            f"{name}: {rows:,} marks, {university.students.height:,} students, {university.courses.height:,} courses;"
        )
        print(f"its report is {report.stat().st_size / 2**20:.1f} MB\n")
    table = [
        [
            label,
            f"{small[0]:.1f}",
            f"{large[0]:.1f}",
            f"{large[0] / small[0]:.1f}x",
            f"{large[1]:.0f}" if large[1] else "",
        ]
        for label, (small, large) in figures.items()
    ]
    print_table(["Job", "Small, s", "Large, s", "Ratio", "Large, peak MB"], table)
    whole = ("forecast", uit, "--scale", "0-10", "--pass-mark", 5, "-o", folder / "out.html")
    print(f"forecast on uit.csv: {min(command(*whole)[0] for _ in range(3)):.1f} s")
    print(f"--help: {min(command('--help')[0] for _ in range(3)):.2f} s\n")


def workbooks(folder: Path) -> None:
    marks = pl.read_csv(folder / "large" / "simulated-grades.csv", infer_schema=False)
    for rows in (100_000, 1_000_000):
        marks.head(rows).write_excel(folder / f"{rows}.xlsx")
    calls = [
        partial(gradecast.read_transcript, folder / "100000.xlsx"),
        partial(gradecast.read_transcript, folder / "1000000.xlsx"),
        partial(pd.read_excel, folder / "100000.xlsx", engine="openpyxl"),
    ]
    # In turns, so that a slow spell of the machine falls on all three.
    rounds = [[best_of(1, call, time.perf_counter) for call in calls] for _ in range(3)]
    *seconds, theirs = map(min, zip(*rounds, strict=True))
    print_table(
        ["XLSX of 11 columns", "Seconds", "Ratio"],
        [
            ["100,000 rows, read and cleaned", f"{seconds[0]:.2f}", ""],
            ["100,000 rows, only read by pandas with openpyxl", f"{theirs:.2f}", f"{theirs / seconds[0]:.1f}x"],
            ["1,000,000 rows, read and cleaned", f"{seconds[1]:.2f}", f"{seconds[1] / seconds[0]:.1f}x"],
        ],
    )


if __name__ == "__main__":
    public = data_folder(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch), public / "transcripts" / "uit.csv")
        workbooks(Path(scratch))
