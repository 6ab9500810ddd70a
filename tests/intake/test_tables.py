import polars as pl
import pytest
import xlsxwriter

from gradecast.intake.tables import read_table
from gradecast.messages import InputError
from gradecast.records.settings import Settings


@pytest.fixture
def read(tmp_path):
    def read(text, wanted=("y",), **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "t.csv", wanted, Settings(), **options)

    return read


def typed(table, **told):
    return table.typed(list(table.columns), **told).to_dict(as_series=False)


def test_titles_empty_rows_totals_and_footers_are_no_records(read):
    table = read("期末统计表,,\n\n学号,x,y\n007,1,2\n\n008,3,4\n学号,x,y\n009,5,6\n合计,9,12\n制表人：张三,,\n")
    assert typed(table) == {"学号": ["007", "008", "009"], "x": [1, 3, 5], "y": [2, 4, 6]}
    assert table.rows.to_list() == [4, 6, 8]
    assert table.notes[0].params["rows"] == ["9", "10"]


def test_a_summary_word_among_words_is_a_record(read):
    table = read("who,x,y\nMax,1,2\nTopic: AI,3,4\naverage,5,6\nAda,7,8\nAverage,4,5\nTotal,16,20\n")
    assert table.cells["who"].to_list() == ["Max", "Topic: AI", "average", "Ada"]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "84,375", "2"], [1.5, 84.375, 2]),
        (["1,234", "2.5", "1,000,000"], [1234, 2.5, 1e6]),
        (["85分", "９０", "7.5 分"], [85, 90, 7.5]),
        (["85%", "90 %", "-"], [85, 90, None]),
        (["N/A", "#DIV/0!", "无", "NaN", "?", "−3"], [None, None, None, None, None, -3]),
    ],
)
def test_numbers_as_people_write_them(read, cells, numbers):
    assert typed(read("x;y\n" + "".join(f"{cell};1\n" for cell in cells)))["x"] == numbers


@pytest.mark.parametrize(
    "cells", [["1", "2", "缺考"], ["1", "2", "inf"], ["1", "2", "1,234"], ["2h", "3h", "30min"], ["8%", "9%", "0.7"]]
)
def test_a_cell_that_is_no_clear_number_is_named(read, cells):
    with pytest.raises(InputError) as error:
        typed(read("y;x\n" + "".join(f"1;{cell}\n" for cell in cells)))
    assert "B4" in error.value.text("en")
    assert cells[-1] in error.value.text("zh")


def test_a_stray_word_can_be_called_blank_or_a_category(read):
    text = "x,y\n1,1\n2.0,1\n缺考,1\n"
    assert typed(read(text, blanks=["缺考"]))["x"] == [1, 2, None]
    assert typed(read(text), words=["x"])["x"] == ["1", "2", "缺考"]


def test_none_is_an_answer_among_words(read):
    assert typed(read("x,y\n1,无\n2,红\n3,NA\n4,黄\n"))["y"] == ["无", "红", None, "黄"]


def test_awkward_headers_gain_their_letters(read):
    table = read("a,a,,^b.*$,*,y\n1,2,3,4,5,6\n7,8,9,1,2,3\n")
    assert list(typed(table)) == ["a (A)", "a (B)", "(C)", "^b.*$ (D)", "* (E)", "y"]
    assert (table.find("^b.*$"), table.find(" Y")) == ("^b.*$ (D)", "y")
    with pytest.raises(InputError, match=r"a \(A\)"):
        table.find("a")


def test_a_header_of_two_rows_and_a_matrix_without_one(read):
    table = read("学号,平时,,考试\n,作业,实验,期末\n01,1,2,3\n02,4,5,6\n", ["期末"])
    assert table.cells.columns == ["学号", "平时 作业", "平时 实验", "考试 期末"]
    assert table.find("期末") == "考试 期末"
    assert typed(read("1,2.5\n3,4\n", ["B"])) == {"A": [1, 3], "B": [2.5, 4]}


def test_a_value_that_spells_the_target_does_not_start_a_table(read):
    assert read("g,A\nB,1\nA,2\nC,3\n", ["A"]).cells.height == 3
    with pytest.raises(InputError, match="4"):
        read("a,b,y\n1,2,3\n\nb,a,y\n4,5,6\n")


def test_secrets_are_dropped_by_header_or_by_content(read):
    table = read("身份证号,x,host,Password,密码学,IP,y\na,11010519491231002X,10.0.0.7,b,80,7.5,1\n")
    assert table.cells.columns == ["密码学", "IP", "y"]


def test_the_sheet_with_the_target_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name, rows in {"说明": [["a", "b"], [1, 2]], "数据": [["x", "y"], [3, 4.5]]}.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    assert typed(read_table(tmp_path / "t.xlsx", ["y"], Settings())) == {"x": [3], "y": [4.5]}
    assert read_table(tmp_path / "t.xlsx", ["y"], Settings(), sheet="说明").cells.columns == ["a", "b"]


def test_every_row_of_a_data_frame_is_kept():
    frame = pl.DataFrame({"^a$": [1, None, 3], "b": ["total", None, "x"], "y": [0.5, None, float("nan")]})
    assert typed(read_table(frame, ["y"], Settings())) == {
        "^a$ (A)": [1, None, 3],
        "b": ["total", None, "x"],
        "y": [0.5, None, None],
    }
