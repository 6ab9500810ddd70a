"""Sorting millions of rows by several columns, some of them text."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradecast.records.coded import CODED, text_ranks


def sort_rows(rows: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """As a stable `rows.sort(by)`, in a fraction of its time and memory.

    As many of the columns as fit are packed into one whole number with the row's own, and only ties see the others.
    """
    row_bits = rows.height.bit_length()
    keys, room, rest = np.zeros(rows.height, np.int64), 2 ** (63 - row_bits), list(by)
    while rest and rows.height and room > 1:
        ranks = _ranks(rows[rest[0]])
        # Of the first column that does not fit, as much as does.
        step = int(ranks.max()) // room + 1
        size = int(ranks.max()) // step + 1
        keys *= size
        keys += ranks // step if step > 1 else ranks
        room, rest = (room // size, rest[1:]) if step == 1 else (1, rest)
    keys <<= row_bits
    keys += np.arange(rows.height, dtype=np.uint32)
    keys.sort()
    order = keys.astype(np.uint32) & np.uint32(2**row_bits - 1)
    keys >>= row_bits
    same = keys[1:] == keys[:-1]
    if rest and same.any():
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        ties = rows.select(rest)[order[tied]].select(pl.arg_sort_by(pl.Series(keys[tied]), *rest, maintain_order=True))
        order[tied] = order[tied][ties.to_series().to_numpy()]
    del keys
    return rows if (order[1:] > order[:-1]).all() else rows[pl.Series(order)]


def _ranks(column: pl.Series) -> NDArray[np.integer]:
    """Small whole numbers in the column's order, with 0 for a null."""
    if not column.count():
        return np.zeros(1, np.uint8)
    if column.dtype in (pl.String, CODED):
        return text_ranks(column)
    if column.dtype.is_float():
        values = column.drop_nulls().unique()
        return column.replace_strict(values, values.rank("dense"), default=None).fill_null(0).to_numpy()
    numbers = column.to_physical().cast(pl.Int64)
    steps = (numbers - numbers.min()).fill_null(0).to_numpy()
    # Times are kept in microseconds, and mostly given in seconds.
    unit = 1_000_000 if column.dtype.is_temporal() and not (steps % 1_000_000).any() else 1
    ranks: NDArray[np.int64] = steps // unit + column.is_not_null().to_numpy()
    return ranks
