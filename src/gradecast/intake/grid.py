"""A sheet as a rectangle of text, whatever form it came in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

import polars as pl

from gradecast.intake.limits import check_limit
from gradecast.messages import Message

SPACES = " \t\r\n\u00a0\u3000\u200b\u202f\u2009\ufeff\x00"
ROW = "row"
CHUNK_ROWS = 2_000

Cells = Sequence[str | None]


@dataclass(frozen=True)
class Grid:
    """`cells` has the row's number and then columns named "0", "1", ...: trimmed text, null where blank.

    `widths` holds the number of fields in each line of a delimited text file.
    """

    file: str
    sheet: str | None
    cells: pl.DataFrame
    widths: pl.Series | None = None

    @classmethod
    def of_frame(cls, file: str, sheet: str | None, frame: pl.DataFrame, widths: pl.Series | None = None) -> "Grid":
        cells = pl.DataFrame(_trimmed(column).alias(str(index)) for index, column in enumerate(frame))
        return cls(file, sheet, cells.rechunk().with_row_index(ROW, 1), widths)

    @classmethod
    def of_rows(cls, file: str, sheet: str | None, rows: Iterable[Cells], delimited: bool = False) -> "Grid":
        chunks, widths, width, remaining = [pl.DataFrame()], list[int](), 1, iter(rows)
        while chunk := list(islice(remaining, CHUNK_ROWS)):
            widths += map(len, chunk)
            width = max(width, *widths[-len(chunk) :])
            check_limit(file, rows=len(widths), columns=width, cells=len(widths) * width)
            columns = list(zip_longest(*chunk)) or [(None,) * len(chunk)]
            chunks.append(pl.DataFrame([pl.Series(str(i), c, pl.String) for i, c in enumerate(columns)]))
        frame = pl.concat(chunks, how="diagonal")
        return cls.of_frame(file, sheet, frame, pl.Series(widths, dtype=pl.UInt16) if delimited else None)

    @property
    def columns(self) -> list[str]:
        return self.cells.columns[1:]

    def place(self, row: int | None = None, column: int | None = None) -> Message | str:
        """The file, sheet and cell, as a spreadsheet shows them."""
        where = Message("intake.sheet", file=self.file, sheet=self.sheet) if self.sheet else self.file
        if row is None:
            return where
        if column is None:
            return Message("intake.row", where=where, row=str(row))
        return Message("intake.cell", where=where, cell=f"{column_letters(column)}{row}")


def _trimmed(cells: pl.Series) -> pl.Series:
    """Most columns need no trimming, and are not copied."""
    if not cells.str.contains(f"^$|^[{SPACES}]|[{SPACES}]$").any():
        return cells
    return cells.str.strip_chars(SPACES).replace("", None)


def column_letters(index: int) -> str:
    before, last = divmod(index, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)
