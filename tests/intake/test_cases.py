"""One invented transcript in each vendor's layout."""

import polars as pl
import pytest

import gradecast
from tests.files import CASES, TIDY, refusal, tidy

WHOLE = [
    "zhengfang-old.csv",
    "zhengfang-new.xlsx",
    "qiangzhi.xls",
    "qingguo.xlsx",
    "staff-export.xlsx",
    "english-semicolon.csv",
]


def expected(name):
    table = pl.read_csv(CASES / f"{name.split('.')[0]}.expected.csv", infer_schema=False)
    return table.cast({column: pl.Float64 for column in table.columns if column not in TIDY or column == "grade"})


@pytest.mark.parametrize("name", [*WHOLE, "class-sheet.xlsx"])
def test_each_layout_gives_its_rows(name):
    assert sorted(tidy(CASES / name, term="2023-1"), key=str) == sorted(expected(name).rows(), key=str)


@pytest.mark.parametrize("name", WHOLE)
def test_each_layout_gives_the_same_standing(name):
    right = expected("standing")
    assert gradecast.standing(CASES / name).table.select(right.columns).sort("student").rows() == right.rows()


@pytest.mark.parametrize("name", [*WHOLE, "class-sheet.xlsx"])
@pytest.mark.parametrize(("form", "lang"), [("csv", "en"), ("xlsx", "en"), ("xlsx", "zh")])
def test_our_own_output_reads_back_the_same(name, form, lang, tmp_path):
    result = gradecast.clean(CASES / name, term="2023-1", lang=lang)
    result.save(f"tidy.{form}")
    assert gradecast.clean(tmp_path / f"tidy.{form}").table.equals(result.table)


def test_rounded_ids_are_refused_with_the_cure():
    message = refusal(CASES / "damaged-ids.csv")
    assert "cell A2" in message
    assert "set the column to Text" in message
    assert "problems" not in message


def test_a_class_sheet_asks_for_its_term():
    assert "--term" in refusal(CASES / "class-sheet.xlsx")


def test_an_identity_card_number_is_in_no_output():
    tables = gradecast.clean(CASES / "zhengfang-new.xlsx").tables
    assert "0" * 18 not in "".join(table.write_csv() for table in tables.values())


def test_overlapping_exports_count_once():
    result = gradecast.clean([CASES / name for name in ("qiangzhi.xls", "qingguo.xlsx", "staff-export.xlsx")])
    assert (result.table.height, result.summary["kept"], result.summary["merged"]) == (18, 18, 36)
