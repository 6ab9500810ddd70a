"""Columns to numbers. What an encoder knows, it learnt from training rows only."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.messages import InputError, Message
from gradecast.nets import Examples
from gradecast.nets.arrays import Floats

# Only the commonest categories of a column get an input each; the others share the absence of one.
MAX_CATEGORIES = 50
# Squares of larger numbers overflow, and no measurement is so large.
LARGEST = 1e30


@dataclass(frozen=True)
class NumberInput:
    """A blank becomes `fill`, the median. If training rows had `blanks`, a second input flags them."""

    name: str
    fill: float
    least: float
    most: float
    blanks: bool

    @classmethod
    def learn(cls, column: pl.Series) -> "NumberInput":
        known = column.drop_nulls().to_numpy() if column.count() else np.zeros(1)
        least, fill, most = np.quantile(known, [0, 0.5, 1]).tolist()
        return cls(column.name, fill, least, most, column.has_nulls())

    def labels(self) -> list[str]:
        return [self.name, f"{self.name} is blank"][: 1 + self.blanks]

    def encode(self, column: pl.Series) -> list[pl.Series]:
        numbers = as_numbers(column)
        return [numbers.fill_null(self.fill), numbers.is_null()][: 1 + self.blanks]

    def outside(self, column: pl.Series) -> pl.Series:
        return (~as_numbers(column).is_between(self.least, self.most)).fill_null(not self.blanks)


@dataclass(frozen=True)
class CategoryInput:
    """A flag for each of `flagged`. `seen` is every value of the training rows; a blank is the value ""."""

    name: str
    flagged: tuple[str, ...]
    seen: tuple[str, ...]

    @classmethod
    def learn(cls, column: pl.Series) -> "CategoryInput":
        counts = column.fill_null("").rename("value").value_counts()
        seen = tuple(counts.sort("count", "value", descending=[True, False])["value"])
        return cls(column.name, seen[:1] if len(seen) == 2 else seen[:MAX_CATEGORIES], seen)

    def labels(self) -> list[str]:
        return [f"{self.name} = {value}" for value in self.flagged]

    def encode(self, column: pl.Series) -> list[pl.Series]:
        text = as_text(column).fill_null("")
        return [text == value for value in self.flagged]

    def outside(self, column: pl.Series) -> pl.Series:
        return ~as_text(column).fill_null("").is_in(list(self.seen))


@dataclass(frozen=True)
class Encoder:
    """The roles of a table's columns. `classes` is empty where the target is a number."""

    inputs: tuple[NumberInput | CategoryInput, ...]
    target: str
    classes: tuple[str, ...]

    @classmethod
    def learn(cls, table: pl.DataFrame, target: str, classes: tuple[str, ...]) -> "Encoder":
        inputs = tuple(
            CategoryInput.learn(column) if column.dtype == pl.String else NumberInput.learn(column)
            for column in table
            if column.name != target
        )
        return cls(inputs, target, classes)

    def labels(self) -> list[str]:
        """A name for each column of the matrix."""
        return [label for role in self.inputs for label in role.labels()]

    def spans(self) -> Iterator[tuple[str, slice]]:
        """Each input's name and its columns in the matrix."""
        start = 0
        for role in self.inputs:
            end = start + len(role.labels())
            yield role.name, slice(start, end)
            start = end

    def matrix(self, table: pl.DataFrame) -> Floats:
        matrix = np.empty((len(table), len(self.labels())), order="F")
        encoded = (series for role in self.inputs for series in role.encode(table[role.name]))
        for position, series in enumerate(encoded):
            matrix[:, position] = series.to_numpy()
        return matrix

    def examples(self, table: pl.DataFrame) -> Examples:
        target = table[self.target]
        columns = [target == name for name in self.classes] or [target]
        targets = np.stack([column.to_numpy() for column in columns], axis=1, dtype=float)
        return Examples(self.matrix(table), targets, bool(self.classes))


def require_columns(table: pl.DataFrame, names: Iterable[str], code: str, **params: str) -> None:
    if missing := [name for name in names if name not in table.columns]:
        raise InputError(Message(code, missing=missing, columns=table.columns[:60], **params))


def as_numbers(column: pl.Series) -> pl.Series:
    """Float64, with NaN as a blank."""
    numbers = column.cast(pl.Float64, strict=False).fill_nan(None)
    wrong = (numbers.abs() > LARGEST).fill_null(column.is_not_null() & (column.dtype == pl.String))
    if wrong.any():
        row = int(wrong.arg_true()[0])
        raise InputError(Message("lab.not_a_number", column=column.name, row=row + 1, value=str(column[row])))
    return numbers


def as_text(column: pl.Series) -> pl.Series:
    """Text, in which the number 2.0 is "2"."""
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text
