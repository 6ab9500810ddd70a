"""The tables that the network benchmarks run on, typed as the lab expects them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from sklearn import datasets


@dataclass(frozen=True)
class Table:
    name: str
    rows: pl.DataFrame
    target: str

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(name for name in self.rows.columns if name != self.target)

    @property
    def classes(self) -> bool:
        return self.rows[self.target].dtype == pl.String


def tuning_tables(data: Path) -> list[Table]:
    """The tables that were in view when the default's settings were chosen."""
    four = ["G1", "G2", "absences", "failures", "G3"]
    maths, portuguese = (_read(data / f"tables/student-{name}.csv", ";") for name in ("mat", "por"))
    return [
        Table("attendance", _read(data / "tables/attendance.csv").drop_nulls(), "final"),
        Table("student-mat, 4 inputs", maths.select(four), "G3"),
        Table("student-por, 4 inputs", portuguese.select(four), "G3"),
        Table("student-mat, 32 inputs", maths, "G3"),
        Table("student-por, 32 inputs", portuguese, "G3"),
        Table("kalboard", _read(data / "tables/kalboard.csv"), "Class"),
        Table("dropout", _read(data / "tables/dropout.csv", ";"), "Target"),
    ]


def law_courses(data: Path) -> Table:
    """Five first-year courses to a later one."""
    marks = _read(data / "transcripts/barcelona-law-wide.csv")
    return Table("Barcelona law", marks.select("TTC", "CP", "FDD", "DRO", "PIC", "DCP").drop_nulls(), "DCP")


def other_tables(data: Path) -> list[Table]:
    """Tables that played no part in choosing the settings."""
    computing = _read(data / "transcripts/barcelona-computing-wide.csv")
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(500, 30))
    return [
        law_courses(data),
        Table("Barcelona computing", computing.select(computing.columns[1:11]).drop_nulls(), "ED"),
        _from_arrays("diabetes", *datasets.load_diabetes(return_X_y=True)),
        _from_arrays("Friedman 1", *datasets.make_friedman1(1500, noise=1, random_state=0)),
        _from_arrays("dense linear", dense, dense.sum(axis=1) + rng.normal(0, 3, 500)),
        _from_arrays("wine", *datasets.load_wine(return_X_y=True), classes=True),
        _from_arrays("breast cancer", *datasets.load_breast_cancer(return_X_y=True), classes=True),
        _from_arrays("digits", *datasets.load_digits(return_X_y=True), classes=True),
    ]


def _read(path: Path, separator: str = ",") -> pl.DataFrame:
    rows = pl.read_csv(path, separator=separator, infer_schema_length=None)
    return rows.cast({pl.Int64: pl.Float64})


def _from_arrays(name: str, inputs: np.ndarray, target: np.ndarray, classes: bool = False) -> Table:
    column = pl.Series("y", target).cast(pl.String if classes else pl.Float64)
    return Table(name, pl.DataFrame(inputs, orient="row").with_columns(column), "y")
