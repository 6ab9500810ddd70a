"""The account of every input row: kept, merged into another, or dropped, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from gradecast.intake.grid import Grid
from gradecast.messages import Message

MERGED = ("duplicate", "superseded")
OUTCOMES = ("kept", "merged", "dropped")


@dataclass(frozen=True)
class Ledger:
    """`entries` has each input row: `block`, `row`, `reason` (null if kept), `into_block`, `into_row`."""

    places: tuple[tuple[str, str | None], ...]
    entries: pl.DataFrame

    @classmethod
    def of(cls, grids: Sequence[Grid], sittings: pl.DataFrame, skipped: pl.DataFrame) -> "Ledger":
        """A row that holds several marks is kept if any of them is."""
        kept = sittings.select("block", "row").filter(sittings["reason"].is_null()).unique()
        set_aside = sittings.filter(pl.col("reason").is_not_null()).select(
            "block",
            "row",
            "reason",
            into_block=sittings["block"].gather(sittings["instead"].drop_nulls()),
            into_row=sittings["row"].gather(sittings["instead"].drop_nulls()),
        )
        set_aside = set_aside.unique(["block", "row"], keep="first").join(kept, on=["block", "row"], how="anti")
        entries = pl.concat([kept, set_aside, skipped], how="diagonal")
        return cls(tuple((grid.file, grid.sheet) for grid in grids), entries)

    @cached_property
    def counts(self) -> dict[str, int]:
        found = dict(self.entries.group_by(_OUTCOME).len().iter_rows())
        return {outcome: found.get(outcome, 0) for outcome in OUTCOMES}

    @property
    def summary(self) -> Message:
        files = len({file for file, _ in self.places})
        return Message("intake.summary", rows=self.entries.height, files=files, **self.counts)

    @property
    def table(self) -> pl.DataFrame:
        files, sheets = (pl.Series(names, dtype=pl.String) for names in zip(*self.places, strict=True))
        entries = self.entries.sort("block", "row")
        return entries.select(
            file=files.gather(entries["block"]),
            sheet=sheets.gather(entries["block"]),
            row="row",
            outcome=_OUTCOME,
            reason=pl.col("reason").fill_null("record"),
            into_file=files.gather(entries["into_block"]),
            into_sheet=sheets.gather(entries["into_block"]),
            into_row="into_row",
        )


_OUTCOME = (
    pl.when(pl.col("reason").is_null())
    .then(pl.lit("kept"))
    .when(pl.col("reason").is_in(MERGED))
    .then(pl.lit("merged"))
    .otherwise(pl.lit("dropped"))
    .alias("outcome")
)
