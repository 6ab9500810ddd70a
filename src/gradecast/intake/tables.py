"""Any table, whatever its columns mean: its cells as they were written, and as numbers and words."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from gradecast.intake.formats import Source, read_grids
from gradecast.intake.grid import ROW, Grid, column_letters
from gradecast.intake.headers import Block, Column
from gradecast.intake.problems import Problems
from gradecast.intake.secret_columns import is_secret
from gradecast.intake.table_numbers import CellReader, is_code
from gradecast.intake.table_rows import find_header, find_records
from gradecast.intake.vocabulary import Vocabulary, header_key
from gradecast.messages import InputError, Message
from gradecast.records.settings import Settings

# Polars takes such a name for a pattern that selects columns.
PATTERN = re.compile(r"\^.*\$|\*", re.DOTALL)
ROWS_NAMED = 8
NUMPY_KINDS = {"i": pl.Int64, "u": pl.UInt64, "f": pl.Float64}


@dataclass(frozen=True)
class UserTable:
    """`cells` has the records under names that are all different, and `rows` their numbers in the sheet.

    `sheet` is only for naming places, and holds no cells.
    """

    sheet: Grid
    columns: Mapping[str, Column]
    cells: pl.DataFrame
    rows: pl.Series
    reader: CellReader
    notes: tuple[Message, ...]

    def find(self, typed: str) -> str:
        """The column that a person means, whatever the case and spacing; or else what they typed."""
        if typed in self.columns and sum(column.header == typed for column in self.columns.values()) < 2:
            return typed
        found = [name for name, column in self.columns.items() if _answers_to(column, typed)]
        if len(found) > 1:
            raise InputError(Message("tables.which_column", place=self.sheet.place(), name=typed, columns=found))
        return found[0] if found else typed

    def typed(self, names: Sequence[str], numbers: Collection[str] = (), words: Collection[str] = ()) -> pl.DataFrame:
        """Those of the columns that exist, each as Float64 or String: as told, or else by what most of it is."""
        problems, columns = Problems([(self.sheet, {name: c.index for name, c in self.columns.items()})]), []
        for name in (name for name in dict.fromkeys(names) if name in self.columns):
            cells = self.cells[name]
            read = None if name in words or (is_code(cells) and name not in numbers) else self.reader.numbers(cells)
            if read is None or not (read.mostly or name in numbers):
                columns.append(self.reader.words(cells))
                continue
            strays = pl.DataFrame({ROW: self.rows, "stray": cells}).filter(read.unread).with_columns(block=0)
            code = "tables.needs_number" if name in numbers else "tables.stray_word"
            problems.cells(strays, name, code, "stray", column=name)
            columns.append(read.values)
        problems.raise_any()
        return pl.DataFrame(columns)


def read_table(
    source: Source, wanted: Collection[str], settings: Settings, sheet: str | None = None, blanks: Sequence[str] = ()
) -> UserTable:
    """From the first sheet that has most of the `wanted` columns. `blanks` are more words for a missing value."""
    vocabulary, notes = Vocabulary(settings.words), list[Message]()
    if isinstance(source, str | os.PathLike):
        block = _choose_sheet(read_grids(source, settings.encoding), wanted, sheet, vocabulary, notes)
        records, skipped = find_records(block, vocabulary)
        grid, headed = block.grid, block.columns
        found = {int(name): records[name] for name in grid.columns}
        if skipped:
            notes.append(Message("tables.rows_skipped", count=len(skipped), rows=[*map(str, skipped[:ROWS_NAMED])]))
        if not block.header_rows:
            notes.append(Message("tables.no_header", place=grid.place()))
        rows = records[ROW]
    else:
        grid, headed, found, rows = _from_frame(source)
    if rows.is_empty():
        raise InputError(Message("intake.no_records", place=grid.place()))
    columns = _named(headed, found)
    if secret := [name for name, column in columns.items() if is_secret(column.header, found[column.index])]:
        notes.append(Message("tables.secrets_dropped", columns=secret))
    columns = {name: column for name, column in columns.items() if name not in secret}
    if renamed := [name for name, column in columns.items() if name != column.header]:
        notes.append(Message("tables.renamed", columns=renamed))
    cells = pl.DataFrame([found[column.index].alias(name) for name, column in columns.items()])
    reader = CellReader.of(cells, vocabulary, blanks)
    return UserTable(Grid(grid.file, grid.sheet, pl.DataFrame()), columns, cells, rows, reader, tuple(notes))


def _choose_sheet(
    grids: list[Grid], wanted: Collection[str], sheet: str | None, vocabulary: Vocabulary, notes: list[Message]
) -> Block:
    names = [grid.sheet or grid.file for grid in grids]
    if sheet is not None and sheet not in names:
        raise InputError(Message("tables.no_such_sheet", file=grids[0].file, sheet=sheet, sheets=names))
    blocks = [
        find_header(grid, wanted, vocabulary) for grid, name in zip(grids, names, strict=True) if sheet in (None, name)
    ]
    best = max(blocks, key=lambda block: sum(any(_answers_to(c, name) for c in block.columns) for name in wanted))
    if others := [block.grid.sheet or block.grid.file for block in blocks if block is not best]:
        notes.append(Message("tables.other_sheets", place=best.grid.place(), sheets=others))
    return best


def _from_frame(frame: pl.DataFrame) -> tuple[Grid, tuple[Column, ...], dict[int, pl.Series], pl.Series]:
    """Every row of a data frame is a record. Its numbers stay numbers."""
    if isinstance(frame, pl.DataFrame):
        headers, found = frame.columns, dict(enumerate(frame.get_columns()))
        for index, cells in found.items():
            cells = cells.alias(str(index))
            found[index] = cells if cells.dtype.is_numeric() else _as_text(cells)
    else:
        [grid] = read_grids(frame)
        headers = [header or "" for header in grid.cells.row(0)[1:]]
        kinds = [NUMPY_KINDS.get(dtype.kind, pl.String) for dtype in frame.dtypes]
        found = {index: grid.cells[str(index)][1:].cast(kind) for index, kind in enumerate(kinds)}
    columns = tuple(Column(index, (header,)) for index, header in enumerate(headers) if header)
    # As in a sheet, the header is row 1.
    rows = pl.int_range(2, len(frame) + 2, dtype=pl.UInt32, eager=True)
    return Grid("DataFrame", None, pl.DataFrame()), columns, found, rows


def _as_text(cells: pl.Series) -> pl.Series:
    """A column of lists or bytes is blank."""
    [grid] = read_grids(cells.to_frame())
    return grid.cells["0"][1:] if grid.columns else pl.repeat(None, len(cells), dtype=pl.String, eager=True)


def _named(headed: Sequence[Column], found: Mapping[int, pl.Series]) -> dict[str, Column]:
    """A header that is blank, taken or unusable as a name gains its column's letter."""
    known, named = {column.index: column for column in headed}, dict[str, Column]()
    headers = [column.header for column in headed]
    for index, cells in found.items():
        column = known.get(index, Column(index, ()))
        name = column.header
        if name or cells.count():
            while not name or headers.count(name) > (name == column.header) or PATTERN.fullmatch(name):
                name = f"{name} ({column_letters(index)})".lstrip()
            named[name] = column
    return named


def _answers_to(column: Column, typed: str) -> bool:
    return header_key(typed) in map(header_key, column.readings)
