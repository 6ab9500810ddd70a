"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from gradecast.intake.formats.fields import Fields, unquoted
from gradecast.intake.grid import ROW, Grid
from gradecast.intake.limits import check_limit
from gradecast.messages import InputError, Message
from gradecast.records.coded import CODED, each_text

# Among equals the first wins: a tab is hardly ever data, and a comma often is.
SEPARATORS = "\t;|,，"
SAMPLE_CHARACTERS, SAMPLE_LINES = 60_000, 200
SLICE_CHARACTERS, LONGEST_CELL = 2**22, 2**17
# A column with more different texts than this, such as times to the second, is smaller as plain text.
MOST_CODED = 250_000


def read_delimited(file: str, head: str, rest: io.TextIOWrapper) -> Grid:
    """`head` is the start of the text, and at least `SAMPLE_CHARACTERS` of it."""
    declared = re.match(r"sep=(.)[\r\n]", head)
    separator = declared[1] if declared else max(SEPARATORS, key=lambda s: _regularity(head, s))
    slices, widths = [pl.DataFrame(schema={"0": CODED})], [np.empty(0, np.uint16)]
    rows, width, lines, coders = 0, 1, 0, defaultdict[int, _Coder](_Coder)
    for fields in _slices(head, rest, separator):
        _refuse_endless_cell(file, fields, lines)
        whole = int(fields.widths.sum())
        rows += len(fields.widths)
        width = max(width, int(fields.widths.max(initial=0)), len(fields.starts) - whole)
        check_limit(file, rows=rows - 1, columns=width, cells=rows * width)
        lines += int(np.searchsorted(fields.line_ends, fields.starts[whole])) - 1
        if whole:
            widths.append(fields.widths.astype(np.uint16))
            slices.append(pl.DataFrame({str(i): coders[i](cells) for i, cells in enumerate(fields.columns())}))
    columns = (each_text(column, unquoted) for column in pl.concat(slices, how="diagonal_relaxed", rechunk=False))
    grid = Grid.of_frame(file, None, pl.DataFrame(columns), pl.Series(np.concatenate(widths)))
    if lines > rows:
        _refuse_open_quote(grid, separator)
    return grid


def _slices(head: str, rest: io.TextIOWrapper, separator: str) -> Iterator[Fields]:
    data, last = head.encode(), False
    while not last:
        more = rest.read(SLICE_CHARACTERS)
        last = len(more) < SLICE_CHARACTERS
        fields = Fields.of(data + more.encode(), separator.encode(), last)
        data = fields.rest
        yield fields


class _Coder:
    """Codes one column's slices, until they have shown too many different texts."""

    def __init__(self) -> None:
        self.texts, self.highest = 0, 0

    def __call__(self, cells: pl.Series) -> pl.Series:
        if self.texts > MOST_CODED:
            return cells + ""  # A copy, so that the slice's other text can go.
        cells = cells.cast(CODED)
        # A new text gets a higher number than any before it.
        fresh = cells.to_physical().filter(cells.to_physical() > self.highest).unique().to_numpy()
        self.texts, self.highest = self.texts + len(fresh), int(fresh.max(initial=self.highest))
        return cells


def _refuse_endless_cell(file: str, fields: Fields, lines: int) -> None:
    """`lines` came before this slice."""
    long = np.flatnonzero(fields.stops - fields.starts > LONGEST_CELL)
    for start, cell in zip(fields.starts[long], unquoted(fields.texts(long)) if len(long) else (), strict=True):
        if len(cell) > LONGEST_CELL:
            within = len(re.findall(r"(?s)(?:\n|\r(?!\n))(?=.)", cell[: LONGEST_CELL + 1]))
            line = lines + np.searchsorted(fields.line_ends, start) + within
            raise InputError(Message("intake.endless_cell", file=file, line=str(line)))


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
