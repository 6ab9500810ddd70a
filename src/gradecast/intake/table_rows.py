"""Where any table stands in a sheet: its header, and which rows are its records."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from gradecast.intake.grid import ROW, Grid, column_letters
from gradecast.intake.headers import NUMBER, Block, Column, find_blocks
from gradecast.intake.rows import split_rows
from gradecast.intake.vocabulary import Vocabulary, header_key, load_words
from gradecast.messages import InputError, Message

# These headers show where a header is, whatever was asked for. Others, such as "teacher", also turn up as values.
LANDMARKS = {"student", "name"}
# A summary word in more rows than this is a category.
MOST_SUMMARIES = 2


def find_header(grid: Grid, wanted: Collection[str], vocabulary: Vocabulary) -> Block:
    """The whole grid under its first header. A bare matrix of numbers has none, and its columns go by letter."""
    keys = {header_key(name) for name in wanted if not NUMBER.fullmatch(name)} - {""}

    def recognise(text: str) -> set[str]:
        return keys & {header_key(text)} or LANDMARKS & set(vocabulary.roles_of(text))

    first, *others = find_blocks(grid, recognise)
    headers = {column.header for column in first.columns}
    if all(map(NUMBER.fullmatch, headers)) and not headers & set(wanted):
        letters = tuple(Column(index, (column_letters(index),)) for index in range(len(grid.columns)))
        return Block(grid, letters, (), first.header_rows[0], grid.cells.height + 1)
    for block in others:
        # A record may hold a header's word by chance; a header holds no number.
        texts = [column.header for column in block.columns]
        if 2 * len(headers.intersection(texts)) >= len(texts) and not any(map(NUMBER.fullmatch, texts)):
            raise InputError(Message("tables.second_header", place=grid.place(block.header_rows[0])))
    repeats = [row for block in others if block.columns == first.columns for row in block.header_rows]
    return replace(first, header_rows=(*first.header_rows, *repeats), stop=grid.cells.height + 1)


def find_records(block: Block, vocabulary: Vocabulary) -> tuple[pl.DataFrame, list[int]]:
    """The records, and the numbers of the rows among or under them that are totals or notes."""
    if not block.header_rows:
        return block.cells.filter(pl.any_horizontal(pl.exclude(ROW).is_not_null())), []
    key = block.columns[0]
    rows = split_rows(block, {"key": [key]}, ["key"], vocabulary, sparse=True)
    if rows.problems:
        raise InputError(*rows.problems)
    doubted = rows.skipped.filter(pl.col("reason") == "note", pl.col(ROW) > block.header_rows[0])[ROW]
    notes = block.cells.filter(pl.col(ROW).is_in(doubted.implode()))
    label, last = pl.coalesce(pl.exclude(ROW)), rows.records[ROW].max() or 0
    filled = pl.sum_horizontal(pl.exclude(ROW).is_not_null())
    word = label.str.to_lowercase().str.strip_chars_end(":：")
    # Where the first column holds words, "Max" and "average" may be among them.
    of_words = 2 * rows.records["key"].str.contains(r"\d").sum() <= rows.records["key"].count()
    is_record = label.str.contains(r"^[-+]?[\d.,]+$") | (
        pl.lit(of_words)
        & (2 * filled > len(block.columns))
        & ~word.is_in(load_words("tables")["totals"])
        & ((pl.col(ROW) < last) | (pl.len().over(word) > MOST_SUMMARIES) | ~word.is_in(vocabulary.summary_rows))
    )
    restored, records = notes.filter(is_record), rows.records.drop("key")
    return pl.concat([records, restored]).sort(ROW) if restored.height else records, [*notes.filter(~is_record)[ROW]]
