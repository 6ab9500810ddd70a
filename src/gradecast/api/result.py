"""What every job returns."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import polars as pl

from gradecast.messages import Language, Message
from gradecast.reports.files import check_targets, write_files
from gradecast.reports.forms import writer
from gradecast.reports.report import Report
from gradecast.reports.words import Words

Details = TypeVar("Details")


@dataclass(frozen=True, repr=False)
class Result(Generic[Details]):
    """`details` holds the job's findings as codes and figures; everything else puts them into words."""

    details: Details
    present: Callable[[Details, Words], Report]
    lang: Language
    # What there is to say of how the input was read, and the files it came from.
    input_notes: tuple[Message, ...] = ()
    inputs: tuple[Path, ...] = ()

    @cached_property
    def report(self) -> Report:
        report = self.present(self.details, Words(self.lang))
        # The demo gives all its files such names.
        simulated = any(path.name.startswith("simulated-") for path in self.inputs)
        return replace(report, notes=[*report.notes, *self.input_notes], simulated=simulated)

    @property
    def table(self) -> pl.DataFrame:
        """The rows of the command's CSV."""
        return self.report.tables[0].frame

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Every table, under its name in the JSON."""
        return {table.name: table.frame for table in self.report.tables}

    @property
    def summary(self) -> dict[str, Any]:
        return dict(self.report.summary)

    @property
    def notes(self) -> list[str]:
        return [note.text(self.lang) for note in self.report.notes]

    def in_language(self, lang: Language) -> "Result[Details]":
        return self if lang == self.lang else replace(self, lang=lang)

    def save(self, *paths: str | os.PathLike[str], table: str | None = None) -> None:
        """Write `.html`, `.xlsx`, `.csv` or `.json` files: all of them, or none. `table` picks just one table."""
        targets = [Path(path) for path in paths]
        check_targets(targets, self.inputs)
        report = self.report
        if table is not None:
            report = replace(report, tables=[{found.name: found for found in report.tables}[table]])
        write_files({path: writer(report, path) for path in targets})

    def __repr__(self) -> str:
        return "\n".join([self.report.title, *(line.text(self.lang) for line in self.report.headline), str(self.table)])
