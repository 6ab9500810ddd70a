"""Moments as platforms and people write them: a date with or without its year and time, or a day of term."""

import re
from dataclasses import dataclass
from datetime import date, datetime

import polars as pl

from gradecast.intake.calendar import EXCEL_DAY_ZERO, read_date
from gradecast.intake.cells import translate
from gradecast.intake.vocabulary import plain
from gradecast.records.in_term import TIME

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
CLOCK = (
    r"(?i)^(?P<date>.*?)(?:(?:[ ,T]+|(?P<day_sign>日))(?:at )?(?P<before>[上下]午)? ?"
    r"(?P<hour>[012]?\d)[:：](?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d)(?:\.\d+)?)? ?(?P<after>[ap]m)? ?(?:z|utc|[-+]\d\d:?\d\d)?)?$"
)
WEEKDAY = re.compile(r"\(?(星期|周)[一二三四五六日天]\)?|\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b")
NAMED_MONTH = re.compile(rf"(?:(\d\d?)[ -]?)?({'|'.join(MONTHS)})[a-z]*\.?(?: (\d\d?)(?!\d))?(?:,?[ -](\d{{4}}|\d\d))?")
# Stands in for a missing year. It is a leap year, and no record is that old.
NO_YEAR = 1904
# A number nearer to zero than this is a day of term.
MOST_DAYS = 1000


@dataclass(frozen=True)
class Times:
    """A cell has a `time` or a `day` of term. Where it has neither it is blank, `unread` or `yearless`."""

    time: pl.Series
    day: pl.Series
    unread: pl.Series
    yearless: pl.Series


def read_times(cells: pl.Series, year: int | None = None, until: date | None = None) -> Times:
    """Dates without a year start in `year`, or else are the latest that are not after `until`.

    Day and month are read in the one order that suits the whole column. A time zone is not applied.
    """
    texts = cells.drop_nulls().unique().to_frame("text")
    number = pl.col("text").str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None)
    parts = texts.with_columns(pl.col("text").str.extract_groups(CLOCK).struct.unnest(), number=number)
    words = parts.select(pl.when(~(pl.col("number").abs() < MOST_DAYS).fill_null(False)).then("date")).to_series()
    readings = [translate(words, lambda text, o=order: _day(text, o), pl.Date) for order in (True, False)]  # type: ignore[misc]
    best, other = sorted(readings, key=pl.Series.null_count)
    if best.null_count() == other.null_count():
        best = best.set((best != other).fill_null(False), None)
    dates = _with_years(best, year, until)

    hour, minute, second = (pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hour", "minute", "second"))
    half = pl.coalesce("before", "after").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * half.is_in(["pm", "下午"]))
    number = pl.col("number")
    found = parts.select(
        "text",
        time=pl.when(number.is_between(1e9, 4e9))
        .then(pl.from_epoch(number.cast(pl.Int64, strict=False)))
        .when(number.is_between(30_000, 70_000))
        .then(pl.lit(EXCEL_DAY_ZERO).cast(TIME) + pl.duration(seconds=(number.clip(0, 70_000) * 86_400).round()))
        .otherwise(dates.cast(TIME) + pl.duration(hours=hour, minutes=minute, seconds=second))
        .cast(TIME),
        day=pl.when(number.abs() < MOST_DAYS).then(number.ceil()).cast(pl.Int32),
        yearless=(best.dt.year() == NO_YEAR) & (year is None and until is None),
    )
    rows = cells.to_frame("text").join(found, on="text", how="left", maintain_order="left")
    yearless = rows["yearless"].fill_null(False)
    unread = cells.is_not_null() & rows["time"].is_null() & rows["day"].is_null() & ~yearless
    return Times(rows["time"], rows["day"], unread, yearless)


def date_in(text: str, year: int | None = None, until: date | None = None) -> datetime | None:
    """The last date that a title or a file's name mentions. 2024-2025-1 and 1-2 are not dates."""
    full = r"(?<!\d)(?<!\d{4}-)20\d\d(?:[-/.年_]\d\d?[-/.月_]\d\d?(?!\d)|[01]\d[0-3]\d)"
    found = re.findall(rf"{full}|(?<![\d年])\d\d?月\d\d?日", plain(text))
    times = read_times(pl.Series([word.replace("_", "-") for word in found[-1:]], dtype=pl.String), year, until)
    return next(iter(times.time), None)


def _day(cell: str, day_first: bool) -> date | None:
    text = WEEKDAY.sub("", plain(cell)).strip(" ,")
    if match := NAMED_MONTH.fullmatch(text):
        text = f"{_in_full(match[4])}-{MONTHS.index(match[2]) + 1}-{match[1] or match[3] or 1}"
    elif match := re.fullmatch(r"(?:(\d\d|\d{4})年 ?)?(\d\d?)月 ?(?:(\d\d?)[日号]?)?", text):
        text = f"{_in_full(match[1])}-{match[2]}-{match[3] or 1}"
    elif match := re.fullmatch(r"(20\d\d)[-/.]?([01]\d|(?<=\D)\d)", text):
        text = f"{match[1]}-{match[2]}-1"
    elif match := re.fullmatch(r"(\d\d)-(\d\d)", text):
        # Chinese platforms leave the year off an ISO date.
        text = f"{NO_YEAR}-{text}"
    elif match := re.fullmatch(r"(\d\d?)[-/.](\d\d?)(?:[-/.](\d\d))?", text):
        text = f"{match[1]}/{match[2]}/{_in_full(match[3])}"
    return read_date(text, day_first)


def _in_full(year: str | None) -> int:
    return NO_YEAR if year is None else int(year) + 2000 * (len(year) == 2)


def _with_years(dates: pl.Series, year: int | None, until: date | None) -> pl.Series:
    """Yearless dates start after the longest run of months without any, and may go on into the next year."""
    lacking = dates.filter(dates.dt.year() == NO_YEAR).unique()
    if lacking.is_empty():
        return dates
    months = sorted({day.month for day in lacking})
    first = max(zip(months, [months[-1] - 12, *months], strict=False), key=lambda pair: pair[0] - pair[1])[0]

    def dated(day: date) -> date | None:
        if year is not None:
            return read_date(f"{year + (day.month < first)}-{day:%m-%d}", False)
        if until is not None:
            return read_date(f"{until.year - ((day.month, day.day) > (until.month, until.day))}-{day:%m-%d}", False)
        return None

    return dates.replace(lacking, pl.Series([dated(day) for day in lacking], dtype=pl.Date))
