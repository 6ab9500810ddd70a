import numpy as np
import polars as pl
import pytest

from gradecast.lab import Options
from gradecast.lab.columns import choose_inputs
from gradecast.lab.encoding import Encoder
from gradecast.lab.problem import prepare

FEW, MANY = np.arange(60.0) % 3, np.arange(60.0) * 1.5


@pytest.mark.parametrize(
    ("header", "values", "reason"),
    [
        *((header, FEW, "protected") for header in ("Sex", "NationalITy", "PlaceofBirth", "financial_aid")),
        *((header, FEW, "protected") for header in ("性别（1=男）", "民族代码", "生源地", "是否贫困生")),
        *((header, FEW, "identifier") for header in ("学号", "Student ID", "student", "姓名")),
        ("id_alumne", MANY, "identifier"),
        ("n", np.arange(60.0), "identifier"),
        ("key", 20230000 + MANY * 2, "identifier"),
        ("comment", MANY.astype(str), "text"),
        ("year", np.ones(60), "constant"),
        *((header, FEW, None) for header in ("paid", "SectionID", "中华民族共同体概论", "StudentAbsenceDays")),
        ("score", MANY, None),
    ],
)
def test_columns_are_left_out_for_a_stated_reason(header, values, reason):
    inputs, notes = choose_inputs(pl.DataFrame({header: values, "x": MANY, "y": MANY}), "y", ())
    assert (header in inputs) == (reason is None)
    assert [note.code for note in notes] == ([f"lab.left_out_{reason}"] if reason else [])


def test_a_protected_column_is_an_input_when_named(marks):
    assert prepare(marks, "期末", Options(inputs=("性别", "平时"))).inputs == ("性别", "平时")


def test_blanks_and_categories_are_encoded_from_the_training_rows():
    training = pl.DataFrame({"n": [1.0, None, 2, 9], "c": ["2", "2", "A", None]})
    encoder = Encoder.learn(training, "y", ())
    assert encoder.labels() == ["n", "n is blank", "c = 2", "c = ", "c = A"]
    new = pl.DataFrame({"n": [None, "5"], "c": [2.0, 3.0]})
    assert encoder.matrix(new).tolist() == [[2, 1, 1, 0, 0], [5, 0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("extra", "code", "columns"),
    [
        (pl.col("期末").log(), "lab.leak", ["extra"]),
        ((pl.col("期末") >= 60).cast(pl.String), "lab.leak", ["extra"]),
        ((0.3 * pl.col("期末") + 0.7 * pl.col("期中")).round(1), "lab.leak_formula", ["extra", "期中"]),
    ],
)
def test_a_column_that_gives_the_target_away_is_pointed_out(marks, extra, code, columns):
    note = prepare(marks.with_columns(extra=extra), "期末", Options()).notes[0]
    assert (note.code, note.params["columns"]) == (code, columns)


def test_the_mark_behind_a_level_is_pointed_out(marks, levels):
    note = prepare(levels.with_columns(marks["期末"]), "预警", Options()).notes[0]
    assert (note.code, note.params["columns"]) == ("lab.leak", ["期末"])
