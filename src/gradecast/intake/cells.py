"""Reading cells: numbers as people type them, and each different text of a column only once."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from gradecast.intake.problems import Problems
from gradecast.intake.vocabulary import Vocabulary, plain

_SPELLINGS: list[tuple[re.Pattern[str], Callable[[str], str]]] = [
    (re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d{1,2})?"), str),
    # 1,234 could be a thousand or a little over one, so a lone comma before three digits is not read.
    (re.compile(r"[-+]?(\d+,(\d{1,2}|\d{4,})|0,\d+)"), lambda text: text.replace(",", ".")),
    (re.compile(r"[-+]?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,})"), lambda text: text.replace(",", "")),
    (re.compile(r"[-+]?\d{1,3}(\.\d{3})+,\d+"), lambda text: text.replace(".", "").replace(",", ".")),
    (re.compile(r"[-+]?\d{1,3}( \d{3})+([.,]\d+)?"), lambda text: text.replace(" ", "").replace(",", ".")),
]


def parse_number(text: str) -> float | None:
    text = plain(text).lstrip("'").replace("。", ".")
    numbers = (float(mend(text)) for spelling, mend in _SPELLINGS if spelling.fullmatch(text))
    return next(filter(math.isfinite, numbers), None)


def interpret(
    rows: pl.DataFrame,
    columns: Sequence[str],
    read: Callable[..., Sequence[Any]],
    results: Mapping[str, pl.DataType | type[pl.DataType]],
) -> pl.DataFrame:
    """Add the columns `results`, calling `read` once for each different combination of `columns`."""
    different = rows.select(columns).unique()
    meanings = pl.DataFrame([read(*texts) for texts in different.iter_rows()], dict(results), orient="row")
    # Only the keys go through the join, which would otherwise copy every column.
    found = rows.select(columns).join(
        different.hstack(meanings), on=list(columns), how="left", nulls_equal=True, maintain_order="left"
    )
    return rows.with_columns(found.select(list(results)))


def translate(column: pl.Series, read: Callable[[str], Any], kind: pl.DataType | type[pl.DataType]) -> pl.Series:
    """A column's meanings, calling `read` once for each different text."""
    texts = column.drop_nulls().unique()
    meanings = pl.Series([read(text) for text in texts], dtype=kind)
    if texts.is_empty():
        return column.clear(len(column)).cast(kind)
    return column.replace_strict(texts, meanings, default=None, return_dtype=kind)


def read_amounts(rows: pl.DataFrame, role: str, vocabulary: Vocabulary, problems: Problems) -> pl.Series:
    """A column of numbers that cannot be negative, such as credits. Any other text in it is a problem."""
    texts = translate(rows[role], lambda text: None if plain(text) in vocabulary.blanks else text, pl.String)
    numbers = translate(texts, lambda text: parse_number(vocabulary.units.sub("", plain(text))), pl.Float64)
    unread = texts.is_not_null() & ~(numbers >= 0).fill_null(False)
    problems.cells(rows.filter(unread), role, "intake.not_a_number", role_name=role)
    return numbers


def read_cohort(text: str) -> str:
    """A year of entry as four digits, whether it was typed 2023级 or 23级 or formatted as a number."""
    if match := re.fullmatch(r"(\d\d)级|([12])[ ,.]?(\d{3})(?:级|年|[.,]0+)?", plain(text)):
        return f"20{match[1]}" if match[1] else match[2] + match[3]
    return text
