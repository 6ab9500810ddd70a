"""One sheet of in-term records: whose each row is, and its other cells on request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, time
from pathlib import PurePath

import polars as pl

from gradecast.intake.cells import parse_number, translate
from gradecast.intake.grid import ROW
from gradecast.intake.headers import Block, Column, header_columns
from gradecast.intake.identifiers import read_identifiers
from gradecast.intake.in_term.binding import Binding, stated_binding, week_in
from gradecast.intake.problems import REPEATS, Problems
from gradecast.intake.roles import RoleFinder, missing
from gradecast.intake.rows import fill_groups, kept, split_rows
from gradecast.intake.sittings import CODE_AND_NAME, SittingReader
from gradecast.intake.times import read_times
from gradecast.intake.vocabulary import Vocabulary, load_words, plain
from gradecast.messages import InputError, Message
from gradecast.records.coded import CODED, as_text, different, each_text, number_alike
from gradecast.records.in_term import TIME, WEEK

WORDS = load_words("in_term")
# Each of these has one column in a sheet. The other roles may come again under each item.
DETAILS = (
    *("ignore", "student", "name", "first_name", "last_name", "login", "course", "course_name", "term", "year"),
    *("section", "class", "teacher", "remark", "available", "enrolment", "as_of", "action", "resource", "kind"),
    *("seconds", "borrowed", "online_from", "online_to", "leave_from", "leave_to"),
)
FIELDS = (
    "item",
    "score",
    "out_of",
    "weight",
    "due",
    "submitted",
    "state",
    "presence",
    "sign_in",
    "lesson",
    "time",
    "week",
)
OF_A_PERSON = (
    *("student", "name", "first_name", "last_name", "login", "course", "course_name", "term", "year", "section"),
    *("remark", "available", "enrolment", "as_of"),
)
ITEM_ROWS = {"out_of": "full_marks_row", "due": "due_row", "weight": "weight_row"}


class NoStudentsError(InputError):
    """A sheet that lists no students, such as a cover."""


@dataclass(frozen=True)
class Sheet:
    """`rows` has the grid's own columns and `who` the students, row for row. Their text is coded.

    `people` has each different row of `who` once, as text, with `name by_name dropped file`.
    `item_rows` are the rows that describe the items instead of a student, such as Canvas's Points Possible.
    """

    block: Block
    assigned: Mapping[str, list[Column]]
    rows: pl.DataFrame
    who: pl.DataFrame
    people: pl.DataFrame
    item_rows: Mapping[str, pl.DataFrame]
    titles: tuple[str, ...]
    binding: Binding
    vocabulary: Vocabulary
    problems: Problems

    @property
    def name(self) -> str:
        return self.block.grid.sheet or PurePath(self.block.grid.file).stem

    def column(self, role: str) -> Column | None:
        return next(iter(self.assigned.get(role, [])), None)

    def cells(self, column: Column | None) -> pl.Series:
        """With placeholders such as a dash as nulls."""
        return as_text(self.coded(column).to_frame()).to_series()

    def coded(self, column: Column | None) -> pl.Series:
        """The same as `cells`, for the millions of rows of a log."""
        if column is None:
            return pl.repeat(None, self.rows.height, dtype=CODED, eager=True)
        blanks = self.vocabulary.blanks
        longest = 4 * max(map(len, blanks), default=0)

        def without_blanks(texts: pl.Series) -> pl.Series:
            short = (texts.str.len_bytes() <= longest).arg_true()
            blank = short.filter(texts.gather(short).str.to_lowercase().is_in(blanks))
            return texts.clone().scatter(blank, None) if len(blank) else texts

        return each_text(self.rows[str(column.index)], without_blanks)

    def refuse(self, column: Column | None, bad: pl.Series, code: str, **params: object) -> None:
        if column is not None and bad.any():
            self.problems.cells(self.rows.filter(bad), str(column.index), code, None, **params)

    def times(self, column: Column | None) -> tuple[pl.Series, pl.Series]:
        """Each cell's time, and its day of term."""
        times = read_times(self.coded(column), self.binding.year, self.binding.last_date)
        self.refuse(column, times.unread, "intake.unclear_time")
        self.refuse(column, times.yearless & times.yearless.is_first_distinct(), "intake.no_year")
        return times.time, times.day

    def week_ends(self, column: Column | None) -> pl.Series:
        cells = self.cells(column)
        weeks = translate(cells, lambda text: week_in(text) or parse_number(text), pl.Float64)
        self.refuse(column, cells.is_not_null() & ~weeks.is_between(0, 60).fill_null(False), "intake.unclear_time")
        return (weeks * WEEK).cast(pl.Int32, strict=False)

    def frame(self, **columns: object) -> pl.DataFrame:
        return as_text(self.who).with_columns(**columns)  # type: ignore[arg-type]


