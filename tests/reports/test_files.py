import csv
import gc
import json
import tempfile
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import gradecast
from gradecast.reports import workbook
from gradecast.reports.plain import write_csv
from gradecast.reports.report import Table
from tests.files import text_file

NAMES = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "<b>x</b>", "https://example.org", "张三"]


@pytest.fixture
def result():
    rows = "".join(f"00{n},{name},A,2023-1,80,2\n" for n, name in enumerate(NAMES))
    return gradecast.standing(text_file("student,name,course,term,grade,credits\n" + rows), lang="zh")


def test_csv_opens_in_excel_with_chinese_intact_and_no_formula(result):
    result.save("out.csv")
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbfstudent,credits_earned,")
    rows = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["name"] for row in rows] == ["'=1+1", "'+cmd", "'-2+3", "'@SUM(A1)", *NAMES[4:]]
    assert (rows[0]["student"], rows[0]["provisional"]) == ("000", "false")


def test_xlsx_is_translated_and_its_text_stays_text(result):
    result.save("out.xlsx")
    columns = {column[0].value: column[1:] for column in openpyxl.load_workbook("out.xlsx")["全部学生"].columns}
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in columns["姓名"]] == [
        (name, "s", None) for name in NAMES
    ]
    assert (columns["学号"][0].value, columns["加权平均分"][0].value, columns["暂定"][0].value) == ("000", 80, "否")


def test_a_table_too_long_for_a_sheet_goes_on_in_the_next(result, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 4)
    result.save("out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    assert (book["全部学生"].max_row, book["全部学生 2"].max_row) == (5, 4)


def sheet_of(result, **columns):
    table = Table("forecasts", pl.DataFrame(columns), headings={name: name for name in columns})
    workbook.write_workbook(replace(result.report, tables=[table]), file := BytesIO())
    return openpyxl.load_workbook(file).worksheets[0]


def test_xlsx_changes_no_long_number_and_cuts_no_long_text(result):
    sheet = sheet_of(result, card=[2023010112345678901], number=[202301011234], text=["长" * 32_767], bell=["a\x07"])
    assert [cell.value for cell in sheet[2]] == ["2023010112345678901", 202301011234, "长" * 32_767, "a_x0007_"]
    assert sheet["B2"].number_format == "0"
    with pytest.raises(gradecast.InputError, match="row 3 has more"):
        sheet_of(result, text=["", "长" * 32_768])


# The workbook's own files are left for the collector to close.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_workbook_on_a_full_disk_fails_like_any_file_and_leaves_no_rows_behind(result, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", "scratch")
    monkeypatch.setattr("zipfile.ZipFile.write", fill_the_disk)
    Path("out.csv").write_text("old")
    with pytest.raises(gradecast.InputError, match="No space left"):
        result.save("out.csv", "out.xlsx")
    gc.collect()
    assert sorted(path.name for path in Path().rglob("*")) == ["marks.csv", "out.csv", "scratch"]
    assert Path("out.csv").read_text() == "old"


def test_a_column_of_labels_holds_no_formula_either():
    write_csv(pl.DataFrame({"a": pl.Series(["=1"], dtype=pl.Categorical)}), file := BytesIO(), for_excel=False)
    assert file.getvalue() == b"a\n'=1\n"


def test_json_has_english_names_in_any_language(school_forecast):
    school_forecast.in_language("zh").save("out.json")
    data = json.loads(Path("out.json").read_text("utf-8"))
    assert list(data) == ["summary", "notes", "forecasts", "students", "courses", "backtest"]
    assert (data["summary"]["term"], data["forecasts"][0]["risk"], data["students"][0]["talk"]) == (
        "2026-1",
        "high",
        True,
    )
    assert "以往平均" in data["forecasts"][0]["reasons"]


def test_an_input_is_never_overwritten(result):
    before = Path("marks.csv").read_bytes()
    with pytest.raises(gradecast.InputError, match="one of the input files"):
        result.save("./marks.csv")
    assert Path("marks.csv").read_bytes() == before


def test_nothing_is_replaced_while_excel_has_one_of_the_files_open(result, monkeypatch):
    def open_unless_held(path, *arguments, opening=Path.open, **options):
        if path.name == "out.xlsx":
            raise PermissionError(13, "Permission denied")
        return opening(path, *arguments, **options)

    Path("out.xlsx").touch()
    monkeypatch.setattr(Path, "open", open_unless_held)
    with pytest.raises(gradecast.InputError, match="close it first"):
        result.save("out.csv", "out.xlsx")
    assert not Path("out.csv").exists()


def test_the_same_result_gives_the_same_page(school, school_forecast):
    school_forecast.save("one.html")
    gradecast.forecast(school.grades, roster=school.roster, register=school.register).save("two.html")
    assert Path("one.html").read_bytes() == Path("two.html").read_bytes()
