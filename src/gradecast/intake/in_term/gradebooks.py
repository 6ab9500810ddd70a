"""Coursework and attendance, from a row per student with a column per item, or from a row for each of both."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePath

import polars as pl

from gradecast.intake.cells import interpret, parse_number, translate
from gradecast.intake.headers import Column
from gradecast.intake.in_term.binding import week_in
from gradecast.intake.in_term.items import TOTAL, Item, Layout
from gradecast.intake.in_term.sheets import WORDS, Sheet
from gradecast.intake.times import date_in, read_times
from gradecast.intake.vocabulary import Vocabulary, plain
from gradecast.records.in_term import TIME, WEEK

WORK, PRESENCE = (
    {word: code for code, words in WORDS[name].items() for word in words} for name in ("work", "presence")
)
WORK |= dict.fromkeys(WORDS["dropped"], "excused")
MEANING = {"state": pl.String, "score": pl.Float64, "out_of": pl.Float64}
# A column of a teacher's sheet is read as marks if this share of its filled cells can be.
READABLE_SHARE = 0.5
# With fewer students, or fewer different sums, a column may equal the sum of its neighbours by chance.
FEWEST_SUMS = 4


@dataclass
class Gradebook:
    """`totals` and `unread` are the headers of the columns that were left out."""

    coursework: list[pl.DataFrame] = field(default_factory=list)
    attendance: list[pl.DataFrame] = field(default_factory=list)
    totals: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def read_gradebook(sheet: Sheet, layout: Layout) -> Gradebook:
    book, holds_items = Gradebook(totals=list(layout.totals)), _holds_items(sheet)
    for item in layout.items:
        if column := _presence_column(sheet, item):
            book.attendance.append(_attendance(sheet, item, column, layout.shared))
        elif holds_items and ("score" in item.fields or ("state" in item.fields and _is_named(item))):
            work = _coursework(sheet, item, layout.shared)
            if work is None:
                book.unread.append(item.title)
            elif item.form is None and _sums_up(work, book.coursework):
                book.totals.append(item.title)
            elif "item" in item.fields:
                totals = [title for title in work["item"].drop_nulls().unique().sort() if TOTAL.search(plain(title))]
                book.totals += totals
                book.coursework.append(work.filter(~pl.col("item").is_in(totals)))
            else:
                book.coursework.append(work)
    return book


def _is_named(item: Item) -> bool:
    return bool(item.title) or "item" in item.fields


def _holds_items(sheet: Sheet) -> bool:
    """A platform's other sheets give weighted parts of the course's mark, or figures for each video."""
    for platform in WORDS["platforms"].values():
        if any(re.search(platform["header"], plain(column.parts[-1])) for column in sheet.block.columns):
            return bool(re.search(platform["item_sheets"], sheet.block.grid.sheet or ""))
    return True


def _presence_column(sheet: Sheet, item: Item) -> Column | None:
    """The item's column of attendance, if it is a lesson. Ticks and crosses alone could also be homework."""
    column = next(
        (item.fields[role] for role in ("sign_in", "presence", "state", "score") if role in item.fields), None
    )
    if column is None or "sign_in" in item.fields:
        return column
    said = {plain(text) for text in sheet.cells(column).drop_nulls().unique()}
    if "presence" in item.fields:
        return column
    named = re.search(WORDS["sheets"]["attendance"], plain(f"{item.title} {sheet.name} {' '.join(sheet.titles)}"))
    lesson = not item.title or _moment_in(sheet, item.title) != (None, None)
    known = said & PRESENCE.keys()
    # An attendance sheet's empty columns are lessons still to come.
    if named and (said or item.title) and (2 * len(known) >= len(said) or (said <= {"0", "1"} and lesson)):
        return column
    return column if {word for word in known if word not in WORK and not (word.isascii() and len(word) == 1)} else None


