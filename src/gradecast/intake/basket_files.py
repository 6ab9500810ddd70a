"""Basket files: a basket of items on each line, or a row for each basket and item."""

from itertools import pairwise

import polars as pl

from gradecast.intake.grid import ROW, Grid
from gradecast.messages import InputError, Message

# A table's rows are mostly full. Baskets are of many lengths, and no one length has more than this share.
ONE_LENGTH_SHARE = 0.8


def read_baskets(grid: Grid) -> pl.DataFrame:
    """A row per `basket` and `item`. Items stand in cells of their own or, in a single column, between spaces."""
    filled = [name for name in grid.columns if grid.cells[name].count()]
    if len(filled) == 1:
        items = grid.cells.select(basket=ROW, item=pl.col(filled[0]).str.extract_all(r"\S+")).explode("item")
    elif len(filled) == 2 and _is_long(grid.cells.select(filled).drop_nulls()):
        items = grid.cells.select(basket=filled[0], item=filled[1]).drop_nulls()
        # A header's words are never seen again.
        items = items.slice(not items.select(pl.any_horizontal(pl.all().is_duplicated()).first()).item())
    else:
        items = grid.cells.unpivot(filled, index=ROW).select(basket=ROW, item="value")
    items = items.drop_nulls()
    if items["basket"].n_unique() == items.height:
        raise InputError(Message("rules.single_items", place=grid.place()))
    return items


def looks_like_baskets(grid: Grid) -> bool:
    """Whether the lines are lists of items: of many lengths, with no gaps, and with no header above them."""
    filled = [name for name in grid.columns if grid.cells[name].count()]
    if len(filled) == 1:
        return True
    cells = grid.cells.select(filled).filter(pl.any_horizontal(pl.all().is_not_null()))
    gaps = pl.any_horizontal(pl.col(left).is_null() & pl.col(right).is_not_null() for left, right in pairwise(filled))
    lengths = cells.select(length=pl.sum_horizontal(pl.all().is_not_null()))["length"]
    if cells.select(gaps.any()).item() or lengths.unique_counts().sort()[-1] > ONE_LENGTH_SHARE * cells.height:
        return False
    first = [cell for cell in cells.row(0) if cell]
    return 2 * pl.Series(first).is_in(cells[1:].unpivot()["value"].implode()).sum() >= len(first)


def _is_long(pairs: pl.DataFrame) -> bool:
    """Whether the first column numbers the baskets: its values repeat, and are not themselves a kind of item."""
    baskets, items = pairs.get_columns()
    distinct = baskets.unique()
    return items.n_unique() < len(distinct) < len(baskets) or (
        len(distinct) < len(baskets) and not distinct.is_in(items.implode()).any()
    )
