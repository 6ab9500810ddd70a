"""XLSX: a sheet for each table, then one with the summary and notes. Text is always written as text."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from gradecast.messages import InputError, Message
from gradecast.reports.report import Report, Table
from gradecast.reports.words import Words

# Excel's own limit, less the header. A longer table goes on in further sheets.
SHEET_ROWS = 1_048_575
# Its other limits. XlsxWriter cuts off what lies beyond the first two, and says so only by what it returns.
SHEET_COLUMNS, CELL_LETTERS, NAME_LETTERS, DIGITS = 16_384, 32_767, 31, 15
WIDEST = 80
HEADER = {"bold": True, "bg_color": "#EEF1F4", "bottom": 1}
RISK_COLOURS = {"high": {"font_color": "#B3261E", "bg_color": "#FDECEA"}, "medium": {"font_color": "#8A5300"}}


@contextmanager
def open_workbook(file: BinaryIO) -> Iterator[Any]:
    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False, "use_zip64": True}
    # After a failure, XlsxWriter leaves the rows behind in its temporary files.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            with xlsxwriter.Workbook(file, options | {"nan_inf_to_errors": True, "tmpdir": scratch}) as book:
                yield book
        except FileCreateError as error:
            raise error.args[0] from None


def write_workbook(report: Report, file: BinaryIO) -> None:
    words = report.words
    with open_workbook(file) as book:
        for table in report.tables:
            title = words(f"table.{table.name}")
            if table.frame.width > SHEET_COLUMNS:
                raise InputError(Message("output.too_wide", table=title, most=SHEET_COLUMNS))
            columns = [_exact(table.translated(name, words)) for name in table.frame.columns]
            for part, start in enumerate(range(0, max(table.frame.height, 1), SHEET_ROWS), 1):
                ending = f" {part}" if part > 1 else ""
                sheet = book.add_worksheet(title[: NAME_LETTERS - len(ending)] + ending)
                _fill(book, sheet, table, [column.slice(start, SHEET_ROWS) for column in columns], words)
        about = book.add_worksheet(words("table.about"))
        about.set_column(0, 0, 120, book.add_format({"text_wrap": True, "valign": "top"}))
        about.write_string(0, 0, report.title, book.add_format({"bold": True}))
        # A letter may count as two.
        step = CELL_LETTERS // 2
        for row, line in enumerate(
            (text[at : at + step] for text in report.lines for at in range(0, len(text), step)), 1
        ):
            about.write_string(row, 0, line)


def _exact(column: pl.Series) -> pl.Series:
    """Excel would turn the last digits of a long whole number, such as a card's, into zeros."""
    too_long = column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 10**DIGITS).any()
    return column.cast(pl.String) if too_long else column


def _fill(book: Any, sheet: Any, table: Table, columns: list[pl.Series], words: Words) -> None:
    header, writers, height = book.add_format(HEADER), list[Callable[..., object]](), len(columns[0])
    for index, column in enumerate(columns):
        heading, numeric = table.heading(column.name, words), column.dtype.is_numeric()
        samples = column.head(0 if numeric else 200).drop_nulls().cast(pl.String)
        width = min(WIDEST, max(_width(heading) + 4, *map(_width, samples), 6) + 1)
        sheet.set_column(index, index, width, book.add_format({"num_format": _number_format(table, column)}))
        sheet.write_string(0, index, heading, header)
        writers.append(sheet.write_number if numeric else sheet.write_string)
    cells = pl.DataFrame(column if column.dtype.is_numeric() else column.cast(pl.String) for column in columns)
    for row, values in enumerate(cells.iter_rows(), 1):
        for index, value in enumerate(values):
            if value is not None and writers[index](row, index, value):
                heading = table.heading(columns[index].name, words)
                raise InputError(Message("output.long_cell", column=heading, row=row + 1, most=CELL_LETTERS))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, height, len(columns) - 1)
    if table.styles.get("risk") == "word" and "risk" in table.frame.columns and height:
        cell = xlsxwriter.utility.xl_rowcol_to_cell(1, table.frame.columns.index("risk"), col_abs=True)
        for band, colours in RISK_COLOURS.items():
            rule = {"type": "formula", "criteria": f'={cell}="{words.value("risk", band)}"'}
            sheet.conditional_format(1, 0, height, len(columns) - 1, rule | {"format": book.add_format(colours)})


def _number_format(table: Table, column: pl.Series) -> str:
    style = table.styles.get(column.name)
    if isinstance(style, int):
        return "0." + "0" * style if style else "0"
    if style == "percent":
        return "0%"
    # "General" shows a number of twelve digits as 2.02301E+11.
    return "0" if column.dtype.is_integer() else "General" if column.dtype.is_numeric() else "@"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
