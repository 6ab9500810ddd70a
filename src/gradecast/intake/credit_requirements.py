"""The credits that a programme requires in each category (学分要求)."""

import re

import polars as pl

from gradecast.intake.cells import parse_number, read_amounts
from gradecast.intake.formats import Sources, read_grids
from gradecast.intake.grid import ROW
from gradecast.intake.headers import Block, find_blocks
from gradecast.intake.plan_tables import WORDS, PlanReader
from gradecast.intake.vocabulary import header_key
from gradecast.messages import InputError, Message
from gradecast.records.plans import JOINT, PLAN, REQUIREMENTS
from gradecast.records.settings import Settings
from gradecast.records.transcript import Transcript

ROLES = ("programme", "cohort", "course_type", "credits_required", "credits", "college", "remark", "ignore")
KEPT = (ROW, "block", "programme", "cohort", "category", "credits")


def read_requirements(sources: Sources, settings: Settings, transcript: Transcript | None = None) -> pl.DataFrame:
    """A frame that follows `REQUIREMENTS`, from a row per category, or a row per programme and a column for each."""
    reader, parts, lacking = PlanReader(ROLES, settings, transcript), list[pl.DataFrame](), list[Message]()
    for grid in read_grids(sources, settings.encoding):
        for block in find_blocks(grid, reader.finder.recognise):
            rows = _rows(block, reader)
            lacking.append(rows) if isinstance(rows, Message) else parts.append(rows)
    if not any(part.height for part in parts):
        raise InputError(*lacking or [Message("intake.no_records", place=reader.problems.blocks[0][0].place())])
    rows, problems = reader.planned(pl.concat(parts)), reader.problems
    rows = rows.with_columns(pl.col("credits").str.replace(r"^(?:≥|>=|至少|不少于|at least) ?", ""))
    rows = rows.with_columns(read_amounts(rows, "credits", reader.vocabulary, problems)).drop_nulls("credits")
    problems.cells(
        rows.filter(pl.col("category").is_null()), "course_type", "intake.blank_key", what=Message("role.course_type")
    )
    rows = rows.unique([*PLAN, "category", "credits"], maintain_order=True)
    clashes = rows.filter(~pl.struct(*PLAN, "category").is_first_distinct())
    problems.cells(clashes, "credits", "intake.contradiction", "category", what=Message("role.credits"))
    problems.raise_any()
    if rows.is_empty():
        raise InputError(Message("intake.no_records", place=problems.blocks[0][0].place()))
    return rows.select(list(REQUIREMENTS)).sort(*PLAN, "category")


def _unfit(block: Block) -> Message:
    found = [column.header[:30] for column in block.columns[:30]]
    return Message("electives.no_categories", place=block.grid.place(), found=found)


def _rows(block: Block, reader: PlanReader) -> pl.DataFrame | Message:
    assigned = reader.finder.assign(block)
    if amounts := assigned.pop("credits_required", None):
        assigned["credits"] = amounts
    if "course_type" in assigned and "credits" in assigned:
        records = reader.grouped(reader.records(block, assigned, "course_type"), block)
        # Of 通识教育 beside 必修 and 选修, the first stands once, in a merged cell.
        *outer, inner = (pl.col(str(column.index)) for column in assigned["course_type"])
        category = pl.concat_str(*(cell.forward_fill() for cell in outer), inner, separator=JOINT, ignore_nulls=True)
        totals = inner.str.to_lowercase().is_in(reader.vocabulary.summary_rows).fill_null(False)
        return records.with_columns(category=category.replace("", None)).filter(~totals).select(KEPT)
    if "programme" not in assigned:
        return _unfit(block)
    # A column headed "Required" or 类别 is here a category of its own.
    assigned.pop("course_type", None)
    records = reader.grouped(reader.records(block, assigned, "programme"), block)
    taken = [column for found in assigned.values() for column in found]
    names = {
        str(column.index): JOINT.join(column.parts)
        for column in block.columns
        if column not in taken
        and not re.search(f"{WORDS['not_outcomes']}|总学分|代码|code", header_key(column.header))
        and any(parse_number(text) is not None for text in records[str(column.index)].drop_nulls())
    }
    if not names:
        return _unfit(block)
    cells = records.drop("credits").unpivot(list(names), index=KEPT[:4], variable_name="category", value_name="credits")
    return cells.with_columns(pl.col("category").replace(names))
