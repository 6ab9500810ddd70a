"""Telling a block's records from its headers, titles and footers, and naming their cells by role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import polars as pl

from gradecast.intake.grid import ROW, Grid
from gradecast.intake.headers import Block, Column
from gradecast.intake.roles import MANY
from gradecast.intake.vocabulary import Vocabulary
from gradecast.messages import Message
from gradecast.records.coded import as_text, each_text
from gradecast.records.terms import term_label_in

# Between the texts of several columns of one role.
JOINT = " | "
_WORD = r"[^\s:：|,，;；]"
LABELLED = re.compile(rf"(?<!{_WORD})({_WORD}++(?: (?i:id|name|no|number|code))?)\s*[:：]\s*({_WORD}++)(?![:：])")
KEY_ALONE = r"^[A-Za-z]*\d[\w.-]*$"
LABEL, RULE = r"^[^\d:：]{1,24}[:：]", r"^[-=_*]{3,}$|^#\s"


@dataclass(frozen=True)
class Rows:
    """`records` has the grid's own columns and one for each role; `skipped` has each other row and why."""

    own: pl.DataFrame
    roles: list[pl.Expr]
    skipped: pl.DataFrame
    problems: list[Message]

    @cached_property
    def records(self) -> pl.DataFrame:
        return as_text(self.own).with_columns(self.roles)

    @property
    def coded(self) -> pl.DataFrame:
        """The records with their text coded where the grid's is."""
        return self.own.with_columns(self.roles)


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
    roles = {role: _role_text(role, found) for role, found in assigned.items()}
    cells, own = block.coded, block.grid.columns
    filled = pl.sum_horizontal(pl.col(own).is_not_null().cast(pl.UInt16))
    key_cells = cells.select(roles[key] for key in keys if key in assigned).get_columns()
    incomplete = pl.any_horizontal(text.is_null() for text in key_cells)
    # In other tables, a word such as 优秀 may well be a value.
    patterns = [] if sparse else [vocabulary.summary_pattern]
    summary = "(?i)^(?:" + "|".join([*map(re.escape, vocabulary.summary_rows), *patterns]) + ")[:：]?$"
    # A student's number never looks like a label, but a course may be called "Topics: AI".
    wording = f"{summary}|{RULE}" + (f"|{LABEL}" if keys[0] in assigned else "")

    def says(text: pl.Series, pattern: str) -> pl.Expr:
        return pl.lit(each_text(text, lambda texts: texts.str.contains(pattern)))

    beside = [pl.coalesce(own), *([roles["name"]] if "name" in assigned else [])]
    labelled = pl.any_horizontal(text.str.contains(f"{wording}|{LABEL}") for text in beside)
    is_note = (
        ((filled == 1) & (len(block.columns) > 1) & ~(says(key_cells[0], KEY_ALONE).fill_null(False) & sparse))
        | pl.all_horizontal(says(text, wording) for text in key_cells)
        | says(key_cells[-1], summary)
        | says(key_cells[0], "[:：]$")
        | pl.col(ROW).is_in(as_text(cells.filter(incomplete)).filter(labelled)[ROW].implode())
    )
    in_header, above = pl.col(ROW).is_in(block.header_rows), pl.col(ROW) < block.header_rows[0]
    aside = cells.select(((filled == 0) | in_header | above | is_note).fill_null(False)).to_series()
    kinds = pl.when(filled == 0).then(pl.lit("empty")).when(in_header).then(pl.lit("header")).otherwise(pl.lit("note"))
    records = kept(cells, ~aside)
    return Rows(records, [*roles.values()], cells.filter(aside).select(ROW, reason=kinds), _overflow(block, records))


def kept(rows: pl.DataFrame, keep: pl.Series) -> pl.DataFrame:
    """`rows.filter(keep)`, which is not copied where only a heading and a footer go."""
    first, count = keep.arg_max() or 0, int(keep.sum())
    return rows.slice(first, count) if keep.slice(first, count).all() else rows.filter(keep)


def _role_text(role: str, columns: Sequence[Column]) -> pl.Expr:
    texts = [pl.col(str(column.index)) for column in columns]
    if len(texts) == 1:
        return texts[0].alias(role)
    if role not in MANY:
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
    if not column.null_count() or column[0] is None:
        return records
    repeats = ((column == column.shift()).sum()) / column.count()
    if repeats > 0.5 or column.null_count() < 0.25 * len(column):
        return records
    carried = pl.col(role).forward_fill()
    return records.with_columns(carried if within is None else pl.when(within).then(carried).otherwise(role))


def headings(grid: Grid, note_rows: pl.Series, vocabulary: Vocabulary) -> pl.DataFrame:
    """What titles say of the rows below, such as `学号：0230101` or a term. Row 0 is the sheet's name."""
    names = (grid.sheet or "", PurePath(grid.file).stem)
    said: list[dict[str, str | int | None]] = [{ROW: 0, "term": next(filter(None, map(term_label_in, names)), None)}]
    for number, *cells in grid.coded.filter(pl.col(ROW).is_in(note_rows.implode())).iter_rows():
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
