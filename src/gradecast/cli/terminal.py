"""Results on standard output; notes and progress on standard error."""

import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gradecast.messages import Language, Message, Progress, no_progress

if TYPE_CHECKING:
    from gradecast.reports.report import Report

TERMINAL_ROWS, TERMINAL_COLUMNS = 25, 9
# Text from a file must not move the cursor or recolour the terminal.
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def tell(text: str) -> None:
    print(CONTROL.sub(" ", text), file=sys.stderr)


@contextmanager
def progress_bar(lang: Language) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress
    from rich.console import Console

    columns = (progress.SpinnerColumn(), progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
    with progress.Progress(*columns, progress.TimeElapsedColumn(), console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)

        def advance(stage: Message, done: int, total: int) -> None:
            # A full bar would stop the clock, and more stages may follow.
            bar.update(task, description=stage.text(lang), completed=min(done, total - 0.01), total=total)

        yield advance


def show(report: "Report", written: Sequence[Path]) -> None:
    words = report.words
    if not written:
        _print_table(report) if sys.stdout.isatty() else _pipe_table(report)
    for line in report.lines:
        tell(line)
    if written:
        tell(words("output.written", files=[str(path) for path in written]))


def _pipe_table(report: "Report") -> None:
    from gradecast.reports.plain import write_csv

    # Polars would report a closed pipe like any other failure to write.
    text = io.BytesIO()
    write_csv(report.tables[0].frame, text, for_excel=False)
    try:
        sys.stdout.buffer.write(text.getbuffer())
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it closes the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _print_table(report: "Report") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from gradecast.reports.listing import Listing

    table, words = report.tables[0], report.words
    listing, drawn = Listing(table), Table(box=box.SIMPLE_HEAD, pad_edge=False)
    names = listing.shown[:TERMINAL_COLUMNS]
    for name in names:
        numeric = table.frame[name].dtype.is_numeric()
        heading = Text(CONTROL.sub(" ", table.heading(name, words)))
        drawn.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for cells in zip(*(listing.texts(name, words, TERMINAL_ROWS) for name in names), strict=True):
        drawn.add_row(*(Text(CONTROL.sub(" ", cell)) for cell in cells))
    Console().print(drawn)
    if table.frame.height > TERMINAL_ROWS:
        tell(words("output.more_rows", count=table.frame.height - TERMINAL_ROWS))