def _attendance(sheet: Sheet, item: Item, column: Column, shared: Mapping[str, Column]) -> pl.DataFrame:
    cells, fields = sheet.cells(column), {**shared, **item.fields}
    meanings = PRESENCE | {"1": "present", "0": "absent"}
    # 雨课堂 names the way in which a student signed in, of which there are many.
    other = "present" if "sign_in" in item.fields else None
    presence = translate(cells, lambda text: meanings.get(re.sub(r" ?\(.*", "", plain(text)), other), pl.String)
    sheet.refuse(column, cells.is_not_null() & presence.is_null(), "intake.unknown_presence")
    if item.title and presence.count() and not (presence == "present").any():
        presence = presence.fill_null("present")  # A register in which only the exceptions are written.
    (time, day), (held, held_day) = sheet.times(fields.get("time")), _moment_in(sheet, item.title or sheet.name)
    if item.title or "sign_in" in fields:
        # One lesson, at which only those who came have a time.
        time = pl.repeat(time.min() or held, len(time), dtype=TIME, eager=True)
    elif "time" not in fields and "week" not in fields:
        time = time.fill_null(held) if held else time
    rows = sheet.frame(presence=presence, time=time, period=sheet.cells(fields.get("lesson")))
    rows = rows.with_columns(
        day=pl.coalesce(
            day, sheet.week_ends(fields.get("week")), pl.when(time.is_null()).then(pl.lit(held_day, pl.Int32))
        )
    )
    when = pl.concat_str(pl.col("time").dt.to_string("%F %R"), "day", "period", separator=" ", ignore_nulls=True)
    lesson = pl.lit(item.title) if item.title else when.replace("", sheet.name)
    if not item.title and "time" not in fields and "lesson" not in fields:
        # A week can hold several lessons, which nothing else tells apart.
        lesson = (
            pl.format("{} #{}", lesson, pl.int_range(pl.len()).over("student", "course", "term", "day") + 1)
            if "week" in fields
            else lesson
        )
    return rows.with_columns(lesson=lesson).drop_nulls("presence")


def _coursework(sheet: Sheet, item: Item, shared: Mapping[str, Column]) -> pl.DataFrame | None:
    """None for a column that holds words of another kind."""
    fields, marks = {**shared, **item.fields}, item.fields.get("score")
    cells, states = sheet.cells(marks), sheet.cells(item.fields.get("state"))
    read = interpret(cells.to_frame("text"), ["text"], lambda text: _meaning(text, sheet.vocabulary), MEANING)
    unread = cells.is_not_null() & read["state"].is_null()
    if item.title and unread.sum() > (1 - READABLE_SHARE) * cells.count():
        return None
    sheet.refuse(marks, unread, "intake.unknown_work")
    stated = translate(states, lambda text: WORK.get(plain(text)), pl.String)
    if _is_named(item):
        sheet.refuse(item.fields.get("state"), states.is_not_null() & stated.is_null(), "intake.unknown_work")
    titles = sheet.cells(fields["item"]) if "item" in item.fields else None
    if titles is not None:
        sheet.refuse(fields["item"], titles.is_null(), "intake.blank_item")

    (due, due_day), (submitted, submitted_day) = sheet.times(fields.get("due")), sheet.times(fields.get("submitted"))
    held, held_day = sheet.times(fields.get("time"))
    named, named_day = _moment_in(
        sheet, _described(sheet, "due", marks) or item.title, whole=bool(_described(sheet, "due", marks))
    )
    rows = sheet.frame(
        item=pl.lit(item.title or sheet.name) if titles is None else titles,
        whole_class=titles is None,
        said=read["state"],
        stated=stated,
        score=read["score"],
        out_of=pl.coalesce(read["out_of"], _amounts(sheet, item, fields, "out_of")),
        weight=_amounts(sheet, item, fields, "weight"),
        due=pl.coalesce(due, held, pl.lit(named, TIME)),
        due_day=pl.coalesce(due_day, held_day, sheet.week_ends(fields.get("week"))),
        submitted=submitted,
        submitted_day=submitted_day,
    )
    said, state = pl.col("said"), pl.col("stated")
    # Platforms show 0 beside work that is excused, not handed in or not yet marked.
    no_mark = pl.col("score").fill_null(0) == 0
    status = (
        pl.when((said == "excused") | (state == "excused"))
        .then(pl.lit("excused"))
        .when(no_mark & ((said == "missing") | (state == "missing")))
        .then(pl.lit("missing"))
        .when(pl.col("score").is_not_null() & ~(no_mark & states.str.contains("^待批").fill_null(False)))
        .then(pl.lit("scored"))
        .when(said.is_in(["submitted", "late"]) | state.is_in(["submitted", "late"]))
        .then(pl.lit("submitted"))
        .when(pl.coalesce("submitted", pl.col("submitted_day").cast(TIME)).is_not_null())
        .then(pl.lit("submitted"))
        .otherwise(pl.lit("blank"))
    )
    context = plain(" ".join([sheet.name, *sheet.titles, PurePath(sheet.block.grid.file).stem]))
    usual = _kind(plain(sheet.block.grid.sheet or "")) or (
        "midterm" if _kind(context) == "midterm" and not item.form else None
    )
    rows = rows.with_columns(
        status=status,
        late=(said == "late")
        | (state == "late")
        | pl.coalesce(
            pl.col("submitted_day") > pl.col("due_day"), pl.col("submitted").dt.date() > pl.col("due").dt.date()
        ),
        kind=translate(rows["item"], lambda title: _kind(plain(title)) or usual or "assignment", pl.String),
        due_day=pl.coalesce("due_day", pl.when(pl.col("due").is_null()).then(pl.lit(named_day, pl.Int32))),
    )
    return rows.with_columns(pl.col("late").fill_null(False), score=pl.when(pl.col("status") == "scored").then("score"))