def is_platform_item(column: Column) -> bool:
    return any(re.match(pattern, plain(column.header)) for pattern in WORDS["platform_items"])


def open_sheet(
    block: Block, finder: RoleFinder, own: Binding, fallback: Binding, courses: pl.DataFrame | None, problems: Problems
) -> Sheet:
    vocabulary, block = finder.vocabulary, _with_row_above(block)
    ignored = finder.assign(block).get("ignore", [])
    details_or_fields = tuple(c for c in block.columns if c in ignored or not is_platform_item(c))
    assigned = finder.assign(replace(block, columns=details_or_fields))
    assigned = _settle_student(block, assigned)
    if "time" not in assigned and "score" in assigned:
        assigned.pop("action", None)  # A web page's column of buttons.
    if not assigned.keys() & {"student", "name", "last_name", "login"}:
        raise NoStudentsError(missing(block, "student"))
    details = {role: found[:1] for role, found in assigned.items() if role in DETAILS}
    keys = [role for role in ("student", "name", "last_name", "login") if role in details]
    split = split_rows(block, details, keys[:1], vocabulary, sparse=True)
    problems.add(*split.problems)
    above = block.coded.head(block.header_rows[0] - block.start).drop(ROW)
    titles = tuple(filter(None, (" ".join(filter(None, row)) for row in above.rows())))

    below = as_text(
        block.coded.clear() if "action" in assigned else block.coded.filter(pl.col(ROW) > block.header_rows[-1])
    )
    label = pl.coalesce(block.grid.columns).str.to_lowercase().str.strip_chars_end(":：")
    item_rows = {field: below.filter(label.str.contains(WORDS[words])) for field, words in ITEM_ROWS.items()}
    rows = kept(split.coded, ~split.own[ROW].is_in(pl.concat(item_rows.values())[ROW].implode()))
    rows = rows.with_columns(block=len(problems.blocks))
    places = {role: found[0].index for role, found in details.items()}
    problems.blocks.append((block.grid, places | {name: int(name) for name in block.grid.columns}))

    # Moodle's log names its course only as the context of some events.
    resources = different(rows.get_column("resource", default=pl.Series(dtype=pl.String)))
    contexts = resources.str.extract(r"^((?:Course|课程)[:：].+)").drop_nulls().unique()
    stated = stated_binding(block.grid, [*titles, *(contexts if len(contexts) == 1 else [])], vocabulary, courses)
    binding = own.over(stated)
    # The fallback's term helps to date a file, but is applied only after the calendar has had its say.
    dating = binding.over(replace(fallback, term=None) if binding.as_of else fallback)
    states = [str(column.index) for column in assigned.get("state", [])]
    rows, person, people = _people(rows, states)
    people = _identify(people, [*map(pl.col, states)], replace(dating, term=binding.term), vocabulary, problems)
    named = person.is_in(people["person"].implode())
    rows, person = kept(rows, named), people["person"].search_sorted(person.filter(named))
    sheet = Sheet(block, assigned, rows, rows, people, item_rows, titles, dating, vocabulary, problems)
    taken, day = (
        sheet.times(sheet.column("as_of")) if "as_of" in details else (pl.lit(None, TIME), pl.lit(None, pl.Int32))
    )
    when = {
        "as_of": pl.coalesce(taken, pl.lit(dating.as_of and datetime.combine(dating.as_of, time()), TIME)),
        "as_of_day": pl.coalesce(
            day, pl.when(taken.is_null()).then(pl.lit(dating.week and dating.week * WEEK, pl.Int32))
        ),
    }
    who = people.select(pl.col("student", "course", "term", "section").cast(CODED))[person].with_columns(**when)
    firsts = rows[ROW].search_sorted(people[ROW])
    people = as_text(who[firsts]).with_columns(*people["name", "by_name", "dropped"], file=pl.lit(block.grid.file))
    return replace(sheet, who=who, people=people)


