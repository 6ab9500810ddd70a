"""Telling a table's columns of numbers from its columns of words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import polars as pl

from gradecast.intake.cells import parse_number, translate
from gradecast.intake.vocabulary import Vocabulary, load_words, plain

# Zeros in front, or more digits than a float keeps, mark a code.
CODE = r"^'?(0\d{2,}|\d{16,})$"
DECIMAL_COMMA, DECIMAL_POINT = (rf"^[-+]?(\d+{mark}(\d\d?|\d{{4,}})|0{mark}\d+)(\D*)$" for mark in (",", r"\."))
# 1,234 or 1.234: a thousand, or a little over one.
THREE_DIGITS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"

DecimalMark = Literal[",", "."] | None


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers. `unread` marks the cells that are neither a number nor blank.

    `mostly` says that at least half of the cells that are not blank look like numbers.
    """

    values: pl.Series
    unread: pl.Series
    mostly: bool


@dataclass(frozen=True)
class CellReader:
    """`decimal` is the table's decimal mark, where its cells leave no doubt of it."""

    blanks: frozenset[str]
    units: str
    decimal: DecimalMark

    @classmethod
    def of(cls, columns: Iterable[pl.Series], vocabulary: Vocabulary, blanks: Iterable[str] = ()) -> "CellReader":
        words = load_words("tables")
        units = "|".join([vocabulary.units.pattern, *map(re.escape, words["units"])])
        return cls(frozenset(map(plain, [*vocabulary.blanks, *words["blanks"], *blanks])), units, decimal_mark(columns))

    def words(self, cells: pl.Series) -> pl.Series:
        """With blanks as nulls, and whole numbers spelt one way."""
        texts = cells.cast(pl.String)
        blank = _folded(texts).is_in(list(self.blanks - set(load_words("tables")["answers"])))
        return texts.str.replace(r"^(\d+)\.0+$", "$1").set(blank.fill_null(False), None)

    def numbers(self, cells: pl.Series) -> Numbers:
        values = cells.cast(pl.Float64, strict=False)
        if cells.dtype.is_numeric():
            return Numbers(values.fill_nan(None), values.is_infinite().fill_null(False), True)
        if self.decimal != "," and values.is_finite().sum() == cells.count():
            return Numbers(values, pl.repeat(False, len(cells), eager=True), True)
        texts = _folded(cells.cast(pl.String))
        given = (~texts.is_in(list(self.blanks))).fill_null(False)
        parts = texts.str.extract_groups(rf"^'?([-+]?[.,]?\d[\d.,。 ]*?(?:e[-+]?\d+)?) ?({self.units})?$")
        digits, unit = (field.set(~given, None) for field in parts.struct.unnest())
        decimal = decimal_mark([digits]) or self.decimal
        values = digits.cast(pl.Float64, strict=False)
        odd = (values.is_null() | (digits.str.contains(THREE_DIGITS) & (decimal == ","))).fill_null(False)
        mended = translate(digits.set(~odd, None), lambda text: _parse(text, decimal), pl.Float64)
        values = mended.zip_with(odd, values)
        values = values.set(_in_another_unit(values, unit) | values.is_infinite().fill_null(False), None)
        return Numbers(values.alias(cells.name), given & values.is_null(), 2 * digits.count() >= given.sum())


def is_code(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and bool(cells.str.contains(CODE).any())


def _folded(texts: pl.Series) -> pl.Series:
    """What `plain` does to one cell, for a whole column at once."""
    return texts.str.normalize("NFKC").str.to_lowercase().str.replace_all("[‐-–−]", "-").str.strip_chars_end(".。")


def decimal_mark(columns: Iterable[pl.Series]) -> DecimalMark:
    texts = [column for column in columns if column.dtype == pl.String]
    comma, point = (any(c.str.contains(mark).any() for c in texts) for mark in (DECIMAL_COMMA, DECIMAL_POINT))
    return None if comma == point else "," if comma else "."


def _parse(text: str, decimal: DecimalMark) -> float | None:
    if not re.match(THREE_DIGITS, text):
        return parse_number(text)
    # Among decimal commas, 1.234 is as likely a slip as a thousand.
    if decimal is None or "." in text:
        return None
    return float(text.replace(",", "." if decimal == "," else ""))


def _in_another_unit(values: pl.Series, unit: pl.Series) -> pl.Series:
    """30分钟 among 2小时, or 0.85 among 85%."""
    named = unit.str.strip_suffix("s").replace("*", None)
    usual = next(iter(named.drop_nulls().mode().sort()), None)
    if usual is None:
        return named.is_not_null()
    fraction = named.is_null() & (values > 0) & (values <= 1) & (usual == "%")
    odd: pl.Series = (named != usual) | fraction
    return odd.fill_null(False)
