"""Finding a grid's header among titles and notes, and cutting the grid where a different header starts."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from gradecast.intake.grid import ROW, Cells, Grid
from gradecast.records.coded import each_text

SEARCH_ROWS, MAX_DEPTH = 50, 3
NUMBER = re.compile(r"[-+]?\d[\d.,]*")

# The roles that a header's text can have.
Recognise = Callable[[str], Collection[str]]


@dataclass(frozen=True)
class Column:
    """`parts` are the header's cells from top to bottom, a merged cell above included."""

    index: int
    parts: tuple[str, ...]

    @property
    def header(self) -> str:
        return " ".join(self.parts)

    @property
    def readings(self) -> list[str]:
        """What the header may mean, most specific first: 课程 over 代码 is 课程代码."""
        if len(self.parts) < 2:
            return list(self.parts)
        *_, above, below = self.parts
        return [f"{above} {below}", f"{below} {above}", below]


@dataclass(frozen=True)
class Block:
    """The rows from `start` up to `stop` that share one header, which stands in `header_rows`."""

    grid: Grid
    columns: tuple[Column, ...]
    header_rows: tuple[int, ...]
    start: int
    stop: int

    @property
    def cells(self) -> pl.DataFrame:
        return self.grid.cells.slice(self.start - 1, self.stop - self.start)

    @property
    def coded(self) -> pl.DataFrame:
        return self.grid.coded.slice(self.start - 1, self.stop - self.start)


def find_blocks(grid: Grid, recognise: Recognise) -> list[Block]:
    """The grid's blocks. Where no header is recognised, the first row that is about full is taken for one."""
    filled = grid.coded.head(SEARCH_ROWS * 20).filter(pl.any_horizontal(pl.exclude(ROW).is_not_null()))
    head = filled.head(SEARCH_ROWS).rows() or [grid.coded.row(0)]
    rows = [row[1:] for row in head]
    widths = [sum(cell is not None for cell in row) for row in rows]
    windows = []
    for top, width in enumerate(widths):
        depth = _depth(rows[top:], recognise) if width > 1 else 1
        roles = len(_roles(header_columns(rows[top : top + depth]), recognise))
        # Under a row as full as itself, a word or two that we know is more likely data than a header.
        if roles >= (3 if width <= max(widths[:top], default=0) else 1):
            windows.append((roles, top, depth))
    if windows:
        # A title can look like the upper row of a header; it then adds no role to the row below.
        _, top, depth = max(windows, key=lambda window: (window[0], -window[1] - window[2], window[1]))
    else:
        top, depth = next(top for top, width in enumerate(widths) if width >= 0.6 * max(widths)), 1
    return _cut(grid, head[top][0], head[top + depth - 1][0] - head[top][0] + 1, recognise)


def _depth(rows: Sequence[Cells], recognise: Recognise) -> int:
    """How many of these rows make one header."""
    found = 1
    for depth in range(1, min(MAX_DEPTH, len(rows))):
        below = rows[depth]
        texts = [cell for cell in below if cell]
        if len(texts) < 2 or any(NUMBER.fullmatch(text) for text in texts):
            break
        above, joined = header_columns(rows[:depth]), header_columns(rows[: depth + 1])
        known = [column for column in above if _roles([column], recognise)]
        # A cell merged downwards leaves a blank under it, or in HTML its own text again.
        merged_down = bool(known) and below[known[0].index] in (None, known[0].parts[-1])
        gains = len(_roles(joined, recognise)) > len(_roles(above, recognise))
        if gains or (merged_down and len(joined) > len(above)):
            found = depth + 1
        elif not merged_down:
            break
    return found


def header_columns(rows: Sequence[Cells]) -> tuple[Column, ...]:
    columns, carried = [], list[str | None]([None] * len(rows))
    for index, stack in enumerate(zip(*rows, strict=True)):
        for level, cell in enumerate(stack):
            # A cell merged across leaves blanks to its right, over the headers that it groups.
            if any(stack[: level + 1]) or not any(stack[level + 1 :]):
                carried[level] = cell
        if parts := tuple(dict.fromkeys(" ".join(part.split()) for part in carried if part)):
            columns.append(Column(index, parts))
    return tuple(columns)


def _roles(columns: Sequence[Column], recognise: Recognise) -> set[str]:
    return {role for column in columns for text in column.readings for role in recognise(text)}


def _cut(grid: Grid, first: int, depth: int, recognise: Recognise) -> list[Block]:
    """A header that comes again is passed over; one that differs starts a new block."""

    def header_at(row: int) -> tuple[Column, ...]:
        return header_columns([cells[1:] for cells in grid.coded.slice(row - 1, depth).rows()])

    top = [text for text in grid.coded.row(first - 1)[1:] if text and recognise(text)]
    hits = (each_text(column, lambda texts: texts.is_in(top)).fill_null(False) for column in grid.coded.drop(ROW))
    again = sum((hit.cast(pl.UInt16) for hit in hits), pl.zeros(grid.coded.height, pl.UInt16, eager=True))
    starts = [first]
    for row in grid.coded[ROW].filter(again >= max(1, min(2, len(top)))):
        if row >= starts[-1] + depth:
            starts.append(row)
    runs: list[tuple[tuple[Column, ...], list[int]]] = []
    for row in starts:
        header = header_at(row)
        if not runs or runs[-1][0] != header:
            runs.append((header, []))
        runs[-1][1].extend(range(row, row + depth))
    edges = [1, *(rows[0] for _, rows in runs[1:]), grid.coded.height + 1]
    return [
        Block(grid, header, tuple(rows), start, stop)
        for (header, rows), (start, stop) in zip(runs, pairwise(edges), strict=True)
    ]
