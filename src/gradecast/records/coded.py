"""Text kept as a number for each cell and one copy of each different text, which is a quarter of its size or less."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

# Polars forgets the texts once no series uses them.
TEXTS = pl.Categories("gradecast")
CODED = pl.Categorical(TEXTS)


def different(column: pl.Series) -> pl.Series:
    """A column's texts, coded or not, each once and as plain text."""
    return column.unique().drop_nulls().cast(pl.String)


def each_text(column: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """What `change`, which works cell by cell and leaves a null a null, makes of a column.

    Of a coded column it is given each text once, and any text that it returns is coded again.
    """
    if column.dtype != CODED:
        return change(column)
    codes = column.unique().drop_nulls()
    texts = codes.cast(pl.String)
    changed = change(texts)
    if changed.dtype == pl.String and changed.equals(texts):
        return column
    return spread(changed.cast(CODED) if changed.dtype == pl.String else changed, codes, column)


def as_text(rows: pl.DataFrame) -> pl.DataFrame:
    """With no coded column. Equal cells share their characters, which a cast would copy for each."""

    def decoded(column: pl.Series) -> pl.Series:
        codes = column.unique().drop_nulls()
        return spread(codes.cast(pl.String), codes, column)

    return pl.DataFrame(decoded(column) if column.dtype == CODED else column for column in rows)


def row_keys(rows: pl.DataFrame) -> pl.Series:
    """A whole number for each row of texts, the same for equal rows. It is far cheaper to group by than they are."""
    keys = np.zeros(rows.height, np.int64)
    for column in rows:
        ranks = text_ranks(column)
        if keys.max(initial=0) >= 2**31:
            keys = np.unique(keys, return_inverse=True)[1]
        keys *= int(ranks.max(initial=0)) + 1
        keys += ranks
    return pl.Series("key", keys)


def number_alike(rows: pl.DataFrame) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Number the different rows as they first come. Gives each row's number, and each number's first row and count."""
    keys = row_keys(rows)
    groups = keys.to_frame().lazy().with_row_index().group_by("key").agg(pl.col("index").min(), pl.len())
    found = groups.sort("index").collect()
    numbers = pl.int_range(found.height, dtype=pl.UInt32, eager=True)
    return keys.replace_strict(found["key"], numbers, return_dtype=pl.UInt32), found["index"], found["len"]


def is_repeated(rows: pl.DataFrame) -> pl.Series:
    """Whether another row has the same texts."""
    keys = row_keys(rows)
    ordered = np.sort(keys.to_numpy())
    return keys.is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode())


def text_ranks(column: pl.Series) -> NDArray[np.uint32]:
    """Each text's place among the column's different ones, from 1, and 0 for a null."""
    return each_text(column.cast(CODED), lambda texts: texts.rank("dense")).fill_null(0).to_numpy()


def spread(values: pl.Series, codes: pl.Series, column: pl.Series) -> pl.Series:
    """For each cell of `column`, the value that stands beside its code."""
    if codes.is_empty():
        return pl.repeat(None, len(column), dtype=values.dtype, eager=True).alias(column.name)
    numbers = codes.to_physical().to_numpy()
    places = np.zeros(numbers.max() + 1, np.uint32)
    places[numbers] = np.arange(len(numbers))
    return values.gather(places).gather(column.to_physical()).alias(column.name)