def _meaning(cell: str | None, vocabulary: Vocabulary) -> tuple[str | None, float | None, float | None]:
    """A cell's state, score and full marks: 85, 17/20, 85%, 85(迟交), 未交 or 良好."""
    text = plain(cell or "")
    if text in WORK:
        return WORK[text], None, None
    # Blackboard puts an earlier attempt's mark beside work that is still to be marked.
    if match := re.fullmatch(r"(needs grading|in progress) ?\(.*\)", text):
        return WORK[match[1]], None, None
    if isinstance(level := vocabulary.grades.get(text), int | float):
        return "scored", level, 100
    match = re.fullmatch(r"(.*?\d) ?(?:分|pts|points)?(%)?(?: ?/ ?(\d[\d.]*))? ?(?:\(?([^\d()]+)\)?)?", text)
    score = match and parse_number(match[1])
    if match is None or score is None or score < 0 or (match[4] and match[4] not in WORK):
        return None, None, None
    return WORK.get(match[4], "scored"), score, 100 if match[2] else parse_number(match[3] or "")


def _described(sheet: Sheet, what: str, column: Column | None) -> str | None:
    """What a row such as Points Possible says of the column."""
    return next(iter(sheet.item_rows[what][str(column.index)]), None) if column else None


def _amounts(sheet: Sheet, item: Item, fields: Mapping[str, Column], what: str) -> pl.Series:
    """Full marks or weights: from their own column, from a row of them, or from the title."""

    def read(text: str) -> float | None:
        return parse_number(sheet.vocabulary.units.sub("", plain(text)))

    cells = sheet.cells(fields.get(what))
    amounts = translate(cells, read, pl.Float64)
    sheet.refuse(
        fields.get(what), cells.is_not_null() & ~(amounts >= 0).fill_null(False), "intake.not_a_number", role_name=what
    )
    usual = read(_described(sheet, what, item.fields.get("score")) or "") or getattr(item, what)
    return amounts if usual is None else amounts.fill_null(usual)


def _moment_in(sheet: Sheet, title: str, whole: bool = False) -> tuple[datetime | None, int | None]:
    """The date that a title is or mentions, or else the last day of the week that it names."""
    year, until = sheet.binding.year, sheet.binding.last_date
    times = read_times(pl.Series([title]), year, until)
    if found := times.time[0] or date_in(title, year, until):
        return found, None
    week = week_in(title)
    return None, week * WEEK if week else times.day[0] if whole else None


def _kind(text: str) -> str | None:
    return next((kind for kind, pattern in WORDS["kinds"].items() if re.search(pattern, text)), None)


def _sums_up(work: pl.DataFrame, earlier: list[pl.DataFrame]) -> bool:
    """Whether the marks are the sum, or the mean, of the two or more columns before them."""
    marks, total = work["score"], pl.zeros(work.height, eager=True)
    if marks.drop_nulls().n_unique() < FEWEST_SUMS:
        return False
    for count, other in enumerate((part for part in reversed(earlier) if part.height == work.height), 1):
        total += other["score"].fill_null(0)
        if (
            count > 1
            and total.n_unique() > 1
            and any(((marks - sums).abs() < 0.051).all() for sums in (total, total / count))
        ):
            return True
    return False
