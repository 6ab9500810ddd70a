"""XLSX: a sheet for each table, then one with the summary and notes. Text is always written as text."""

import unicodedata
from collections.abc import Callable
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter

from gradecast.reports.report import Report, Table
from gradecast.reports.words import Words

# Excel's own limit, less the header. A longer table goes on in further sheets.
SHEET_ROWS = 1_048_575
WIDEST = 80
HEADER = {"bold": True, "bg_color": "#EEF1F4", "bottom": 1}
RISK_COLOURS = {"high": {"font_color": "#B3261E", "bg_color": "#FDECEA"}, "medium": {"font_color": "#8A5300"}}


def open_workbook(file: BinaryIO) -> Any:
    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    return xlsxwriter.Workbook(file, options | {"nan_inf_to_errors": True})


def write_workbook(report: Report, file: BinaryIO) -> None:
    words = report.words
    with open_workbook(file) as book:
        for table in report.tables:
            columns = [table.translated(name, words) for name in table.frame.columns]
            for part, start in enumerate(range(0, max(table.frame.height, 1), SHEET_ROWS), 1):
                sheet = book.add_worksheet(words(f"table.{table.name}")[:28] + (f" {part}" if part > 1 else ""))
                _fill(book, sheet, table, [column.slice(start, SHEET_ROWS) for column in columns], words)
        about = book.add_worksheet(words("table.about"))
        about.set_column(0, 0, 120, book.add_format({"text_wrap": True, "valign": "top"}))
        about.write_string(0, 0, report.title, book.add_format({"bold": True}))
        for row, line in enumerate(report.lines, 1):
            about.write_string(row, 0, line)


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
            if value is not None:
                writers[index](row, index, value)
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
    return "0%" if style == "percent" else "General" if column.dtype.is_numeric() else "@"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
