from pathlib import Path

from gradecast.intake.column_choices import with_choices
from gradecast.intake.in_term import Binding, Upload, read_in_term
from gradecast.records.settings import Settings


def read(name, header, cells, **choices):
    Path(name).write_text(f"{header}\n" + "".join(f"2400{n},{cells}\n" for n in range(4)), "utf-8")
    return read_in_term(Upload(name, Binding("ALG", "2024-1")), with_choices(Settings(), choices))


def test_every_column_that_is_to_be_ignored_is():
    ignored = dict.fromkeys(("@B", "@C", "Extra", "Survey (12345)"), "ignore")
    records = read("a.csv", "student,Pair,Pair,Extra,Survey (12345),组号,Essay", "1,2,4,9,3,80", **ignored)
    assert set(records.coursework["item"]) == {"Essay"}


def test_an_attendance_sheets_empty_columns_are_not_coursework():
    records = read("register.csv", "student,Wk 1,Wk 2,Wk 3", "P,A,")
    assert (records.coursework.height, records.attendance.height) == (0, 8)
