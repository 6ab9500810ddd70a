"""A user's table, read for one of the lab's jobs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import polars as pl

from gradecast.api.options import Context, Names, as_list
from gradecast.api.result import Result
from gradecast.intake.formats import Source, source_files
from gradecast.intake.tables import UserTable, read_table
from gradecast.lab.columns import omitted_by_header
from gradecast.lab.encoding import require_columns
from gradecast.messages import InputError, Message
from gradecast.reports.report import Report
from gradecast.reports.words import Words

Details = TypeVar("Details")


@dataclass(frozen=True)
class OpenTable:
    context: Context
    table: UserTable
    files: tuple[Path, ...]

    @classmethod
    def of(
        cls, source: Source, wanted: Sequence[str], context: Context, sheet: str | None, blanks: Names
    ) -> "OpenTable":
        context.progress(Message("forecast.stage_reading"), 0, 1)
        table = read_table(source, wanted, context.settings, sheet, as_list(blanks))
        return cls(context, table, tuple(source_files(source)))

    def find_all(self, names: Names, option: str) -> list[str]:
        """A header may itself hold a comma, so the longest run of pieces that names a column is taken for one."""
        table = self.table
        pieces, found = as_list(names), list[str]()
        while pieces:
            runs = range(len(pieces) if isinstance(names, str) else 1, 0, -1)
            tried = ((count, table.find(comma.join(pieces[:count]))) for count in runs for comma in ",、")
            count, name = next((pair for pair in tried if pair[1] in table.columns), (1, pieces[0]))
            pieces, found = pieces[count:], [*found, name]
        with self.naming_the_file():
            require_columns(table.cells, found, "lab.no_such_columns", option=option)
        return found

    def examples(self, target: str, inputs: Sequence[str], leave_out: Names, categories: Names) -> pl.DataFrame:
        """The target and whatever may be an input. A column that will be left out need not be all numbers."""
        with self.naming_the_file():
            require_columns(self.table.cells, [target], "lab.no_such_target")
        unwanted, words = self.find_all(leave_out, "leave-out"), self.find_all(categories, "categories")
        names = [name for name in inputs or self.table.columns if name not in unwanted]
        if not inputs:
            words += [name for name in names if name != target and omitted_by_header(self.table.cells[name])]
        return self.table.typed([target, *names], words=words)

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        """The lab sees only a table, so its errors gain the file here."""
        try:
            yield
        except InputError as error:
            first, *rest = error.problems
            raise InputError(Message("tables.in_file", place=self.table.sheet.place(), problem=first), *rest) from None

    def result(
        self, details: Details, present: Callable[[Details, Words], Report], also: Sequence[Path] = ()
    ) -> Result[Details]:
        """`also` are other files that a report must not overwrite."""
        notes = (*self.table.notes, *self.context.notes)
        return Result(details, present, self.context.lang, notes, (*self.files, *also))
