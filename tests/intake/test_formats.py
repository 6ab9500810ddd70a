import zipfile
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from gradecast.intake.limits import LIMITS
from tests.files import CASES, refusal, text_file, tidy, workbook

ROWS = [["学号", "课程", "学期", "成绩"], ["007", "高等数学", "2023-1", "79.5"]]
RIGHT = [("007", "高等数学", "2023-1", 79.5, "first", "graded")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize(("separator", "end"), [(",", "\r\n"), (";", "\n"), ("\t", "\r"), ("|", "\n")])
def test_text_however_it_was_saved_and_named(encoding, separator, end):
    assert tidy(text_file(end.join(map(separator.join, ROWS)), "marks.xls", encoding)) == RIGHT


def test_western_names_saved_by_a_chinese_excel():
    text = "student,course,term,grade\n" + "1,Programação e Cálculo,2023-1,80\n" * 50
    assert tidy(text_file(text, encoding="gb18030"), "course") == [("Programação e Cálculo",)]


def test_parquet_and_data_frames():
    frame = pl.DataFrame({"student": ["007"], "course": ["高等数学"], "term": ["2023-1"], "grade": [79.5]})
    frame.write_parquet("marks.parquet")
    assert tidy(Path("marks.parquet")) == tidy(frame) == RIGHT


@pytest.mark.parametrize("name", ["plain.xls", "plain.ods"])
def test_workbooks_saved_by_libreoffice(name):
    assert tidy(CASES / name) == RIGHT


def test_excel_2003_xml_with_skipped_and_merged_cells():
    def cell(text, attributes=""):
        return f'<Cell {attributes}><Data ss:Type="String">{text}</Data></Cell>'

    header = cell("学号", 'ss:MergeAcross="1"') + "".join(map(cell, ROWS[0][1:]))
    row = cell("007") + cell("高等数学", 'ss:Index="3"') + cell("2023-1") + cell("79.5")
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    text = (
        f'<?xml version="1.0" encoding="GBK"?><Workbook xmlns="{space}" xmlns:ss="{space}"><Worksheet ss:Name="一">'
        f'<Table><Row>{header}</Row><Row ss:Index="5">{row}</Row></Table></Worksheet></Workbook>'
    )
    assert tidy(text_file(text, "marks.xls", "gb18030")) == RIGHT


def test_html_with_spans_and_a_heading():
    text = """<html><h2>2023-2024学年第一学期</h2><table>
        <tr><th rowspan=2>学号<th colspan=2>课程<th rowspan=2>成绩</tr><tr><th>代码<th>名称</tr>
        <tr><td rowspan=2>007<td>A<td>甲<td>80</tr><tr><td>B<td>乙<td><b>70</b></tr></table></html>"""
    assert tidy(text_file(text, "marks.xls"), "student", "course", "term", "grade") == [
        ("007", "A", "2023-1", 80),
        ("007", "B", "2023-1", 70),
    ]


def test_cells_read_as_excel_shows_them_and_are_named_by_their_true_place():
    def save(mark):
        with xlsxwriter.Workbook("marks.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(2, 2, ROWS[0])
            sheet.write_number(3, 2, 7, book.add_format({"num_format": "000"}))
            sheet.write_string(3, 3, "高等数学")
            sheet.write_number(3, 4, 44927, book.add_format({"num_format": "mmm-yy"}))
            sheet.write_formula(3, 5, "=A1/B1", None, mark)
        return Path("marks.xlsx")

    assert tidy(save(79.5)) == RIGHT
    assert 'cell F4: "#DIV/0!"' in refusal(save("#DIV/0!"))


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "is empty"),
        (b" \r\n,,\r\n", "is empty"),
        (b"student,course,term,grade\n", "no rows under it"),
        (b"%PDF-1.7", "not a table"),
        (b"<html><p>Please sign in</p></html>", "no table in it"),
        (b"<table><tr><td>student</td></tr><tr><td>1", "cut short"),
        (b"PAR1 and no more", "cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"), "password"),
    ],
)
def test_a_file_that_holds_no_table_gets_its_own_message(data, said):
    Path("marks.xls").write_bytes(data)
    assert said in refusal(Path("marks.xls"))


@pytest.mark.parametrize("name", ["qingguo.xlsx", "plain.xls", "plain.ods"])
@pytest.mark.parametrize("kept", [0.1, 0.5, 0.9])
def test_a_truncated_workbook(name, kept):
    data = (CASES / name).read_bytes()
    Path(name).write_bytes(data[: int(len(data) * kept)])
    assert "cut short" in refusal(Path(name))


def test_a_missing_file_and_a_wrong_encoding():
    assert "does not exist" in refusal(Path("nothing.csv"))
    assert "--encoding" in refusal(text_file("学号,成绩", encoding="gb18030"), encoding="utf-8")


def test_a_stray_cell_in_the_far_corner_is_refused_before_the_sheet_is_loaded():
    with xlsxwriter.Workbook("marks.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ROWS[0])
        sheet.write(1_048_575, 1500, "x")
    assert "stray cells" in refusal(Path("marks.xlsx"))


@pytest.mark.parametrize("limit", ["megabytes", "rows", "columns", "cells"])
def test_each_limit_on_text(limit, monkeypatch):
    monkeypatch.setitem(LIMITS, limit, 1)
    assert "limit of 1 " in refusal("student,course,term,grade\n" + "1,A,2023-1,80\n" * 80_000)


def test_the_unpacked_size_is_checked_without_unpacking(monkeypatch):
    monkeypatch.setitem(LIMITS, "unpacked_megabytes", 1)
    with zipfile.ZipFile(workbook(ROWS), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/media/large.bin", bytes(2**21))
    assert "unpacks to more" in refusal(Path("marks.xlsx"))
