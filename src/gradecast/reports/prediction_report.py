"""A user's own rows, with a model's predictions beside them."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from gradecast.lab import Prediction
from gradecast.messages import Message
from gradecast.reports.lab_parts import cautions, decimals_for
from gradecast.reports.listing import Listing
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.words import Words

# A spreadsheet shows such a number as it was written. A longer one may be an id.
PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,4})(\.\d+)?$"
# On a page, the prediction stands after this many of the user's columns, which usually say whose row it is.
LEADING_COLUMNS = 2


@dataclass(frozen=True)
class OwnCells(Table):
    """Cells stay the text that they were, but in a workbook a column of plain numbers can be summed."""

    def translated(self, column: str, words: Words) -> pl.Series:
        cells = super().translated(column, words)
        return cells.cast(pl.Float64) if _is_numbers(cells) else cells


def prediction_report(prediction: Prediction, words: Words) -> Report:
    frame, encoder = prediction.table, prediction.model.encoder
    own = frame.columns[: frame.columns.index("predicted")]
    styles: dict[str, Style] = {"probability": "percent"} if encoder.classes else {}
    if ranges := prediction.model.ranges:
        styles = dict.fromkeys(("predicted", "low", "high"), max(decimals_for(max(ranges.above)) - 1, 0))
    headings = {name: name for name in own} | {"predicted": words("training.predicted_target", target=encoder.target)}
    table = OwnCells("predictions", frame, styles, headings)
    kind = "classes" if encoder.classes else "numbers"

    def page() -> dict[str, Any]:
        order = (*own[:LEADING_COLUMNS], *frame.columns[len(own) :], *own[LEADING_COLUMNS:])
        # No header holds a line break, so these names are free.
        keys = {name: f"{name}\n" for name in own if _is_numbers(frame[name])}
        keyed = frame.hstack([frame[name].cast(pl.Float64).alias(key) for name, key in keys.items()])
        tones = {"outside": pl.when("outside").then(pl.lit("medium"))}
        filters = ("outside", "predicted") if encoder.classes else ("outside",)
        listing = Listing(replace(table, frame=keyed), order, tones, keys, filters)
        return {"cautions": cautions(prediction.notes), "sections": [(listing, words(f"training.predict_{kind}"), "")]}

    return Report(
        title=words("training.predict_title", target=encoder.target),
        words=words,
        headline=[Message("training.predict_headline", target=encoder.target, rows=frame.height)],
        notes=prediction.notes,
        summary={"target": encoder.target, "rows": frame.height, "outside": int(frame["outside"].sum())},
        tables=[table],
        template="lists.html",
        page=page,
    )


def _is_numbers(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and cells.count() > 0 and bool(cells.str.contains(PLAIN_NUMBER).all())
