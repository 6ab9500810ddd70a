"""Basket files: a basket of items on each line, or a row for each basket and item."""

from itertools import pairwise

import polars as pl

from gradecast.intake.grid import ROW, Grid
from gradecast.intake.vocabulary import plain
from gradecast.messages import InputError, Message

# A table's rows are mostly full. Baskets are of many lengths, and no one length has more than this share.
ONE_LENGTH_SHARE = 0.8
# Of the cells of baskets, fewer than this share repeat within a line, and more also turn up in another column.
STRAY_SHARE, SAMPLE_ROWS = 0.05, 2000


def read_baskets(grid: Grid) -> pl.DataFrame:
    """A row per `basket` and `item`. Items stand in cells of their own or, in a single column, between spaces."""
    filled = [name for name in grid.columns if grid.cells[name].count()]
    if len(filled) == 1:
        items = grid.cells.select(ROW, basket=ROW, item=pl.col(filled[0]).str.extract_all(r"\S+")).explode("item")
    elif len(filled) == 2 and _is_long(grid.cells.select(filled).drop_nulls()):
        items = grid.cells.select(ROW, basket=filled[0], item=filled[1])
    else:
        items = grid.cells.unpivot(filled, index=ROW).select(ROW, basket=ROW, item="value")
    items = items.drop_nulls()
    items = items.with_columns(_usual_spelling(items["item"]))
    # The words of titles and headers are never seen again.
    items = items.filter(pl.col(ROW) >= pl.col(ROW).filter(pl.col("item").is_duplicated()).min().fill_null(0)).drop(ROW)
    if items["basket"].n_unique() == items.height:
        raise InputError(Message("rules.single_items", place=grid.place()))
    return items


def looks_like_baskets(grid: Grid) -> bool:
    """Whether the lines are lists of items: of many lengths, with no gaps, each item once and in any column."""
    filled = [name for name in grid.columns if grid.cells[name].count()]
    if len(filled) == 1:
        return True
    cells = grid.cells.select(filled).filter(pl.any_horizontal(pl.all().is_not_null()))
    gaps = pl.any_horizontal(pl.col(left).is_null() & pl.col(right).is_not_null() for left, right in pairwise(filled))
    lengths = cells.select(length=pl.sum_horizontal(pl.all().is_not_null()))["length"]
    if cells.select(gaps.any()).item() or lengths.unique_counts().sort()[-1] > ONE_LENGTH_SHARE * cells.height:
        return False
    items = cells.head(SAMPLE_ROWS).with_row_index(ROW).unpivot(index=ROW).drop_nulls()
    repeated, wandering = pl.len().over(ROW, "value") > 1, pl.col("variable").n_unique().over("value") > 1
    return bool(items.select((repeated.mean() < STRAY_SHARE) & (wandering.mean() > STRAY_SHARE)).item())


def _usual_spelling(items: pl.Series) -> pl.Series:
    """Items that differ only in case, width or spacing are one."""
    counts = items.value_counts().sort("count", "item", descending=[True, False])
    usual = {plain(text): text for text in reversed(counts["item"])}
    return items.replace({text: usual[plain(text)] for text in counts["item"]})


def _is_long(pairs: pl.DataFrame) -> bool:
    """Whether the first column numbers the baskets: its values repeat, and are not themselves a kind of item."""
    baskets, items = pairs.get_columns()
    distinct = baskets.unique()
    return items.n_unique() < len(distinct) < len(baskets) or (
        len(distinct) < len(baskets) and not distinct.is_in(items.implode()).any()
    )
