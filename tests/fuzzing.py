"""Coverage-guided fuzzing of our own parsers. Anything but a result or a refusal in both languages is a finding.

python -m tests.fuzzing [--seconds 150] [cells times sheets models]      (needs the `fuzz` extra)
"""

import argparse
import copy
import json
import math
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from datetime import date
from pathlib import Path

import atheris
import numpy as np
import polars as pl

with atheris.instrument_imports(include=["gradecast"]):
    from gradecast import lab
    from gradecast.intake.cells import parse_number, read_cohort
    from gradecast.intake.in_term import read_in_term
    from gradecast.intake.in_term.binding import week_in
    from gradecast.intake.marks import MarkReader
    from gradecast.intake.times import date_in, read_times
    from gradecast.intake.transcripts import read_transcript
    from gradecast.intake.vocabulary import Vocabulary
    from gradecast.lab import model_file
    from gradecast.messages import LANGUAGES, InputError
    from gradecast.records.settings import Settings, Words
    from gradecast.records.terms import clock, parse_term, term_label_in

WORDS = Vocabulary(Words(), "in_term")
SIGNS = [*"0123456789-/.:,：() 年月日第学期上下秋春夏周eE+%|T²①٣½\n\"'", *("9" * length for length in (30, 400, 5000))]
SIGNS += ["2023", "2024", "20", "19", "00", "12", "31", "02-29", "23:59", ":60", "9999", "0000", "45000", "1700000000"]
SIGNS += [
    "1e99",
    "1e999",
    "nan",
    "inf",
    "-1000",
    "am",
    "pm",
    "下午",
    "May",
    "feb",
    "Z",
    "+08:00",
    "小时",
    "fall",
    "week",
]
KNOWN = [*WORDS.grades.meanings, *WORDS.flags.meanings, *WORDS.attempts.meanings]
HEADERS = [header for ranks in WORDS.headers.values() for rank in ranks for header in rank[:2]]
SHEETS = [
    (read_transcript, "学号,课程,学期,成绩,学分\n1,A,2023-1,80,2\n2,A,2023-1,50,2\n2,A,2023-2,70,2"),
    (read_transcript, "2023-2024学年第1学期成绩表\n学号,姓名,高等数学,英语\n1,甲,80,良好\n2,乙,50/65,缺考"),
    (
        read_in_term,
        "student,course,time,action,seconds\n1,A,2023-09-05 10:11:12,viewed,5\n2,A,2023-09-06 10:11,viewed,7",
    ),
    (read_in_term, "学号,姓名,作业1,作业2,签到\n1,A,80,90,出勤\n2,B,70,-,缺勤"),
]
ODD_VALUES = [None, True, 0, -1, 1, 2, 0.5, 10**9, 10**30, 1e308, -1e308, "", "x", "tansig", {}]
ODD_VALUES += [[], [0], [[]], [None], ["a"], [1, 2], [[1]], [10**9, 1], [-1]]
TABLE = pl.DataFrame({"x": np.arange(40.0) % 7, "kind": ["a", "b"] * 20, "y": np.arange(40.0) % 11})
TABLE = TABLE.with_columns(level=pl.when(pl.col("x") > 3).then(pl.lit("high")).otherwise(pl.lit("low")))


def text(data, most=8):
    def piece():
        kind = data.ConsumeIntInRange(0, 9)
        return data.PickValueInList(SIGNS if kind < 7 else KNOWN) if kind else data.ConsumeUnicodeNoSurrogates(1)

    return "".join(piece() for _ in range(data.ConsumeIntInRange(0, most)))


def cells(data):
    cell = text(data)
    if term := parse_term(cell):
        assert re.fullmatch(r"[0-9]{4}-[1-4]", term)
        clock(term)
    assert math.isfinite(parse_number(cell) or 0)
    for read in (term_label_in, read_cohort, week_in, WORDS.roles_of, WORDS.repeat_in, WORDS.flag_of):
        read(cell)
    MarkReader(WORDS).read(cell, *(text(data, 3) or None for _ in range(3)), None)


def times(data):
    column = [text(data, 10) or None for _ in range(4)]
    known = data.PickValueInList([(None, None), (2023, None), (None, date(2024, 3, 1))])
    read_times(pl.Series(column, dtype=pl.String), *known)
    date_in(column[0] or "")


def sheets(data):
    read, sheet = data.PickValueInList(SHEETS)
    rows = [line.split(",") for line in sheet.splitlines()]
    for _ in range(data.ConsumeIntInRange(1, 4)):
        change, row = data.ConsumeIntInRange(0, 5), data.ConsumeIntInRange(0, len(rows) - 1)
        if change < 2:
            rows.insert(row, [text(data, 4)] if change else [*rows[0]])
        elif change == 2:
            header = data.PickValueInList(HEADERS)
            rows = [[*line, text(data, 3) if number else header] for number, line in enumerate(rows)]
        else:
            cell = data.PickValueInList(HEADERS) if change == 3 else text(data, 5)
            rows[row][data.ConsumeIntInRange(0, len(rows[row]) - 1)] = cell
    Path("sheet.csv").write_text("\n".join(map(",".join, rows)), "utf-8")
    read("sheet.csv", Settings())


def models(data, trained=[]):  # noqa: B006
    """One value is changed and the checksum made right again, or some bytes are overwritten."""
    if not trained:
        trained += [json.loads(model_file.dump_model(lab.train(TABLE, y, lab.Options()).model)) for y in ("y", "level")]
    document = copy.deepcopy(data.PickValueInList(trained))
    holder, key = document, "model"
    while (
        (inner := holder[key]) and isinstance(inner, dict | list) and (key == "model" or data.ConsumeIntInRange(0, 5))
    ):
        holder, key = inner, data.PickValueInList(list(inner if isinstance(inner, dict) else range(len(inner))))
    holder[key] = data.PickValueInList(ODD_VALUES)
    stored = model_file.to_json(document | {"sha256": model_file._checksum(document["model"])})
    if not data.ConsumeIntInRange(0, 9):
        place = data.ConsumeIntInRange(0, 300)
        stored = stored[:place] + data.ConsumeBytes(3) + stored[place + 1 :]
    lab.predict(model_file.load_model(stored, "model"), TABLE.head(4))


TARGETS = {target.__name__: target for target in (cells, times, sheets, models)}


def fuzz(name, seconds):
    def attempt(data):
        try:
            TARGETS[name](atheris.FuzzedDataProvider(data))
        except InputError as error:
            refusals = [problem.text(lang) for problem in error.problems for lang in LANGUAGES]
            if not refusals or not all(refusals):
                raise

    # A finding is kept as a file in the folder where this was started.
    atheris.Setup(
        [name, f"-max_total_time={seconds}", f"-artifact_prefix={Path.cwd()}/", "-print_final_stats=1"], attempt
    )
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        atheris.Fuzz()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=150, help="for each target")
    parser.add_argument("names", nargs="*", default=list(TARGETS))
    given = parser.parse_args()
    if len(given.names) == 1:
        fuzz(given.names[0], given.seconds)
    # libFuzzer ends its process, so each target has its own.
    line = [sys.executable, "-m", __spec__.name, "--seconds", str(given.seconds)]
    sys.exit(max(subprocess.run([*line, name]).returncode for name in given.names))