def _people(rows: pl.DataFrame, states: list[str]) -> tuple[pl.DataFrame, pl.Series, pl.DataFrame]:
    """The rows, each one's `person`, and as text the first row of each. A log names the same few again and again."""
    for role in ("course", "course_name", "term"):
        rows = fill_groups(rows, role) if rows.height and role in rows.columns else rows
    said = [*(role for role in OF_A_PERSON if role in rows.columns), *states]
    person, firsts, counts = number_alike(rows.select(said))
    people = as_text(rows.select(ROW, "block", *said)[firsts]).with_row_index("person")
    lacking = (pl.lit(None, pl.String).alias(role) for role in OF_A_PERSON if role not in said)
    return rows, person, people.with_columns(*lacking, counts.alias(REPEATS))


def _with_row_above(block: Block) -> Block:
    """Where 成绩 comes again and again, the items' titles stand in the row above."""
    headers, top = [column.header for column in block.columns], block.header_rows[0]
    if len(set(headers)) == len(headers) or top == block.start or any(len(c.parts) > 1 for c in block.columns):
        return block
    rows = [row[1:] for row in block.grid.coded.slice(top - 2, 2).rows()]
    if sum(cell is not None for cell in rows[0]) < 2:
        return block
    return replace(block, columns=header_columns(rows), header_rows=(top - 1, *block.header_rows))


def _settle_student(block: Block, assigned: dict[str, list[Column]]) -> dict[str, list[Column]]:
    """Canvas heads its names Student, beside the number in SIS User ID."""
    found = assigned.get("student", [])
    named = [column for column in found if plain(column.header) == "student"]
    if named and len(found) > len(named):
        return assigned | {"student": [column for column in found if column not in named], "name": named}
    return assigned


def _identify(
    rows: pl.DataFrame, states: list[pl.Expr], binding: Binding, vocabulary: Vocabulary, problems: Problems
) -> pl.DataFrame:
    name = pl.coalesce(
        "name", pl.concat_str("first_name", "last_name", separator=" ", ignore_nulls=True).replace("", None)
    )
    rows = rows.with_columns(
        pl.col("student").replace("-", None),
        name=name,
        login=pl.col("login").str.replace("@.*", ""),
        course=pl.coalesce(pl.col("course").str.replace(CODE_AND_NAME, "$1"), "course_name"),
    )
    # A login made of digits is the student's number; any other is no better than a name.
    rows = rows.with_columns(student=pl.coalesce("student", pl.col("login").str.extract(r"^([A-Za-z]?\d{4,})$")))
    nobody = pl.col("name").str.contains("(?i)" + WORDS["nobody"]).fill_null(False)
    rows = rows.filter(~nobody, pl.coalesce("student", "name", "login").is_not_null())
    rows = rows.with_columns(read_identifiers(rows, role, problems) for role in ("student", "course"))
    if rows["term"].count():
        rows = SittingReader(vocabulary, problems).terms(rows)
    gone = pl.any_horizontal(
        said.str.to_lowercase().is_in(WORDS["dropped"]) for said in (pl.col("enrolment"), pl.col("remark"), *states)
    )
    available = translate(rows["available"], vocabulary.answers.get, pl.Boolean)
    return rows.with_columns(
        *(pl.coalesce(role, pl.lit(getattr(binding, role), pl.String)) for role in ("course", "term", "section")),
        student=pl.coalesce("student", "name", "login"),
        by_name=pl.col("student").is_null(),
        dropped=(gone | ~available).fill_null(False),
    )


def not_read(sheet: Sheet) -> Message:
    found = [column.header[:30] for column in sheet.block.columns[:30]]
    return Message("intake.no_in_term_records", place=sheet.block.grid.place(), found=found)
