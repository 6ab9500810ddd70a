"""Gradebooks, platform exports, logs and campus records, as typed frames. A sheet's headers tell its layout."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl

from gradecast.intake.formats import Source, read_grids
from gradecast.intake.headers import find_blocks
from gradecast.intake.identifiers import codes_for_names, match_spelling
from gradecast.intake.in_term.amounts import read_events, read_measures
from gradecast.intake.in_term.binding import Binding, Upload
from gradecast.intake.in_term.gradebooks import read_gradebook
from gradecast.intake.in_term.items import lay_out
from gradecast.intake.in_term.matching import number_the_named
from gradecast.intake.in_term.sheets import DETAILS, FIELDS, NoStudentsError, Sheet, not_read, open_sheet
from gradecast.intake.problems import Problems
from gradecast.intake.roles import RoleFinder
from gradecast.intake.vocabulary import Vocabulary
from gradecast.messages import InputError, Message
from gradecast.records.coded import CODED, as_text, different
from gradecast.records.in_term import DAYS, SCHEMAS, InTerm, place_in_terms
from gradecast.records.ordering import sort_rows
from gradecast.records.settings import Settings

__all__ = ["Binding", "Upload", "Uploads", "read_in_term", "uploads_of"]

Uploads = Source | Upload | Sequence[Source | Upload]
_SNAPSHOT = ("student", "course", "term", "as_of", "as_of_day")
# For each frame: what makes two rows the same record, and the order in which the one to keep comes first.
# The first handing-in stands, so that a later one cannot change what was known before it.
_MERGES: dict[str, tuple[tuple[str, ...], list[pl.Expr]]] = {
    "coursework": ((*_SNAPSHOT, "item"), [pl.col("submitted_day", "submitted", "status"), -pl.col("score")]),
    "attendance": ((*_SNAPSHOT, "lesson"), [pl.col("presence")]),
    "totals": ((*_SNAPSHOT, "measure"), [-pl.col("value")]),
    "people": ((*_SNAPSHOT, "name", "file"), [pl.col("dropped")]),
}
MOST_HEADERS = 12


def read_in_term(
    uploads: Uploads,
    settings: Settings,
    fallback: Binding | None = None,
    calendar: pl.DataFrame | None = None,
    courses: pl.DataFrame | None = None,
) -> InTerm:
    """`fallback` says what neither a file nor its upload does. `calendar` turns dates into terms and days.

    Given a transcript's `courses`, a course is also found in a title or a file's name, and is spelt as it is there.
    """
    # A log's text stays coded until the end, when the grids are gone and the rows are in order.
    records = _read_sheets(uploads, settings, fallback or Binding(), calendar, courses)
    if courses is not None:
        records = records.each(lambda rows: _with_known_courses(rows, courses))
    records = tidied(number_the_named(records))
    return records.each(as_text)


def _read_sheets(
    uploads: Uploads, settings: Settings, fallback: Binding, calendar: pl.DataFrame | None, courses: pl.DataFrame | None
) -> InTerm:
    problems = Problems()
    finder = RoleFinder((*DETAILS, *FIELDS), Vocabulary(settings.words, "in_term"), settings.columns)
    parts, left_out = defaultdict[str, list[pl.DataFrame]](list), defaultdict[str, list[str]](list)
    empty = dict[str, Sequence[Message]]()
    for upload in uploads_of(uploads):
        for grid in read_grids(upload.sources, settings.encoding):
            for block in find_blocks(grid, finder.recognise):
                try:
                    sheet = open_sheet(block, finder, upload.binding, fallback, courses, problems)
                except NoStudentsError as error:
                    empty.setdefault(grid.file, error.problems)
                    continue
                found = _read_sheet(sheet, finder, left_out)
                if not any(part.height for some in found.values() for part in some):
                    empty.setdefault(grid.file, [not_read(sheet)])
                    continue
                # One sheet of records makes a file worth reading, whatever its other sheets hold.
                empty[grid.file] = ()
                for name, rows in _in_terms(found, sheet.people, calendar, fallback.term).items():
                    parts[name].append(rows)
    problems.add(*(problem for some in empty.values() for problem in some))
    problems.raise_any()
    if not parts:
        raise InputError(Message("intake.no_files"))

    frames = {name: _joined(parts[name], name) for name in SCHEMAS}
    notes = [Message(code, headers=list(dict.fromkeys(some))[:MOST_HEADERS]) for code, some in left_out.items() if some]
    return InTerm(**frames, notes=tuple(notes))


def uploads_of(uploads: Uploads) -> list[Upload]:
    given: Sequence[Any] = uploads if isinstance(uploads, list | tuple) else [uploads]
    return [one if isinstance(one, Upload) else Upload(one, Binding()) for one in given]


def tidied(records: InTerm) -> InTerm:
    """With each record once, and sorted, so that nothing depends on the order of rows or files."""
    frames: dict[str, Any] = {}
    for name, rows in records.frames.items():
        if name in _MERGES:
            key, best = _MERGES[name]
            rest = pl.exclude(key)
            rows = rows.sort(*key, *best, rest, nulls_last=True).filter(pl.struct(key).is_first_distinct())
        else:
            rows = sort_rows(rows, rows.columns)
        frames[name] = rows
    return InTerm(**frames, notes=records.notes)


def _read_sheet(sheet: Sheet, finder: RoleFinder, left_out: dict[str, list[str]]) -> dict[str, list[pl.DataFrame]]:
    if sheet.column("action"):
        return {"events": [read_events(sheet)]}
    layout = lay_out(sheet, finder)
    totals, campus = read_measures(sheet, layout)
    if campus and not totals and any(map(sheet.column, ("borrowed", "online_from", "leave_from"))):
        return {"campus": campus}
    book = read_gradebook(sheet, layout)
    left_out["intake.totals_left_out"] += book.totals
    left_out["intake.words_left_out"] += book.unread
    return {"coursework": book.coursework, "attendance": book.attendance, "totals": totals, "campus": campus}


def _in_terms(
    found: dict[str, list[pl.DataFrame]], people: pl.DataFrame, calendar: pl.DataFrame | None, term: str | None
) -> dict[str, pl.DataFrame]:
    """A sheet's frames, typed. Rows without a date belong to the one term of those that have one."""
    frames = {name: pl.concat(_typed(part, name) for part in some) for name, some in found.items() if some}
    # Last year's class may be exported today, so the records' own dates go before the snapshot's.
    dated = [place_in_terms(rows.drop("as_of", strict=False), calendar)["term"] for rows in frames.values()]
    terms = pl.concat(map(different, dated)).unique()
    if len(terms) == 1 and not any(rows["term"].count() for rows in frames.values()):
        frames = {name: _undated_into(rows, terms[0]) for name, rows in frames.items()}
    term = term if terms.is_empty() else terms[0] if len(terms) == 1 else None
    frames = {name: place_in_terms(rows, calendar, term) for name, rows in frames.items()}
    people = _typed(people, "people").unique()
    if people["term"].null_count():
        seen = pl.concat(as_text(rows.select("student", seen="term").unique()) for rows in frames.values()).unique()
        people = people.join(seen, on="student", how="left").with_columns(pl.coalesce("term", "seen")).drop("seen")
    return frames | {"people": place_in_terms(people, calendar, term)}


