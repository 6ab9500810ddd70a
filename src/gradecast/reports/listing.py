"""A table as people read it: every cell already text, with the order to sort by and a tone for risk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from gradecast.reports.report import Table
from gradecast.reports.words import Words, figure, percent

TONES = ("", "medium", "high", "muted")
# A column with more different values than this is searched, not picked from a menu.
MOST_CHOICES = 300


@dataclass(frozen=True)
class Listing:
    """The `columns` of a table to show; those that it lacks, or that are empty, are left out.

    `tones` gives some columns one of `TONES` in each row, and `sort_by` another column's order. `filters` get a
    menu, whether shown or not. A click on a column in `links` searches another listing for the cell's text.
    """

    table: Table
    columns: Sequence[str] = ()
    tones: Mapping[str, pl.Expr] = field(default_factory=dict)
    sort_by: Mapping[str, str] = field(default_factory=dict)
    filters: Sequence[str] = ()
    links: Mapping[str, str] = field(default_factory=dict)
    page_rows: int = 15

    @property
    def shown(self) -> list[str]:
        frame = self.table.frame
        return [
            n for n in self.columns or frame.columns if n in frame.columns and (frame[n].count() or not frame.height)
        ]

    def texts(self, name: str, words: Words, rows: int | None = None) -> pl.Series:
        table = replace(self.table, frame=self.table.frame[:rows])
        values, style, cell = table.translated(name, words), table.styles.get(name), pl.col("cell")
        if style == "percent":
            text = percent(cell)
        elif isinstance(style, int):
            text = cell.cast(pl.Float64).round(style, "half_away_from_zero").cast(pl.Decimal(38, style), strict=False)
        else:
            text = figure(cell, 4) if values.dtype.is_float() else cell
        return values.to_frame("cell").select(text.cast(pl.String).fill_null("")).to_series()

    def view(self, words: Words) -> dict[str, Any]:
        """The first page for the template to draw, and all rows for the page's script.

        Each column is its different texts in sorted order, and for each row the number of its text.
        """
        frame, shown = self.table.frame, self.shown
        menus = [n for n in self.filters if n in frame.columns and 1 < frame[n].n_unique() <= MOST_CHOICES]
        columns = []
        for name in dict.fromkeys([*shown, *menus]):
            cells = pl.DataFrame({"text": self.texts(name, words), "key": frame[self.sort_by.get(name, name)]})
            ordered = cells.sort("key", "text")["text"].unique(maintain_order=True)
            tones = frame.select(self.tones.get(name, pl.lit("")).fill_null("").cast(pl.Enum(TONES)).to_physical())
            columns.append(
                {
                    "name": name,
                    "heading": self.table.heading(name, words),
                    "shown": name in shown,
                    "menu": name in menus,
                    "numeric": cells["key"].dtype.is_numeric() and self.table.styles.get(name) != "word",
                    "link": self.links.get(name),
                    "texts": ordered.to_list(),
                    "codes": cells["text"].cast(pl.Enum(ordered)).to_physical().to_list(),
                    "tones": tones.to_series().to_list() if name in self.tones else None,
                }
            )
        return {"name": self.table.name, "rows": frame.height, "page_rows": self.page_rows, "columns": columns}
