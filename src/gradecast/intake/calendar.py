"""The term calendar, which turns dates into weeks."""

import re
from datetime import date, timedelta
from functools import partial

import polars as pl

from gradecast.intake.cells import translate
from gradecast.intake.formats import Sources
from gradecast.intake.problems import Problems
from gradecast.intake.simple_tables import one_row_each, read_rows
from gradecast.intake.sittings import SittingReader
from gradecast.intake.vocabulary import Vocabulary, plain
from gradecast.records.settings import Settings

YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年]? ?(\d\d?) ?[-/.月]? ?(\d\d?) ?日?(?:[ t]\d\d?:.*)?")
YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?: \d\d?:.*)?")
EXCEL_DAY_ZERO = date(1899, 12, 30)


def read_calendar(sources: Sources, settings: Settings) -> pl.DataFrame:
    """`term` and its `start`."""
    vocabulary = Vocabulary(settings.words)
    rows, problems = read_rows(sources, ("term", "year", "start"), ["term", "start"], settings, vocabulary)
    rows = SittingReader(vocabulary, problems).terms(rows)
    return one_row_each(rows.with_columns(read_dates(rows, "start", problems)), "term", ["start"], problems)


def read_dates(rows: pl.DataFrame, role: str, problems: Problems) -> pl.Series:
    """Dates with the year last are read in the one order, day or month first, that suits the whole column."""
    readings = [translate(rows[role], partial(read_date, day_first=order), pl.Date) for order in (True, False)]
    best, other = sorted(readings, key=pl.Series.null_count)
    unread = best.is_null() | ((best != other) & (best.null_count() == other.null_count()))
    problems.cells(rows.filter(unread), role, "intake.unclear_date")
    return best


def read_date(cell: str, day_first: bool) -> date | None:
    text = plain(cell)
    if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", text):
        return EXCEL_DAY_ZERO + timedelta(int(text[:5]))
    if match := YEAR_FIRST.fullmatch(text):
        year, month, day = match.groups()
    elif match := YEAR_LAST.fullmatch(text):
        day, month, year = match.groups() if day_first else (match[2], match[1], match[3])
    else:
        return None
    try:
        return date(int(year), int(month), int(day))
    except ValueError:
        return None
