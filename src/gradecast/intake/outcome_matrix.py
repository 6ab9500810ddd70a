"""Outcome matrices (毕业要求支撑矩阵): how strongly each course supports each outcome of a programme."""

import re
import unicodedata
from dataclasses import astuple

import polars as pl

from gradecast.intake.cells import interpret, parse_number, translate
from gradecast.intake.formats import Sources, read_grids
from gradecast.intake.grid import ROW
from gradecast.intake.headers import Block
from gradecast.intake.matrix_layouts import matrix_blocks, outcome_columns, read_label
from gradecast.intake.plan_tables import COURSE_KEYS, WORDS, PlanReader
from gradecast.intake.roles import missing
from gradecast.intake.vocabulary import plain
from gradecast.messages import InputError, Message
from gradecast.records.plans import MATRIX, PLAN, in_order
from gradecast.records.settings import Settings
from gradecast.records.transcript import Transcript

DETAILS = ("programme", "cohort", *COURSE_KEYS, "course_type", "credits")
LONG = ("outcome", "outcome_name", "indicator", "support")
# These are recognised so that they are not taken for outcomes.
UNREAD = ("ignore", "student", "grade", "term", "year", "teacher", "department", "college", "remark", "prerequisites")
# Numbers up to this are levels, such as 1, 2 and 3, and larger ones are percentages.
HIGHEST_LEVEL = 5
STRAY_SHARE = 0.05
# An unnamed matrix is for the programmes whose students take nearly as much of it as any do.
NEARLY = 0.8
MOST_CELLS = 5_000_000


def read_matrix(sources: Sources, settings: Settings, transcript: Transcript | None = None) -> pl.DataFrame:
    """A frame that follows `MATRIX`."""
    reader = PlanReader((*DETAILS, *LONG, *UNREAD), settings, transcript)
    parts, lacking = list[pl.DataFrame](), list[Message]()
    for grid in read_grids(sources, settings.encoding):
        for block in matrix_blocks(grid, reader):
            cells = _cells(block, reader)
            lacking.append(cells) if isinstance(cells, Message) else parts.append(cells)
    if not parts:
        raise InputError(*lacking)
    rows = reader.planned(reader.described(pl.concat(parts)))
    reader.problems.raise_any()
    reader.require_known(rows["course"])
    rows = _for_programmes(rows, reader, transcript)
    key = [*PLAN, "course", "indicator"]
    clashes = rows.unique([*key, "support"], maintain_order=True).filter(~pl.struct(key).is_first_distinct())
    reader.problems.cells(clashes.unique("course", maintain_order=True), "course", "electives.listed_twice")
    reader.problems.raise_any()
    return _filled(rows, reader.problems.blocks[0][0].file)


def read_support(text: str) -> float | None:
    """One typed cell, in which a bare number is a weight. None if it cannot be read."""
    support = 0 if not text else _number(text) if _strength(text) is None else _strength(text)
    return None if support is None or support > 1 else support


def read_course(code: str, category: str | None, settings: Settings, transcript: Transcript) -> tuple[str, str | None]:
    """A typed course as the transcript spells it, and the type that its category gives it."""
    reader = PlanReader(DETAILS, settings, transcript)
    kinds = reader.vocabulary.course_types.find(category or "")
    return reader.codes(pl.Series("course", [unicodedata.normalize("NFKC", code)]))[0], next(iter(kinds), None)


def _cells(block: Block, reader: PlanReader) -> pl.DataFrame | Message:
    """A row for each course and indicator of the block, or why it is no matrix."""
    assigned = reader.finder.assign(block)
    key = next((role for role in COURSE_KEYS if role in assigned), None)
    if key is None:
        return missing(block, "course")
    described = [column for role, found in assigned.items() if role not in LONG for column in found]
    columns = outcome_columns(block, described)
    long = assigned.keys() & {"outcome", "indicator"} and not any(label.numbered for label in columns.values())
    records = reader.grouped(
        reader.records(block, assigned if long else {r: assigned[r] for r in assigned if r not in LONG}, key), block
    )
    if records.is_empty():
        return Message("intake.no_records", place=block.grid.place())
    kept = (ROW, "block", *DETAILS)
    if long:
        cells = _long_cells(records, assigned["support"][0].index if "support" in assigned else None)
    else:
        labels = pl.DataFrame(
            [
                (column.index, *astuple(label)[:3])
                for column, label in columns.items()
                if label.numbered or _holds_support(records[str(column.index)])
            ],
            {"column": pl.Int64, "outcome": pl.String, "indicator": pl.String, "outcome_name": pl.String},
            orient="row",
        )
        for index, indicator in (
            labels.filter(~pl.col("indicator").is_first_distinct()).select("column", "indicator").rows()
        ):
            reader.problems.add(
                Message("electives.outcome_twice", place=block.grid.place(block.header_rows[0], index), value=indicator)
            )
        if labels.is_empty():
            return Message(
                "electives.no_outcomes",
                place=block.grid.place(),
                found=[column.header[:30] for column in block.columns[:30]],
            )
        cells = records.unpivot(
            labels["column"].cast(pl.String).to_list(), index=kept, variable_name="column", value_name="text"
        )
        cells = cells.with_columns(pl.col("column").cast(pl.Int64)).join(labels, on="column", maintain_order="left")
    return cells.select(*kept, "outcome", "outcome_name", "indicator", support=_supports(cells, reader))


