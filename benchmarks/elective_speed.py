"""Lists for about 20,000 simulated students and 3,000 courses: the ranking beside EASE."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import gradecast
from benchmarks.timing import best_of, print_table
from gradecast.api.options import Context
from gradecast.api.sources import Loaded
from gradecast.demo import Size, simulate, write_exports
from gradecast.demo.electives import write_electives
from gradecast.electives.advice import Adviser, Curriculum
from gradecast.electives.baselines import baseline_lists
from gradecast.electives.offering import choose_term, current_students, usual_offers
from gradecast.nets import one_thread
from gradecast.records.settings import Settings

SIZE = Size(83, 60, 5)


def ranking(label: str, grades: object, register: Path | None) -> list[object]:
    """Both start from sparse arrays and end with each student's ten courses, training included, on one thread."""
    transcript = Loaded.of(grades, Context.of({})).with_register(register).transcript
    term = choose_term(transcript, Curriculum.of().offers, None)
    students, offers = current_students(transcript, term), usual_offers(transcript, term)[0]
    adviser = Adviser(transcript, Curriculum.of(), term, students, offers, Settings(), 0)
    taken, wanted = (
        adviser.takings.between(0, len(adviser.takings.terms)),
        np.concatenate([menu.students for menu in adviser.menus]),
    )
    calls = [partial(adviser.rank, 10), partial(baseline_lists, "ease", taken, wanted, adviser.menus[0].open, 10)]
    with one_thread():
        ours, theirs = map(min, zip(*([best_of(1, call) for call in calls] for _ in range(3)), strict=True))
    return [label, f"{len(wanted):,}", f"{taken.shape[1]:,}", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"]


def write(folder: Path) -> list[Path]:
    folder.mkdir()
    university = simulate(SIZE, "zh", 1)
    files, tables = write_exports(university, folder, "zh"), write_electives(university, folder, "zh")
    return [files.grades, files.register, tables.matrix, tables.offered, tables.requirements]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        grades, register, *_ = write(Path(scratch, "school"))
        bare = pl.read_csv(grades, infer_schema=False).drop("课程性质")
        print_table(
            ["Known", "Students", "Courses", "Ranking, CPU s", "EASE, CPU s", "Ratio"],
            [
                ranking("Programmes and course types", gradecast.read_transcript(grades), register),
                ranking("Marks only", bare, None),
            ],
        )
