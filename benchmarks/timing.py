"""Timing calls and commands, and printing the figures as a Markdown table."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

GRADECAST = (sys.executable, "-m", "gradecast")


class Cost(NamedTuple):
    seconds: float
    megabytes: int
    cpu: float = 0.0

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,} MB"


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


def command(*arguments: object, program: Sequence[str] = GRADECAST) -> Cost:
    """Needs Linux. There a child's peak memory starts at its parent's, so make large inputs `in_child`."""
    start, line = time.perf_counter(), [*program, *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, line)
    return Cost(time.perf_counter() - start, usage.ru_maxrss // 1024, usage.ru_utime + usage.ru_stime)


def in_child(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)
