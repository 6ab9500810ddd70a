"""A sheet as a rectangle of text, whatever form it came in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from gradecast.intake.limits import check_limit
from gradecast.messages import Message
from gradecast.records.coded import as_text, each_text

SPACES = " \t\r\n\u00a0\u3000\u200b\u202f\u2009\ufeff\x00"
ROW = "row"
# A chunk has at least so many of each.
CHUNK_ROWS, CHUNK_CELLS = 1_000, 250_000

Cells = Sequence[str | None]


@dataclass(frozen=True)
class Grid:
    """`cells` has the row's number and then columns named "0", "1", ...: trimmed text, null where blank.

    `coded` is the same, but may keep a column's text coded. A reader of millions of rows uses that alone, since
    `cells` is made when first asked for. `widths` holds the number of fields in each line of a delimited text file.
    """

    file: str
    sheet: str | None
    coded: pl.DataFrame
    widths: pl.Series | None = None

    @classmethod
    def of_frame(cls, file: str, sheet: str | None, frame: pl.DataFrame, widths: pl.Series | None = None) -> "Grid":
        cells = pl.DataFrame(each_text(column, _trimmed).alias(str(index)) for index, column in enumerate(frame))
        return cls(file, sheet, cells.rechunk().with_row_index(ROW, 1), widths)

    @classmethod
    def of_rows(cls, file: str, sheet: str | None, rows: Iterable[Cells]) -> "Grid":
        chunks = (chunk for chunk, _ in text_chunks(file, rows))
        return cls.of_frame(file, sheet, pl.concat([pl.DataFrame(), *chunks], how="diagonal"))

    @cached_property
    def cells(self) -> pl.DataFrame:
        return as_text(self.coded)

    @property
    def columns(self) -> list[str]:
        return self.coded.columns[1:]

    def place(self, row: int | None = None, column: int | None = None) -> Message | str:
        """The file, sheet and cell, as a spreadsheet shows them."""
        where = Message("intake.sheet", file=self.file, sheet=self.sheet) if self.sheet else self.file
        if row is None:
            return where
        if column is None:
            return Message("intake.row", where=where, row=str(row))
        return Message("intake.cell", where=where, cell=f"{column_letters(column)}{row}")


def text_chunks(file: str, rows: Iterable[Cells]) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
    """Some rows at a time, as columns of text, with the number of cells in each row."""
    height, width, remaining = 0, 1, iter(rows)
    while True:
        # One flat list: keeping a list for each row would set Python's collector going, at thrice the cost of reading.
        cells, widths = list[str | None](), list[int]()
        for row in remaining:
            if len(row) > width:
                check_limit(file, columns=(width := len(row)))
            cells += row
            widths.append(len(row))
            if len(widths) >= CHUNK_ROWS and len(widths) * width >= CHUNK_CELLS:
                break
        if not widths:
            return
        height += len(widths)
        check_limit(file, rows=height - 1, cells=height * width)
        texts, counts = pl.Series([*cells, None], dtype=pl.String), np.array(widths, np.uint32)
        starts = counts.cumsum(dtype=np.uint32) - counts
        places = (np.where(column < counts, starts + column, len(cells)) for column in range(width))
        yield (
            pl.DataFrame({str(n): texts.gather(at) for n, at in enumerate(places)}),
            pl.Series(counts, dtype=pl.UInt16),
        )


def _trimmed(cells: pl.Series) -> pl.Series:
    """Most columns need no trimming, and are not copied."""
    if not cells.str.contains(f"^$|^[{SPACES}]|[{SPACES}]$").any():
        return cells
    return cells.str.strip_chars(SPACES).replace("", None)


def column_letters(index: int) -> str:
    before, last = divmod(index, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)
