"""The catalogue in one language, for single messages and for whole columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import Formatter
from typing import Any

import polars as pl

from gradecast.messages import Language, Message, has_wording, say, wording


@dataclass(frozen=True)
class Words:
    lang: Language

    def __call__(self, message: str | Message, /, **params: Any) -> str:
        return message.text(self.lang) if isinstance(message, Message) else say(message, self.lang, **params)

    def heading(self, column: str) -> str:
        """A column's heading. A name that the catalogue lacks stands as it is."""
        heading = next((self(code) for code in (f"column.{column}", f"role.{column}") if has_wording(code)), None)
        return column if heading is None else heading[0].upper() + heading[1:]

    def value(self, column: str, code: str) -> str:
        """One of a column's coded values, such as `high` in `risk`."""
        entry = f"role.{code}" if column in ("role", "grouping") else f"value.{column}_{code}"
        return self(entry) if has_wording(entry) else code

    def sentence(self, code: str, texts: Mapping[str, pl.Expr]) -> pl.Expr:
        """A wording filled in for every row, from columns of text."""
        parts: list[pl.Expr] = []
        for literal, name, _, _ in Formatter().parse(wording(code, self.lang)):
            parts += [pl.lit(literal), *([texts[name]] if name else [])]
        return pl.concat_str(parts)

    @property
    def semicolon(self) -> str:
        return self("common.semicolon")


def figure(number: pl.Expr, decimals: int) -> pl.Expr:
    """A number as text, with no zeros at its end."""
    return number.cast(pl.Float64).round(decimals, "half_away_from_zero").cast(pl.String).str.strip_suffix(".0")


def percent(share: pl.Expr) -> pl.Expr:
    """A share as a whole percentage. One that only rounds to nothing, or to all, does not claim to be that."""
    return (
        pl.when((share > 0) & (share < 0.005))
        .then(pl.lit("<1%"))
        .when((share >= 0.995) & (share < 1))
        .then(pl.lit(">99%"))
        .otherwise(figure(share * 100, 0) + "%")
    )
