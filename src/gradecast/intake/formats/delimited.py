"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import polars as pl

from gradecast.intake.grid import ROW, Grid
from gradecast.intake.limits import check_limit
from gradecast.messages import InputError, Message

# Among equals the first wins: a tab is hardly ever data, and a comma often is.
SEPARATORS = "\t;|,，"
SAMPLE_CHARACTERS, SAMPLE_LINES = 60_000, 200


def read_delimited(file: str, text: str) -> Grid:
    check_limit(file, rows=max(text.count("\n"), text.count("\r")) - 1)
    declared = re.match(r"sep=(.)[\r\n]", text)
    separator = declared[1] if declared else max(SEPARATORS, key=lambda s: _regularity(text, s))
    # StringIO would hold four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        grid = Grid.of_rows(file, None, reader, delimited=True)
    except csv.Error:
        raise InputError(Message("intake.endless_cell", file=file, line=str(reader.line_num))) from None
    if reader.line_num > grid.cells.height:
        _refuse_open_quote(grid, separator)
    return grid


def _regularity(text: str, separator: str) -> int:
    """How well a separator cuts the first lines: into the same number of fields, and into many."""
    reader = csv.reader(io.StringIO(text[:SAMPLE_CHARACTERS], newline=""), delimiter=separator)
    widths = Counter(len(row) for row in islice(reader, SAMPLE_LINES) if len(row) > 1)
    width, lines = max(widths.items(), key=lambda item: item[0] * item[1], default=(0, 0))
    return lines * min(width - 1, 3)


def _refuse_open_quote(grid: Grid, separator: str) -> None:
    """A quote that is never closed swallows the rows after it into one cell."""
    filled = sum(grid.cells[name].count() > 0 for name in grid.columns)
    whole_row = f"[\r\n](?:[^\r\n]*\\x{{{ord(separator):x}}}){{{min(max(filled - 1, 1), 20)}}}"
    for name in grid.columns:
        for row in grid.cells.filter(pl.col(name).str.contains(whole_row))[ROW].head(1):
            raise InputError(Message("intake.open_quote", place=grid.place(row, int(name))))
