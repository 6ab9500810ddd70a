"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter, defaultdict
from itertools import chain, islice

import polars as pl

from gradecast.intake.grid import ROW, Grid, text_chunks
from gradecast.messages import InputError, Message
from gradecast.records.coded import CODED, each_text

# Among equals the first wins: a tab is hardly ever data, and a comma often is.
SEPARATORS = "\t;|,，"
SAMPLE_CHARACTERS, SAMPLE_LINES = 60_000, 200
# A column with more different texts than this, such as times to the second, is smaller as plain text.
MOST_CODED = 250_000


def read_delimited(file: str, head: str, rest: io.TextIOWrapper) -> Grid:
    """`head` is the start of the text, and at least `SAMPLE_CHARACTERS` of it."""
    declared = re.match(r"sep=(.)[\r\n]", head)
    separator = declared[1] if declared else max(SEPARATORS, key=lambda s: _regularity(head, s))
    lines = chain(io.StringIO(head + rest.readline(), newline=""), rest)
    reader, coders = csv.reader(lines, delimiter=separator, skipinitialspace=True), defaultdict[str, _Coder](_Coder)
    slices, widths = [pl.DataFrame(schema={"0": CODED})], [pl.Series(dtype=pl.UInt16)]
    try:
        # Coded as it is read, so that a large file's text is never all in memory.
        for cells, counts in text_chunks(file, reader):
            slices.append(pl.DataFrame(coders[column.name](column) for column in cells))
            widths.append(counts)
    except csv.Error:
        raise InputError(Message("intake.endless_cell", file=file, line=str(reader.line_num))) from None
    grid = Grid.of_frame(file, None, pl.concat(slices, how="diagonal_relaxed", rechunk=False), pl.concat(widths))
    if reader.line_num > grid.coded.height:
        _refuse_open_quote(grid, separator)
    return grid


class _Coder:
    """Codes one column's slices, until they have shown too many different texts."""

    def __init__(self) -> None:
        self.texts, self.highest = 0, 0

    def __call__(self, cells: pl.Series) -> pl.Series:
        if self.texts > MOST_CODED:
            return cells
        cells = cells.cast(CODED)
        # A new text gets a higher number than any before it.
        fresh = cells.to_physical().filter(cells.to_physical() > self.highest).unique().to_numpy()
        self.texts, self.highest = self.texts + len(fresh), int(fresh.max(initial=self.highest))
        return cells


def _regularity(text: str, separator: str) -> int:
    """How well a separator cuts the first lines: into the same number of fields, and into many."""
    reader = csv.reader(io.StringIO(text[:SAMPLE_CHARACTERS], newline=""), delimiter=separator)
    widths = Counter(len(row) for row in islice(reader, SAMPLE_LINES) if len(row) > 1)
    width, lines = max(widths.items(), key=lambda item: item[0] * item[1], default=(0, 0))
    return lines * min(width - 1, 3)


def _refuse_open_quote(grid: Grid, separator: str) -> None:
    """A quote that is never closed swallows the rows after it into one cell."""
    filled = sum(grid.coded[name].count() > 0 for name in grid.columns)
    whole_row = f"[\r\n](?:[^\r\n]*\\x{{{ord(separator):x}}}){{{min(max(filled - 1, 1), 20)}}}"
    for name in grid.columns:
        for row in (
            grid.coded[ROW].filter(each_text(grid.coded[name], lambda texts: texts.str.contains(whole_row))).head(1)
        ):
            raise InputError(Message("intake.open_quote", place=grid.place(row, int(name))))
