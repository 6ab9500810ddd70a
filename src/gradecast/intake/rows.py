"""Telling a block's records from its headers, titles and footers, and naming their cells by role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import polars as pl

from gradecast.intake.grid import ROW, Grid
from gradecast.intake.headers import Block, Column
from gradecast.intake.roles import MANY
from gradecast.intake.vocabulary import Vocabulary
from gradecast.messages import Message
from gradecast.records.terms import term_label_in

# Between the texts of several columns of one role.
JOINT = " | "
_WORD = r"[^\s:：|,，;；]"
LABELLED = re.compile(rf"({_WORD}+(?: (?i:id|name|no|number|code))?)\s*[:：]\s*({_WORD}+)(?!{_WORD}*[:：])")
KEY_ALONE = r"^[A-Za-z]*\d[\w.-]*$"
LABEL, RULE = r"^[^\d:：]{1,24}[:：]", r"^[-=_*]{3,}$|^#\s"


@dataclass(frozen=True)
class Rows:
    """`records` has the grid's own columns and one for each role; `skipped` has each other row and why."""

    records: pl.DataFrame
    skipped: pl.DataFrame
    problems: list[Message]


def split_rows(
    block: Block,
    assigned: Mapping[str, list[Column]],
    keys: Sequence[str],
    vocabulary: Vocabulary,
    sparse: bool = False,
) -> Rows:
    """`keys` are the roles that identify a record, of which the block has at least one.

    In a `sparse` table a key alone, if it holds a digit, is a record.
    """
    cells = block.cells.with_columns(_role_text(role, found) for role, found in assigned.items())
    own = [pl.col(name) for name in block.grid.columns]
    filled, first = pl.sum_horizontal(text.is_not_null() for text in own), pl.coalesce(own)
    key_cells = [pl.col(key) for key in keys if key in assigned]
    incomplete = pl.any_horizontal(text.is_null() for text in key_cells)
    # In other tables, a word such as 优秀 may well be a value.
    patterns = [] if sparse else [vocabulary.summary_pattern]
    summary = "(?i)^(?:" + "|".join([*map(re.escape, vocabulary.summary_rows), *patterns]) + ")[:：]?$"
    beside = [first, *([pl.col("name")] if "name" in assigned else [])]
    # A student's number never looks like a label, but a course may be called "Topics: AI".
    wording = f"{summary}|{RULE}" + (f"|{LABEL}" if keys[0] in assigned else "")
    is_note = (
        ((filled == 1) & (len(block.columns) > 1) & ~(key_cells[0].str.contains(KEY_ALONE).fill_null(False) & sparse))
        | pl.all_horizontal(text.str.contains(wording) for text in key_cells)
        | key_cells[-1].str.contains(summary)
        | key_cells[0].str.contains("[:：]$")
        | (incomplete & pl.any_horizontal(text.str.contains(f"{wording}|{LABEL}") for text in beside))
    )
    kinds = (
        pl.when(filled == 0)
        .then(pl.lit("empty"))
        .when(pl.col(ROW).is_in(block.header_rows))
        .then(pl.lit("header"))
        .when((pl.col(ROW) < block.header_rows[0]) | is_note)
        .then(pl.lit("note"))
    )
    cells = cells.with_columns(reason=kinds)
    skipped = cells.filter(pl.col("reason").is_not_null()).select(ROW, "reason")
    records = cells.filter(pl.col("reason").is_null()).drop("reason")
    return Rows(records, skipped, _overflow(block, records))


def _role_text(role: str, columns: Sequence[Column]) -> pl.Expr:
    texts = [pl.col(str(column.index)) for column in columns]
    if role not in MANY or len(texts) == 1:
        return pl.coalesce(texts).alias(role)
    return pl.concat_str(texts, separator=JOINT, ignore_nulls=True).replace("", None).alias(role)


def _overflow(block: Block, records: pl.DataFrame) -> list[Message]:
    """A line with more fields than its header holds an unquoted separator, which shifts its cells."""
    if block.grid.widths is None:
        return []
    beyond = block.grid.columns[block.grid.widths[block.header_rows[0] - 1] :]
    if not beyond or records.is_empty():
        return []
    widths = block.grid.widths.gather(records[ROW] - 1)
    # Where every line ends in a separator, the usual line is the measure, and not the header.
    spilled = records.filter(pl.any_horizontal(pl.col(beyond).is_not_null()) | (widths > widths.median()))
    spilled = spilled.filter(block.grid.widths.gather(spilled[ROW] - 1) > int(beyond[0]))
    return [Message("intake.extra_fields", place=block.grid.place(row)) for row in spilled[ROW].head(3)]


def fill_groups(records: pl.DataFrame, role: str, within: pl.Expr | None = None) -> pl.DataFrame:
    """Carry a value down where it is written only on its group's first row, as merged cells leave it.

    A blank in a column that otherwise repeats its values is a missing value, and stays one.
    """
    column = records[role]
    given = column.drop_nulls()
    if not column.null_count() or column[0] is None:
        return records
    repeats = ((column == column.shift()).sum()) / len(given)
    if repeats > 0.5 or column.null_count() < 0.25 * len(column):
        return records
    carried = pl.col(role).forward_fill()
    return records.with_columns(carried if within is None else pl.when(within).then(carried).otherwise(role))


def headings(grid: Grid, note_rows: pl.Series, vocabulary: Vocabulary) -> pl.DataFrame:
    """What titles say of the rows below, such as `学号：0230101` or a term. Row 0 is the sheet's name."""
    names = (grid.sheet or "", PurePath(grid.file).stem)
    said: list[dict[str, str | int | None]] = [{ROW: 0, "term": next(filter(None, map(term_label_in, names)), None)}]
    for number, *cells in grid.cells.filter(pl.col(ROW).is_in(note_rows.implode())).iter_rows():
        text = " ".join(filter(None, cells))
        facts = {role: value for label, value in LABELLED.findall(text) for role in vocabulary.roles_of(label)}
        whole = " ".join(filter(None, (facts.pop("year", None), facts.pop("term", None))))
        term = next((t for t in (text, whole) if vocabulary.term(t) and not _is_date(t)), term_label_in(text))
        said.append({**facts, ROW: number, "term": term})
    return pl.DataFrame(said, infer_schema_length=None).select(
        pl.col(ROW).cast(pl.UInt32), pl.exclude(ROW).cast(pl.String).forward_fill()
    )


def _is_date(text: str) -> bool:
    return bool(re.fullmatch(r"\d{4}[-/年]\d\d?(?:[-/]\d\d?.*|月)", text))
