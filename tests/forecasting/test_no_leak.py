"""A forecast depends on what was known before its term, and on nothing else."""

import numpy as np
import polars as pl
import pytest

import gradecast

TERM = "2024-2"


def scramble(marks, where):
    """Give other marks, and so other passes and fails, to the rows picked out."""
    noise = pl.Series(np.random.default_rng(0).integers(0, 101, marks.height), dtype=pl.Float64)
    return marks.with_columns(
        grade=pl.when(where).then(noise).otherwise("grade"),
        status=pl.when(where).then(pl.lit("graded")).otherwise("status"),
    )


def assert_same(one, other):
    for name, table in one.tables.items():
        assert table.equals(other.tables[name]), name


@pytest.fixture(scope="module")
def honest(marks):
    return gradecast.forecast(marks, term=TERM, lang="en")


def test_no_mark_of_the_term_or_later_moves_anything(marks, honest):
    assert_same(honest, gradecast.forecast(scramble(marks, pl.col("term") >= TERM), term=TERM))


def test_later_terms_may_as_well_not_be_there(marks, honest):
    assert_same(honest, gradecast.forecast(marks.filter(pl.col("term") <= TERM), term=TERM))


def test_last_terms_resits_are_not_yet_known(marks, honest):
    resits = (pl.col("term") == "2024-1") & (pl.col("attempt") == "resit")
    assert_same(honest, gradecast.forecast(scramble(marks, resits), term=TERM))
    assert_same(honest, gradecast.forecast(marks.filter(~resits), term=TERM))


def test_a_retake_with_no_term_of_its_own_is_never_an_input(marks, honest):
    undated = marks.filter(pl.col("grade") < 60, attempt="first", term="2022-1")
    more = pl.concat([marks, undated.with_columns(grade=95.0, attempt=pl.lit("retake"))])
    assert_same(honest, gradecast.forecast(more, term=TERM))


def test_the_marks_of_the_term_before_do_move_it(marks, honest):
    moved = gradecast.forecast(scramble(marks, pl.col("term") == "2024-1"), term=TERM)
    assert not moved.table["predicted"].sort().equals(honest.table["predicted"].sort())


def test_the_order_of_the_rows_changes_nothing_even_with_an_inferred_roster(marks, honest):
    shuffled = marks.sample(fraction=1, shuffle=True, seed=1)
    assert_same(honest, gradecast.forecast(shuffled, term=TERM))
    assert_same(gradecast.forecast(marks), gradecast.forecast(shuffled))


def test_letter_case_changes_no_figure(marks, honest):
    lower = gradecast.forecast(marks.with_columns(pl.col("course", "section", "teacher").str.to_lowercase()), term=TERM)
    figures = ["student", "predicted", "low", "high", "fail_probability"]
    assert lower.table[figures].equals(honest.table[figures])


def test_sex_and_aid_are_not_inputs_and_stand_beside_no_student(marks, honest):
    weak = pl.col("grade").mean().over("student") < 70
    telling = gradecast.forecast(marks.with_columns(sex=weak, aid=weak, ethnicity=weak, region=weak), term=TERM)
    assert_same(honest, telling)
    assert {"sex", "aid"} <= set(telling.details.backtest.groups["grouping"])


def test_a_backtest_scores_the_very_forecast_that_would_have_been_made(marks, honest):
    scored = gradecast.backtest(marks, terms=TERM).details.rows
    both = scored.join(honest.table, on=["student", "course"], suffix="_made")
    assert both.height == scored.height
    assert all(both[name].equals(both[f"{name}_made"]) for name in ("predicted", "low", "fail_probability"))


def test_the_mark_of_a_deferred_exam_is_never_an_input(marks):
    late = (pl.col("term") == "2024-1") & (pl.col("attempt") == "first") & (pl.col("grade") > 90)

    def deferred(mark):
        return marks.with_columns(
            grade=pl.when(late).then(pl.lit(f"{mark}(deferred)")).otherwise(pl.col("grade").cast(pl.String))
        )

    assert_same(*(gradecast.forecast(deferred(mark), term=TERM) for mark in (61, 99)))
