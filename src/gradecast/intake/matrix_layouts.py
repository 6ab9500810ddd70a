"""Finding an outcome matrix in a sheet: courses down or across, or a row for each course and indicator."""

import re
from dataclasses import dataclass
from itertools import takewhile

import polars as pl

from gradecast.intake.grid import ROW, Grid
from gradecast.intake.headers import MAX_DEPTH, SEARCH_ROWS, Block, Column, find_blocks, header_columns
from gradecast.intake.limits import check_limit
from gradecast.intake.plan_tables import COURSE_KEYS, WORDS, PlanReader
from gradecast.intake.vocabulary import header_key, plain
from gradecast.messages import Message

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
NUMBERED = re.compile(
    rf"(?:{WORDS['outcome_prefix']})?[ _-]*"
    r"\(?(\d\d?)(?:[-._, ](\d\d?)|[-. ]?([a-z])(?![a-z]))?(?![\d])\)?[ .、:)-]*(.*)",
    re.I,
)
# Excel makes a date of a typed 1-2.
DATES = (
    re.compile(r"(?:\d{4}[-/年])(?P<month>\d\d?)[-/月](?P<day>\d\d?)日?(?:[ t]0?0:00.*)?"),
    re.compile(r"(?P<month>\d\d?)月(?P<day>\d\d?)日"),
    re.compile(rf"(?P<day>\d\d?)-(?P<month>{'|'.join(MONTHS)})"),
)


@dataclass(frozen=True)
class Label:
    """What a header names. An outcome without indicators is its own."""

    outcome: str
    indicator: str
    name: str | None
    numbered: bool


def read_label(parts: tuple[str, ...]) -> Label:
    """From a header's cells, top to bottom: 毕业要求3 over 3-1, over 1, or 工程知识 over 1.1."""
    found = [(part, _numbers(part)) for part in parts]
    numbers = [number for _, number in found if number]
    if not numbers:
        return Label(parts[-1], parts[-1], None, False)
    outcome, within, _ = next((number for number in numbers if number[1]), numbers[0])
    if not within and len(numbers) > 1:
        within = f".{numbers[-1][0]}"
    names = [number[2] for number in numbers if not number[1]]
    above = takewhile(lambda pair: not pair[1], found)
    names += [part for part, _ in above if not re.fullmatch(WORDS["outcome_prefix"], plain(part))][-1:]
    return Label(outcome, outcome + within, next(filter(None, names), None), True)


def _numbers(text: str) -> tuple[str, str, str] | None:
    """An outcome's number, its indicator's such as `.1` or `a`, and any words after them."""
    if date := next(filter(None, (form.fullmatch(plain(text)) for form in DATES)), None):
        month = MONTHS.index(date["month"]) + 1 if date["month"] in MONTHS else int(date["month"])
        return str(month), f".{int(date['day'])}", ""
    # The words keep their case.
    match = NUMBERED.fullmatch(plain(text))
    if match is None:
        return None
    within = f".{int(match[2])}" if match[2] and int(match[2]) else match[3] or ""
    return str(int(match[1])), within, text.rstrip(".。 ")[-len(match[4]) :] if match[4] else ""


def matrix_blocks(grid: Grid, reader: PlanReader) -> list[Block]:
    """The sheet's blocks, turned if need be so that each row is a course."""
    if _runs_across(grid, reader):
        grid = _turned(grid, reader)
    head = [row[1:] for row in grid.cells.head(SEARCH_ROWS).rows()]
    tops = [number for number, row in enumerate(head) if sum(map(bool, row)) > 1 and _key_at(row, reader) is not None]
    if not tops:
        return find_blocks(grid, reader.finder.recognise)
    top, key = tops[0], _key_at(head[tops[0]], reader) or 0
    start, stop = top, top + 1
    # Indicators stand under merged cells, in rows with no course; their outcomes may stand in the row above.
    while stop < min(len(head), top + MAX_DEPTH) and head[stop][key] in (None, head[top][key]) and any(head[stop]):
        if sum(map(bool, head[stop])) < 2:
            break
        stop += 1
    if top and not head[top - 1][key] and sum(_numbers(cell) is not None for cell in head[top - 1] if cell) > 1:
        start -= 1
    if stop - start == 1 and len(blocks := find_blocks(grid, reader.finder.recognise)) > 1:
        return blocks
    again = grid.cells.filter(pl.col(str(key)) == head[top][key])[ROW]
    header_rows = tuple(row + shift for row in again for shift in range(start - top, stop - top))
    return [Block(grid, header_columns(head[start:stop]), header_rows, 1, grid.cells.height + 1)]


def outcome_columns(block: Block, taken: list[Column]) -> dict[Column, Label]:
    """The numbered columns; or, if there are none, all that play no other part."""
    others = {column: read_label(column.parts) for column in block.columns if column not in taken}
    numbered = {column: label for column, label in others.items() if label.numbered}
    return numbered or {
        column: label
        for column, label in others.items()
        if not re.search(WORDS["not_outcomes"], header_key(label.outcome))
    }


def _key_at(row: tuple[str | None, ...], reader: PlanReader) -> int | None:
    named = (
        index for index, cell in enumerate(row) if cell and reader.finder.recognise(cell).keys() & set(COURSE_KEYS)
    )
    return next(named, None)


def _runs_across(grid: Grid, reader: PlanReader) -> bool:
    """Whether one of the first rows holds more known courses, or else one column more indicators, than the reverse."""
    known = pl.concat([reader.courses[name] for name in COURSE_KEYS]).drop_nulls().implode()
    hits = grid.cells.head(SEARCH_ROWS * 20).select(pl.exclude(ROW).is_in(known).fill_null(False)).to_numpy()
    if hits.any():
        return bool(hits.sum(axis=1).max() > hits.sum(axis=0).max())
    head = [row[1:] for row in grid.cells.head(SEARCH_ROWS).rows()]
    keyed = next((row for row in head if sum(map(bool, row)) > 1 and _key_at(row, reader) is not None), ())
    # Beside the word "course", a row of codes and no outcome.
    return sum(bool(re.fullmatch(r"[A-Za-z]*[- ]?\d{3,}\w*", cell or "")) for cell in keyed) > len(keyed) / 2


@dataclass(frozen=True)
class _Turned(Grid):
    def place(self, row: int | None = None, column: int | None = None) -> Message | str:
        return super().place() if row is None or column is None else super().place(column + 1, row - 1)


def _turned(grid: Grid, reader: PlanReader) -> Grid:
    check_limit(grid.file, columns=grid.cells.height)
    rows = [list(row[1:]) for row in grid.cells.iter_rows()]
    # A title would become a column's header.
    for row in takewhile(lambda row: sum(map(bool, row)) < 2, rows[:-1]):
        if not set(row) & set(reader.courses["course"]):
            row[:] = [None] * len(row)
    # Over the outcomes, the corner says "indicator" or nothing; beside the courses it must say "course".
    top = next((row for row in rows if any(row)), [])
    corner = len(list(takewhile(lambda cell: not cell or reader.finder.recognise(cell), top)))
    if corner:
        top[:corner] = ["course", *[None] * (corner - 1)]
    return _Turned.of_rows(grid.file, grid.sheet, zip(*rows, strict=True))
