"""The helpers for millions of rows give what Polars' plain operations give."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import gradecast
from gradecast.demo import Size, simulate, write_exports
from gradecast.forecasting.history import enrolments
from gradecast.records import portions
from gradecast.records.coded import CODED, as_text, each_text, is_repeated, number_alike
from gradecast.records.ordering import sort_rows


def drawn(rng, values, size=600):
    return pl.Series([*values, None]).gather(rng.integers(0, len(values) + 1, size))


@pytest.fixture
def rows():
    rng, start = np.random.default_rng(0), datetime(2026, 9, 7)
    return pl.DataFrame(
        {
            "text": drawn(rng, ["b", "B", "a", "数学", "10", "9"]),
            "other": drawn(rng, ["y", "x"]),
            "time": drawn(rng, [start, start + timedelta(seconds=1), start + timedelta(days=90)]),
            "fine": drawn(rng, [start, start + timedelta(microseconds=1), start + timedelta(days=9000)]),
            "number": drawn(rng, [-1.5, 0.0, 88.0]),
            "whole": drawn(rng, [-(2**50), 3, 4, 2**50]),
            "kind": drawn(rng, ["z", "a"]).cast(pl.Enum(["z", "a"])),
            "flag": drawn(rng, [True, False]),
            "nothing": pl.Series([None] * 600, dtype=pl.String),
        }
    )


@pytest.mark.parametrize("seed", range(8))
def test_rows_are_sorted_as_polars_sorts_them(rows, seed):
    by = np.random.default_rng(seed).permutation(rows.columns)[: 2 + seed].tolist()
    expected = rows.sort(by, maintain_order=True)
    assert sort_rows(rows, by).equals(expected)
    assert as_text(sort_rows(rows.cast({pl.String: CODED}), by)).equals(expected)
    assert sort_rows(rows.clear(), by).is_empty()


def test_equal_rows_are_found_and_numbered(rows):
    texts = rows.select("text", "other", "nothing").head(25)
    numbers, firsts, counts = number_alike(texts)
    assert texts[firsts].with_columns(len=counts).equals(texts.group_by(pl.all(), maintain_order=True).len())
    assert texts[firsts][numbers].equals(texts)
    assert is_repeated(texts).to_list() == texts.is_duplicated().to_list()


def test_a_change_to_coded_text_reaches_every_cell(rows):
    changed = each_text(rows["text"].cast(CODED), lambda texts: texts.str.to_uppercase())
    assert changed.to_list() == rows["text"].str.to_uppercase().to_list()


def test_portions_of_students_give_what_all_at_once_do(tmp_path, monkeypatch):
    transcript = gradecast.clean(
        write_exports(simulate(Size(2, 12, 4), "en", 0), tmp_path, "en").grades
    ).details.transcript

    def results():
        return gradecast.standing(transcript).table, enrolments(transcript).sort(pl.all())

    whole = results()
    monkeypatch.setattr(portions, "ROWS_AT_ONCE", transcript.marks.height // 3)
    assert all(map(pl.DataFrame.equals, whole, results()))
