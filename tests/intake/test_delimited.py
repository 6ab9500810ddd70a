"""Delimited text is cut as the csv module cuts it, wherever its slices end."""

import csv
import io
import random

import polars as pl
import pytest

from gradecast.intake.formats import delimited
from gradecast.intake.grid import SPACES
from gradecast.messages import InputError

PIECES = ["a", "成绩", "１", " ", " ", '"', '"', '""', "\n", "\r", "\r\n", "\t", "\x00"]


def read(text: str, separator: str):
    return delimited.read_delimited("f", f"sep={separator}\n", io.TextIOWrapper(io.BytesIO(text.encode()), newline=""))


def by_csv(text: str, separator: str):
    return csv.reader(io.StringIO(f"sep={separator}\n{text}", newline=""), delimiter=separator, skipinitialspace=True)


@pytest.mark.parametrize(("separator", "at_once"), [(",", 1), (",", 1000), ("，", 2), ("\t", 3)])
def test_any_text_gives_the_csv_modules_cells(separator, at_once, monkeypatch):
    monkeypatch.setattr("gradecast.intake.grid.CHUNK_ROWS", at_once)
    monkeypatch.setattr("gradecast.intake.grid.CHUNK_CELLS", 1)
    monkeypatch.setattr(delimited, "MOST_CODED", 3)
    monkeypatch.setattr(delimited, "_refuse_open_quote", lambda *_: None)
    rng = random.Random(at_once)
    for _ in range(40):
        text = "".join(rng.choices([*PIECES, *[separator] * 4], k=rng.randrange(60)))
        rows, grid = list(by_csv(text, separator)), read(text, separator)
        padded = [[*row, *[""] * (len(grid.columns) - len(row))] for row in rows]
        assert [row[1:] for row in grid.cells.rows()] == [tuple(c.strip(SPACES) or None for c in r) for r in padded]
        assert grid.widths.to_list() == [len(row) for row in rows]
        assert set(grid.cells.drop("row").dtypes) == {pl.String}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_endless_cell_is_named_at_the_line_where_the_csv_module_gives_up(end):
    text = f'1,"two{end}lines"{end}' * 9_000 + '1,"open' + f"2,学生{end}" * 40_000
    reader = by_csv(text, ",")
    with pytest.raises(csv.Error):
        list(reader)
    with pytest.raises(InputError, match=f"line {reader.line_num}\\b"):
        read(text, ",")
