"""Small input files, written into the test's own folder."""

from pathlib import Path
from textwrap import dedent

import pytest
import xlsxwriter

import gradecast

CASES = Path(__file__).parent / "intake" / "cases"
TIDY = ("student", "course", "term", "grade", "attempt", "status")


def text_file(text, name="marks.csv", encoding="utf-8"):
    path = Path(name)
    path.write_bytes(dedent(text).lstrip("\n").encode(encoding))
    return path


def workbook(sheets, name="marks.xlsx"):
    """From sheet names to rows, or just from rows."""
    with xlsxwriter.Workbook(name, {"strings_to_formulas": False}) as book:
        for title, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return Path(name)


def tidy(source, *columns, **options):
    """The cleaned rows of a file, or of CSV text."""
    result = gradecast.clean(text_file(source) if isinstance(source, str) else source, **options)
    return result.table.select(columns or TIDY).rows()


def refusal(source, job=gradecast.clean, **options):
    """The message with which the input is refused. It must read in Chinese as well."""
    with pytest.raises(gradecast.InputError) as caught:
        job(text_file(source) if isinstance(source, str) else source, **options)
    assert caught.value.text("zh") != caught.value.text("en")
    return caught.value.text("en")