def _long_cells(records: pl.DataFrame, support_at: int | None) -> pl.DataFrame:
    def label(outcome: str | None, indicator: str | None) -> tuple[str | None, ...]:
        parts = tuple(dict.fromkeys(filter(None, (outcome, indicator))))
        found = read_label(parts) if parts else None
        return (found.outcome if found.numbered else parts[0], found.indicator, found.name) if found else (None,) * 3

    # An indicator stands once, in a merged cell beside its courses.
    records = records.with_columns(pl.col("outcome", "indicator").forward_fill())
    names = dict.fromkeys(("number", "within", "name"), pl.String)
    return (
        interpret(records, ["outcome", "indicator"], label, names)
        .drop_nulls("number")
        .with_columns(
            outcome="number",
            indicator="within",
            outcome_name=pl.coalesce("outcome_name", "name"),
            text=pl.lit("1") if support_at is None else "support",
            column=pl.lit(support_at, pl.Int64),
        )
    )


def _strength(text: str) -> float | None:
    """H(0.3) is as strong as H: its weight is for working out attainment."""
    word = re.sub(r"(?<=\D) ?\(?[\d.]+%?\)?$", "", plain(text)) if parse_number(text.rstrip("%％")) is None else ""
    found: float | None = WORDS["support"].get(word, WORDS["signs"].get(word))
    return found


def _number(text: str) -> float | None:
    number = parse_number(text.rstrip("%％"))
    return None if number is None or not 0 <= number <= 100 else number / 100 if text[-1] in "%％" else number


def _holds_support(cells: pl.Series) -> bool:
    texts = cells.drop_nulls()
    readable = translate(texts, lambda text: _strength(text) is not None or _number(text) is not None, pl.Boolean)
    return texts.is_empty() or readable.sum() > len(texts) / 2


def _supports(cells: pl.DataFrame, reader: PlanReader) -> pl.Series:
    texts = translate(cells["text"], lambda text: None if plain(text) in reader.vocabulary.blanks else text, pl.String)
    numbers, words = translate(texts, _number, pl.Float64), translate(texts, _strength, pl.Float64)
    unread = cells.filter(texts.is_not_null() & numbers.is_null() & words.is_null())
    # `Problems` gives a row's own column for a cell of this role.
    reader.problems.cells(unread, "grade", "electives.bad_support", "text")
    used = {plain(text) for text in texts.filter(numbers.ne_missing(0)).drop_nulls().unique()}
    if len(used) == 1 and used <= WORDS["signs"].keys():
        words = words * 0 + 1
    highest = max(numbers.drop_nulls().unique(), default=0)
    if highest > 1:
        # One stray 2 among ones would halve all the others.
        above = cells.filter(numbers > 1)
        if (numbers.is_between(0, 1, "none").any() and highest <= HIGHEST_LEVEL) or above.height < STRAY_SHARE * len(
            numbers.filter(numbers > 0)
        ):
            reader.problems.cells(above, "grade", "electives.stray_support", "text")
        numbers /= highest if highest <= HIGHEST_LEVEL else 100
    return words.fill_null(numbers).fill_null(0)


def _for_programmes(rows: pl.DataFrame, reader: PlanReader, transcript: Transcript | None) -> pl.DataFrame:
    """Give a matrix that names no programme to those whose students take its courses."""
    unnamed = rows.filter(pl.col("programme").is_null())
    if transcript is None or len(reader.programmes) < 2 or unnamed.is_empty():
        return rows
    students = (
        transcript.students.select("student", "programme").drop_nulls().with_columns(size=pl.len().over("programme"))
    )
    taken = transcript.marks.select("student", "course").unique().join(students, on="student")
    shares = taken.group_by("programme", "course").agg(share=pl.len() / pl.col("size").first())
    fits = unnamed.select("block", "course").unique().join(shares, on="course").group_by("block", "programme")
    # A course that all programmes take says little, and one that a few visitors take says less.
    fits_best = fits.agg(fit=(pl.col("share") >= 0.2).sum()).filter(
        pl.col("fit") >= NEARLY * pl.col("fit").max().over("block")
    )
    named = rows.drop_nulls("programme")
    owners = fits_best.join(named, on="programme", how="anti").select("block", owner="programme")
    given = unnamed.join(owners, on="block", how="left", maintain_order="left")
    return pl.concat([named, given.with_columns(programme="owner").drop("owner")])


def _filled(rows: pl.DataFrame, file: str) -> pl.DataFrame:
    """Every course of a plan with every indicator of it, in order."""
    plan = list(PLAN)
    details = ("course_name", "course_type", "category", "credits")
    courses = rows.group_by(*plan, "course").agg(pl.col(details).drop_nulls().sort().first())
    indicators = rows.group_by(*plan, "indicator").agg(pl.col("outcome", "outcome_name").min())
    indicators = indicators.with_columns(pl.col("outcome_name").min().over(*plan, "outcome"))
    sizes = courses.group_by(plan).len().join(indicators.group_by(plan).len("width"), on=plan, nulls_equal=True)
    if (sizes["len"].cast(pl.Int64) * sizes["width"]).sum() > MOST_CELLS:
        raise InputError(Message("electives.matrix_too_large", file=file, limit=MOST_CELLS))
    order = pl.Enum(sorted(indicators["indicator"].unique().sort(), key=in_order))
    key = [*plan, "course", "indicator"]
    return (
        courses.join(indicators, on=plan, nulls_equal=True)
        .join(rows.select(*key, "support").unique(), on=key, how="left", nulls_equal=True)
        .with_columns(pl.col("support").fill_null(0))
        .sort(*plan, "course", pl.col("indicator").cast(order))
        .select(list(MATRIX))
    )
