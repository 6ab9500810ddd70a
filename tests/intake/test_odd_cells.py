"""Cells and headers that could be misread or crash a parser, and what a log must keep though its text is coded."""

import time
from datetime import datetime

import polars as pl
import pytest

from gradecast.intake import times
from gradecast.intake.in_term import read_in_term
from gradecast.intake.limits import LIMITS
from gradecast.records.coded import CODED
from gradecast.records.settings import Settings
from tests.files import refusal, text_file, tidy


def read(source):
    return read_in_term(source, Settings())


def log(*seconds, weight="1"):
    lines = (f"1;MA1;2026-09-07 08:0{minute};viewed;{text};{weight}" for minute, text in enumerate(seconds))
    return "\n".join(["student;course;time;action;seconds;version", *lines])


@pytest.mark.parametrize("text", [log("1.300", "12,5"), log("1.300", "45"), log("1.300", weight="0,5")])
def test_a_point_that_may_mark_thousands_is_refused(text):
    assert "cell E2: in “1.300” the point may mark thousands" in refusal(text, read)


@pytest.mark.parametrize(
    ("texts", "seconds"),
    [(("1.300", "12.5", "4"), [1.3, 12.5, 4]), (("1.300", "2.045"), [1.3, 2.045]), (("1.300,5", "4"), [1300.5, 4])],
)
def test_a_point_that_the_column_explains_is_read(texts, seconds):
    assert read(text_file(log(*texts))).events["seconds"].to_list() == seconds


@pytest.mark.parametrize("text", ["9" * 400, "9" * 400 + ":30", "9" * 5000 + ":30", "9" * 400 + "小时"], ids=len)
def test_an_endless_number_is_no_length_of_time(text):
    assert "not a count or a length of time" in refusal(log(text), read)


def test_an_endless_number_is_no_number_of_credits():
    assert "cell E2" in refusal("student,course,term,grade,credits\n1,A,2023-1,80," + "9" * 400)


def test_two_columns_headed_student():
    records = read(text_file("student,course,time,action,student\n007,A,2026-09-07 10:11,viewed,007"))
    assert records.events["student"].to_list() == ["007"]


def test_a_problem_counts_every_row_of_a_log_that_has_it():
    text = "student,course,term,time,action\n" + "1,A,2026-1,3,viewed\n" + "1,A,soon,4,viewed\n" * 5
    assert "cell C3 and 4 more" in refusal(text, read).replace("(", "")


@pytest.mark.parametrize("kind", [pl.String, CODED])
def test_minutes_and_seconds_in_each_spelling(kind, monkeypatch):
    monkeypatch.setattr(times, "CELLS_AT_ONCE", 3)
    clocks = {
        "13:04:05": (13, 4, 5),
        "1:59 PM": (13, 59),
        "13:04:05.250+08:00": (13, 4, 5),
        "13：04:05": (13, 4, 5),
        "下午1:30:59": (13, 30, 59),
        "08:00 ~ 09:40": (9, 40),
        "35:10:10": (),
    }
    cells = pl.Series([*(f"2026-09-07 {clock}" for clock in clocks), None]).cast(kind)
    assert times.read_times(cells).time.to_list() == [*(datetime(2026, 9, 7, *at) for at in clocks.values()), None]


def test_the_header_does_not_count_towards_the_limit_on_rows(monkeypatch):
    monkeypatch.setitem(LIMITS, "rows", 2)
    assert len(tidy("student,course,term,grade\n1,A,2023-1,80\n2,A,2023-1,70\n")) == 2


@pytest.mark.parametrize("cell", ["9" * 100_000 + "!", "(" * 10_000], ids=len)
def test_a_very_long_mark_or_title_takes_no_time(cell):
    start = time.process_time()
    assert "cell D3" in refusal(f"{cell[:30_000]}\nstudent,course,term,grade\n1,A,2023-1,{cell}")
    assert time.process_time() - start < 10
