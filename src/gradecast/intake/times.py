"""Moments as platforms and people write them: a date with or without its year and time, or a day of term."""

import re
from dataclasses import dataclass
from datetime import date, datetime

import polars as pl

from gradecast.intake.calendar import EXCEL_DAY_ZERO, read_date
from gradecast.intake.cells import translate
from gradecast.intake.vocabulary import plain
from gradecast.records.coded import CODED, spread
from gradecast.records.in_term import TIME

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
PAST_THE_HOUR = r"(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.\d+)?)?"
AFTER_THE_CLOCK = r" ?(?P<after>[ap]m)? ?(?:z|utc|[-+]\d\d:?\d\d)?"
CLOCK = (
    r"(?i)^(?P<date>.*?)(?:(?:[ ,T]+|(?P<day_sign>日))(?:at )?(?P<before>[上下]午)? ?"
    rf"(?P<hour>[012]?\d)[:：]{PAST_THE_HOUR}{AFTER_THE_CLOCK})?$"
)
WEEKDAY = re.compile(r"\(?(星期|周)[一二三四五六日天]\)?|\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b")
NAMED_MONTH = re.compile(rf"(?:(\d\d?)[ -]?)?({'|'.join(MONTHS)})[a-z]*\.?(?: (\d\d?)(?!\d))?(?:,?[ -](\d{{4}}|\d\d))?")
# Stands in for a missing year. It is a leap year, and no record is that old.
NO_YEAR = 1904
# A number nearer to zero than this is a day of term.
MOST_DAYS = 1000
CELLS_AT_ONCE = 250_000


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
    hours, past = _on_the_hour(cells)
    codes = hours.unique().drop_nulls()
    texts = codes.cast(pl.String).to_frame("text")
    number = pl.col("text").str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None)
    parts = texts.with_columns(pl.col("text").str.extract_groups(CLOCK).struct.unnest(), number=number)
    number = pl.col("number")
    is_day, is_epoch, is_serial = (
        number.abs() < MOST_DAYS,
        number.is_between(1e9, 4e9),
        number.is_between(30_000, 70_000),
    )
    words = parts.select(pl.when(~(is_day | is_epoch | is_serial).fill_null(False)).then("date")).to_series()
    readings = [translate(words, lambda text, o=order: _day(text, o), pl.Date) for order in (True, False)]  # type: ignore[misc]
    best, other = sorted(readings, key=pl.Series.null_count)
    if best.null_count() == other.null_count():
        best = best.set((best != other).fill_null(False), None)
    dates = _with_years(best, year, until)

    hour, minute, second = (pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hour", "minute", "second"))
    half = pl.coalesce("before", "after").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * half.is_in(["pm", "下午"]))
    found = parts.select(
        clocked=pl.col("hour").is_not_null(),
        time=pl.when(is_epoch)
        .then(pl.from_epoch(number.cast(pl.Int64, strict=False)))
        .when(is_serial)
        .then(pl.lit(EXCEL_DAY_ZERO).cast(TIME) + pl.duration(seconds=(number.clip(0, 70_000) * 86_400).round()))
        .otherwise(dates.cast(TIME) + pl.duration(hours=hour, minutes=minute, seconds=second))
        .cast(TIME),
        day=pl.when(is_day).then(number.ceil()).cast(pl.Int32),
        yearless=(best.dt.year() == NO_YEAR) & (year is None and until is None),
    )
    clocked, time, day, yearless = (spread(column, codes, hours) for column in found)
    time += ((past * clocked).cast(pl.Int64) * 1_000_000).cast(pl.Duration("us"))
    yearless = yearless.fill_null(False)
    return Times(time, day, cells.is_not_null() & time.is_null() & day.is_null() & ~yearless, yearless)


def _on_the_hour(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each text with its clock turned back to the hour, coded, and the seconds that were taken off.

    A log has millions of different times, and only thousands of different hours.
    """
    hours, past = [pl.Series(dtype=CODED)], [pl.Series(dtype=pl.Int16)]
    for start in range(0, len(cells), CELLS_AT_ONCE):
        texts = cells.slice(start, CELLS_AT_ONCE).cast(pl.String)
        heads, tails = texts.str.splitn(":", 2).struct.unnest()
        tails = tails.cast(CODED)
        codes = tails.unique().drop_nulls()
        minute, second, rest = codes.cast(pl.String).str.extract_groups(f"(?i)^{PAST_THE_HOUR}(.*)$").struct.unnest()
        seconds = minute.cast(pl.Int16) * 60 + second.cast(pl.Int16).fill_null(0)
        turned = (":00" + rest).set(~rest.str.contains(f"(?i)^{AFTER_THE_CLOCK}$").fill_null(False), None)
        turned = heads + spread(turned, codes, tails)
        # After a full-width colon, the first plain one stands before the seconds.
        clocked = turned.is_not_null() & ~heads.str.contains("：", literal=True)
        hours.append(turned.zip_with(clocked, texts).cast(CODED))
        past.append((spread(seconds, codes, tails) * clocked).fill_null(0))
    return pl.concat(hours), pl.concat(past)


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
