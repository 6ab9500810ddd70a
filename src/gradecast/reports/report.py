"""What a job shows, in a form that every writer can use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from gradecast.messages import Message
from gradecast.reports.words import Words

# How people are shown a column: as a percentage, as the catalogue's word for a code, or to so many decimals.
Style = Literal["percent", "word"] | int


@dataclass(frozen=True)
class Table:
    """`frame` has English column names and codes, as CSV and JSON keep them. `table.NAME` is its title.

    `headings` take the place of the catalogue's, as they must for a user's own columns. `term_labels` spell the
    `term` column for people as their own files do.
    """

    name: str
    frame: pl.DataFrame
    styles: Mapping[str, Style] = field(default_factory=dict)
    headings: Mapping[str, str] = field(default_factory=dict)
    term_labels: Mapping[str, str] = field(default_factory=dict)

    def heading(self, column: str, words: Words) -> str:
        return self.headings.get(column) or words.heading(column)

    def translated(self, column: str, words: Words) -> pl.Series:
        """The column with its codes and truth values in words."""
        values = self.frame[column]
        if values.dtype == pl.Boolean:
            return values.replace_strict({True: words("common.yes"), False: words("common.no")}, return_dtype=pl.String)
        if column == "term" and self.term_labels:
            values = values.replace(self.term_labels)
        if self.styles.get(column) != "word":
            return values
        codes = values.cast(pl.String)
        return codes.replace({code: words.value(column, code) for code in codes.drop_nulls().unique()})


@dataclass(frozen=True)
class Report:
    """The first of `tables` is the command's CSV. `page` gives the variables of `template`, only when needed."""

    title: str
    words: Words
    headline: Sequence[Message]
    notes: Sequence[Message]
    summary: Mapping[str, Any]
    tables: Sequence[Table]
    template: str
    page: Callable[[], Mapping[str, Any]]
    simulated: bool = False

    def marked(self, simulated: bool) -> "Report":
        return replace(self, simulated=self.simulated or simulated)

    @property
    def lines(self) -> list[str]:
        """All that there is to say, in order."""
        warning = [Message("report.simulated")] if self.simulated else []
        return [self.words(message) for message in (*warning, *self.headline, *self.notes)]
