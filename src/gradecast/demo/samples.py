"""A simulated table for each of the lab's presets, of about the size that its study had. The target comes last."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gradecast.demo.curriculum import pick
from gradecast.messages import Language
from gradecast.nets.arrays import Floats
from gradecast.nets.transfers import logistic


@dataclass(frozen=True)
class Maker:
    rng: np.random.Generator
    lang: Language

    def word(self, key: str) -> str:
        return pick(_words()[key], self.lang)

    def words(self, key: str) -> list[str]:
        return [pick(pair, self.lang) for pair in _words()[key]]

    def numbered(self, key: str, count: int) -> list[str]:
        return [self.word(key).format(number) for number in range(1, count + 1)]

    def marks(self, ability: Floats, mean: float, noise: float) -> pl.Series:
        """Out of 100. They crowd under full marks and trail off downwards, as real ones do."""
        shown = ability + self.rng.normal(0, noise, len(ability))
        return pl.Series(100 * logistic(np.log(mean / (100 - mean)) + 0.6 * shown)).round().cast(pl.Int64)

    def of_students(self, columns: dict[str, Any]) -> pl.DataFrame:
        table = pl.DataFrame(columns)
        numbers = pl.int_range(1, table.height + 1, eager=True).cast(pl.String).str.zfill(4)
        return table.insert_column(0, ("0230" + numbers).alias(self.word("student")))


def write_samples(folder: Path, lang: Language, seed: int) -> list[Path]:
    paths = []
    for preset, make in SAMPLES.items():
        paths.append(folder / f"simulated-{preset}.csv")
        make(Maker(np.random.default_rng(seed), lang)).write_csv(paths[-1], include_bom=True)
    return paths


def _earlier_marks(key: str, count: int, rows: int, mean: float, noise: float, make: Maker) -> pl.DataFrame:
    ability = make.rng.normal(size=rows)
    columns = {name: make.marks(ability, mean, noise) for name in make.numbered(key, count)}
    return make.of_students(columns | {make.word("final"): make.marks(ability, 73, noise / 2 + 0.15)})


def _study_habits(make: Maker, rows: int = 718) -> pl.DataFrame:
    rng = make.rng
    ability, diligence = rng.normal(size=(2, rows))
    attendance = logistic(2.6 + 0.8 * diligence + rng.normal(0, 0.5, rows))
    loans, online = rng.poisson(np.exp(0.8 + 0.4 * diligence)), np.exp(3.9 - 0.3 * diligence + rng.normal(0, 0.4, rows))
    # Time online does harm only past two hours a day, and each further book helps less.
    habits = 3 * (attendance - 0.9) + 0.25 * (np.log1p(loans) - 1) - np.clip(online - 60, 0, 80) / 50
    columns = {
        "attendance": attendance.round(2),
        "midterm": make.marks(ability, 74, 0.35),
        "loans": loans,
        "online": online.round(1),
        "final": make.marks(0.8 * ability + habits, 77, 0.3),
    }
    return make.of_students({make.word(key): values for key, values in columns.items()})


def _course_grade(make: Maker, rows: int = 240) -> pl.DataFrame:
    general, maths, coding = make.rng.normal(size=(3, rows))
    talents = (maths, maths, coding, (maths + coding) / 2, coding / 2, np.minimum(maths, coding) + 0.5)
    pairs = zip(make.words("courses"), talents, strict=True)
    return make.of_students({name: make.marks(0.8 * general + 0.5 * own, 75, 0.35) for name, own in pairs})


def _course_rating(make: Maker, rows: int = 200, outcomes: int = 10) -> pl.DataFrame:
    rng = make.rng
    flags = (rng.random((outcomes, rows)) < 0.35).astype(int)
    worth = rng.uniform(0, 1, outcomes) @ flags + flags[0] * flags[1]
    rating = logistic(worth - worth.mean() + rng.normal(0, 0.15, rows))
    courses = {make.word("course"): [f"C{number:03}" for number in range(1, rows + 1)]}
    columns = dict(zip(make.numbered("outcome", outcomes), flags, strict=True))
    return pl.DataFrame({**courses, **columns, make.word("rating"): rating.round(3)})


def _teaching_problems(make: Maker, rows: int = 600) -> pl.DataFrame:
    rng, items, problems = make.rng, make.words("items"), make.words("problems")
    problem, generosity = rng.choice(len(problems), rows, p=[0.15, 0.1, 0.15, 0.25, 0.35]), rng.normal(8, 1, rows)
    scores = generosity - 4 * (problem == np.arange(len(items))[:, None]) + rng.normal(0, 1.1, (len(items), rows))
    even = (2 * (scores / 2).round()).clip(0, 10).astype(int)
    return pl.DataFrame({**dict(zip(items, even, strict=True)), make.word("problem"): np.array(problems)[problem]})


SAMPLES: dict[str, Callable[[Maker], pl.DataFrame]] = {
    "coursework": partial(_earlier_marks, "homework", 10, 424, 82, 0.9),
    "mock-exams": partial(_earlier_marks, "mock", 5, 868, 70, 0.4),
    "study-habits": _study_habits,
    "course-grade": _course_grade,
    "course-rating": _course_rating,
    "teaching-problems": _teaching_problems,
}


@cache
def _words() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("samples.toml").read_text(encoding="utf-8"))
