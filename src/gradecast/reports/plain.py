"""CSV and JSON, which keep English names and `true` and `false` in any language."""

import json
from typing import BinaryIO

import polars as pl

from gradecast.reports.report import Report

# A spreadsheet runs a cell that starts like this, unless it is only a number or a dash.
FORMULA = r"^[\s]*[=+\-@＝＋－＠]|^[\t\r]"
NUMBER = r"^[-+]?\d[\d.,]*%?$|^-+$"
TEXT = (pl.String, pl.Categorical, pl.Enum)
DIGITS = 10


def write_csv(frame: pl.DataFrame, file: BinaryIO, for_excel: bool = True) -> None:
    """Without its byte-order mark, Excel reads UTF-8 as the local encoding; other programs do better without."""
    columns = [_defused(column.cast(pl.String)) if column.dtype in TEXT else column for column in _rounded(frame)]
    names = _defused(pl.Series(frame.columns))
    safe = pl.DataFrame(column.alias(name) for column, name in zip(columns, names, strict=True))
    safe.write_csv(file, include_bom=for_excel, float_scientific=False)


def write_json(report: Report, file: BinaryIO) -> None:
    notes = [{"code": note.code, "text": report.words(note)} for note in report.notes]
    head = {"summary": {**report.summary, "simulated": report.simulated}, "notes": notes}
    file.write(json.dumps(head, ensure_ascii=False, allow_nan=False).encode()[:-1])
    for table in report.tables:
        file.write(f',\n"{table.name}": {_rounded(table.frame).write_json()}'.encode())
    file.write(b"}\n")


def _rounded(frame: pl.DataFrame) -> pl.DataFrame:
    """Sums of floats differ in their last digits from one machine to the next."""
    return pl.DataFrame(c.cast(pl.Float64).round_sig_figs(DIGITS) if c.dtype.is_float() else c for c in frame)


def _defused(texts: pl.Series) -> pl.Series:
    risky = texts.str.contains(FORMULA) & ~texts.str.contains(NUMBER)
    return ("'" + texts).zip_with(risky.fill_null(False), texts).alias(texts.name) if risky.any() else texts
