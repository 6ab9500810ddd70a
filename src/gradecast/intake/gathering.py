"""The sittings of all sheets, as one table of text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from gradecast.intake.grid import ROW, Grid
from gradecast.intake.headers import Block, find_blocks
from gradecast.intake.layouts import ROLES, NotMarksError, Unfolder
from gradecast.intake.problems import Problems
from gradecast.intake.roles import MANY, RoleFinder
from gradecast.messages import InputError, Message


@dataclass(frozen=True)
class Gathered:
    """`sittings` has a column for every role. `skipped` has the rows that hold none, and `columns` the roles given."""

    sittings: pl.DataFrame
    skipped: pl.DataFrame
    columns: pl.DataFrame
    notes: tuple[Message, ...]


def gather(grids: Sequence[Grid], chosen: Mapping[str, str], unfolder: Unfolder, problems: Problems) -> Gathered:
    finder = RoleFinder(ROLES, unfolder.vocabulary, chosen)
    blocks = [block for grid in grids for block in find_blocks(grid, finder.recognise)]
    sittings, skipped, columns, ignored = [], [], [], list[str]()
    read, passed_over = list[Block](), list[tuple[Block, InputError]]()
    titles = pl.Series(dtype=pl.UInt32)
    for number, block in enumerate(blocks):
        assigned, in_block = finder.assign(block), pl.lit(number, pl.UInt32).alias("block")
        problems.blocks.append((block.grid, {role: found[0].index for role, found in assigned.items()}))
        titles = titles if block.start > 1 else titles.clear()
        try:
            unfolded = unfolder.unfold(block, assigned, titles)
        except NotMarksError as error:
            passed_over.append((block, error))
            skipped.append(block.cells.select(ROW, reason=pl.lit("other_sheet")).with_columns(in_block))
            continue
        except InputError as error:
            problems.add(*error.problems)
        else:
            problems.add(*unfolded.problems)
            sittings.append(unfolded.sittings.with_columns(in_block))
            skipped.append(unfolded.skipped.with_columns(in_block))
            titles = pl.concat([titles, unfolded.skipped.filter(reason="note")[ROW]])
            ignored += unfolded.ignored
        read.append(block)
        columns += [
            (block.grid.file, block.grid.sheet, column.header, role)
            for role, found in assigned.items()
            for column in (found if role in MANY else found[:1])
        ]
    problems.add(
        *(problem for block, error in passed_over if _may_hold_marks(block, read) for problem in error.problems)
    )
    if not unfolder.roster:
        problems.add(*finder.unused_choices(blocks[0]))
    if not any(part.height for part in sittings):
        problems.raise_any()
        raise InputError(Message("intake.no_records", place=blocks[0].grid.place()))

    rows = pl.concat(sittings, how="diagonal", rechunk=True)
    # One column of nulls serves every role that no file has.
    nothing = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    roles = pl.DataFrame(columns, dict.fromkeys(("file", "sheet", "header", "role"), pl.String), orient="row")
    notes = [Message("intake.passed_over", place=block.grid.place()) for block, _ in passed_over]
    notes += [Message("intake.not_courses", headers=list(dict.fromkeys(ignored))[:30])] if ignored else []
    return Gathered(
        rows.with_columns(nothing.alias(role) for role in ROLES if role not in rows.columns),
        pl.concat(skipped),
        roles.unique(maintain_order=True),
        tuple(notes),
    )


def _may_hold_marks(block: Block, read: Sequence[Block]) -> bool:
    """A cover page may be passed over, but not a whole file, nor what may be a table running on without its header."""
    siblings = [other for other in read if other.grid.file == block.grid.file]
    runs_on = any(cell[0].isdigit() for column in block.columns for cell in column.parts)
    return not siblings or (runs_on and any(len(other.grid.columns) == len(block.grid.columns) for other in siblings))
