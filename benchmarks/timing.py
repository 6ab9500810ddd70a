"""Timing calls and commands, and printing the figures as a Markdown table."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    return parser.parse_args().data


def best_of(runs: int, call: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    """The least seconds of several runs: CPU seconds, unless another clock is given."""
    seconds = []
    for _ in range(runs):
        start = clock()
        call()
        seconds.append(clock() - start)
    return min(seconds)


def command(*arguments: object) -> tuple[float, float]:
    """Run `gradecast`, and give its wall-clock seconds and peak megabytes. Needs Linux."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "gradecast", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, line)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)