def _undated_into(rows: pl.DataFrame, term: str) -> pl.DataFrame:
    own = [pl.col(moment).is_null() for moment in DAYS if moment in rows.columns and moment != "as_of"]
    return rows.with_columns(term=pl.when(True, *own).then(pl.lit(term, rows.schema["term"])))


def _typed(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    text = CODED if name == "events" else pl.String
    return rows.select(
        pl.col(column).cast(text if kind == pl.String else kind) for column, kind in SCHEMAS[name].items()
    )


def _joined(sheets: list[pl.DataFrame], name: str) -> pl.DataFrame:
    """Two equal events in one sheet are two clicks; in two sheets they are one click exported twice."""
    if name in _MERGES or len(sheets) < 2:
        return pl.concat(sheets or [pl.DataFrame(schema=SCHEMAS[name])])
    key = [column for column in SCHEMAS[name] if not column.startswith("as_of")]
    counted = pl.concat(rows.with_columns(nth=pl.int_range(pl.len()).over(key)) for rows in sheets)
    return sort_rows(counted, counted.columns).unique([*key, "nth"], keep="first").drop("nth")


def _with_known_courses(rows: pl.DataFrame, courses: pl.DataFrame) -> pl.DataFrame:
    def spelt(names: pl.Series) -> pl.Series:
        return match_spelling(codes_for_names(names, courses), courses["course"])

    rows = rows.with_columns(spelt(rows["course"]))
    if "item" not in rows.columns:
        return rows
    # A class's sheet of mid-terms has a column for each course.
    named = spelt(rows["item"])
    by_column = pl.col("course").is_null() & named.is_in(courses["course"].implode())
    return rows.with_columns(course=pl.when(by_column).then(named).otherwise("course"))
