"""Events, running totals and campus records."""

import re

import polars as pl

from gradecast.intake.cells import interpret, parse_number
from gradecast.intake.headers import Column
from gradecast.intake.in_term.items import Layout
from gradecast.intake.in_term.sheets import WORDS, Sheet
from gradecast.intake.roles import missing
from gradecast.intake.table_numbers import THREE_DIGITS, decimal_mark
from gradecast.intake.vocabulary import load_words, plain
from gradecast.messages import InputError
from gradecast.records.coded import different, each_text
from gradecast.records.in_term import CAMPUS_MEASURES

UNITS: dict[str, int] = WORDS["units"]
_UNIT = "|".join(sorted(UNITS, key=len, reverse=True))
# Seconds in the unit of each measure that is a duration.
DURATIONS = {"seconds": 1, "video_minutes": 60, "hours_online": 3600, "leave_days": 86_400}
SHARES = ("tasks_share", "attendance_rate")


def read_events(sheet: Sheet) -> pl.DataFrame:
    """With their text coded."""
    column = sheet.column("time")
    if column is None:
        raise InputError(missing(sheet.block, "time"))
    time, day = sheet.times(column)
    sheet.refuse(column, sheet.coded(column).is_null(), "intake.unclear_time")
    texts = {role: sheet.coded(sheet.column(role)) for role in ("action", "resource", "kind")}
    stated = sheet.column("seconds")
    seconds = _amounts(sheet, "seconds", stated)["value"] if stated else pl.lit(None, pl.Float64)
    return sheet.who.with_columns(time=time, day=day, **texts, seconds=seconds)


def read_measures(sheet: Sheet, layout: Layout) -> tuple[list[pl.DataFrame], list[pl.DataFrame]]:
    """The sheet's running totals, and its campus records."""
    found = dict[str, pl.DataFrame]()
    for measure, column, out_of in layout.measures:
        amounts = _amounts(sheet, measure, column).with_columns(pl.col("out_of").fill_null(pl.lit(out_of, pl.Float64)))
        if measure == "leaves" and measure in found:
            # Each kind of leave has a column.
            found[measure] = amounts.with_columns(pl.sum_horizontal("value", found[measure]["value"]))
        found.setdefault(measure, amounts)
    starts = [sheet.column(role) for role in ("borrowed", "online_from", "leave_from")]
    dated = found.keys() & set(CAMPUS_MEASURES) or any(starts)
    time, day = sheet.times(next(filter(None, starts), layout.shared.get("time")) if dated else None)
    spans: dict[str, pl.Series] = {}
    if sheet.column("borrowed"):
        spans["loans"] = sheet.cells(sheet.column("borrowed")).is_not_null().cast(pl.Float64)
    if sheet.column("online_from") and (end := sheet.column("online_to")):
        spans["hours_online"] = (sheet.times(end)[0] - time).dt.total_seconds() / 3600
        sheet.refuse(end, (spans["hours_online"] < 0).fill_null(False), "intake.ends_before_start")
    if sheet.column("leave_from") and (end := sheet.column("leave_to")):
        spans["leave_days"] = (sheet.times(end)[0].dt.date() - time.dt.date()).dt.total_days() + 1.0
        sheet.refuse(end, (spans["leave_days"] < 1).fill_null(False), "intake.ends_before_start")
    found = {measure: values.to_frame("value") for measure, values in spans.items()} | found

    totals, campus, week_ends = [], [], sheet.week_ends(layout.shared.get("week") if found else None)
    taken, taken_day = sheet.times(layout.shared.get("time") if found.keys() - set(CAMPUS_MEASURES) else None)
    for measure, amounts in found.items():
        rows = sheet.frame(measure=pl.lit(measure)).hstack(amounts)
        if measure in CAMPUS_MEASURES:
            campus.append(rows.with_columns(time=time, day=pl.coalesce(day, week_ends)).drop_nulls("value"))
        else:
            when = {"as_of": pl.coalesce(taken, "as_of"), "as_of_day": pl.coalesce(taken_day, week_ends, "as_of_day")}
            totals.append(rows.with_columns(**when).drop_nulls("value"))
    return totals, campus


def _amounts(sheet: Sheet, measure: str, column: Column | None) -> pl.DataFrame:
    """`value` and `out_of`. A duration is given in the measure's own unit, and a share out of 100."""
    named = re.search(rf"\(({_UNIT})\)", plain(column.header)) if column else None
    unit = UNITS[named[1]] if named else DURATIONS.get(measure, 1)
    counted = "|".join(["%", "分", *load_words("tables")["units"]])

    def read(cell: str | None) -> tuple[float | None, float | None]:
        text = plain(cell or "")
        if measure in DURATIONS:
            seconds = _seconds(text, unit)
            return seconds and seconds / DURATIONS[measure], None
        value, _, out_of = re.sub(f" ?({counted})$", "", text).partition("/")
        return parse_number(value), 100 if text.endswith("%") else parse_number(out_of)

    cells = sheet.coded(column)
    amounts = interpret(cells.to_frame("text"), ["text"], read, {"value": pl.Float64, "out_of": pl.Float64}).drop(
        "text"
    )
    unread = cells.is_not_null() & ~(amounts["value"] >= 0).fill_null(False)
    sheet.refuse(column, unread, "intake.not_an_amount")
    sheet.refuse(column, _may_be_thousands(sheet, cells, measure) & ~unread, "intake.point_or_thousand")
    if measure not in SHARES:
        return amounts
    whole = pl.when(pl.col("value").filter(pl.col("out_of").is_null()).max() <= 1).then(1).otherwise(100)
    return amounts.with_columns(value=100 * pl.col("value") / pl.coalesce("out_of", whole), out_of=100.0)


def _may_be_thousands(sheet: Sheet, cells: pl.Series, measure: str) -> pl.Series:
    """1.300 in a sheet with decimal commas, or among whole seconds where nothing shows a decimal point."""
    doubtful = each_text(cells, lambda texts: texts.str.contains(THREE_DIGITS)).fill_null(False)
    if not doubtful.any():
        return doubtful
    texts = different(cells)
    others = (different(sheet.rows[name]) for name in sheet.block.grid.columns)
    mark = decimal_mark([texts]) or decimal_mark(others)
    among_whole = measure == "seconds" and decimal_mark([texts]) is None and texts.str.contains(r"^[1-9]\d{0,2}$").any()
    return doubtful & (mark == "," or among_whole)


def _seconds(text: str, unit: int) -> float | None:
    """Of 1.5, 1小时30分钟 or 1:30:00."""
    if match := re.fullmatch(r"(\d{1,9}):(\d\d)(?::(\d\d))?", text):
        return int(match[1]) * 3600 + int(match[2]) * 60 + int(match[3] or 0)
    if re.fullmatch(rf"(?:\d{{1,15}}(?:\.\d+)? ?(?:{_UNIT}) ?)+", text):
        return sum(float(number) * UNITS[name] for number, name in re.findall(rf"([\d.]+) ?({_UNIT})", text))
    number = parse_number(text)
    return None if number is None else number * unit
