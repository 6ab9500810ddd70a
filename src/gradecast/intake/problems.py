"""Gathering what is wrong with the input, so that one message can name it all."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from gradecast.intake.grid import Grid
from gradecast.messages import InputError, Message

# Different values shown for one kind of problem, and problems in all; the rest are counted.
SHOWN, SHOWN_IN_ALL = 8, 50
# Where equal rows have been taken together, this column says for how many the first of them stands.
REPEATS = "repeats"


def row_count(rows: pl.DataFrame) -> pl.Expr:
    return pl.col(REPEATS).sum() if REPEATS in rows.columns else pl.len()


@dataclass
class Problems:
    """Rows carry their `block` and `row`. `blocks` holds each block's grid and its roles' columns."""

    blocks: list[tuple[Grid, Mapping[str, int]]] = field(default_factory=list)
    found: list[Message] = field(default_factory=list)

    def add(self, *problems: Message) -> None:
        self.found += [problem for problem in problems if problem not in self.found]

    def place(self, row: Mapping[str, Any], role: str | None = None) -> Message | str:
        grid, columns = self.blocks[int(row["block"])]
        own = row.get("column") if role == "grade" else None
        return grid.place(row["row"], own if own is not None else columns.get(role or ""))

    def cells(self, rows: pl.DataFrame, role: str, code: str, value: str | None = None, **params: Any) -> None:
        """One problem for each different value of the column `value`, which is the role's unless given."""
        if rows.is_empty():
            return
        firsts = rows.group_by(text=pl.col(value or role), maintain_order=True).agg(pl.all().first(), n=row_count(rows))
        for row in firsts.head(SHOWN).iter_rows(named=True):
            place = self.place(row, role)
            if row["n"] > 1:
                place = Message("intake.and_more", place=place, count=row["n"] - 1)
            self.add(Message(code, place=place, value=" ".join(str(row["text"] or "").split())[:60], **params))
        self.count_rest(firsts.height)

    def count_rest(self, total: int) -> None:
        if total > SHOWN:
            self.found.append(Message("intake.more_like_it", count=total - SHOWN))

    def raise_any(self) -> None:
        if self.found:
            rest = len(self.found) - SHOWN_IN_ALL
            raise InputError(*self.found[:SHOWN_IN_ALL], *[Message("intake.more_problems", count=rest)] * (rest > 0))
