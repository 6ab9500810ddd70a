"""Tables with a row per student or term, read by the same steps as a transcript."""

from collections.abc import Sequence

import polars as pl

from gradecast.intake.formats import Sources, read_grids
from gradecast.intake.grid import ROW
from gradecast.intake.headers import find_blocks
from gradecast.intake.problems import Problems
from gradecast.intake.roles import RoleFinder, missing, rivals
from gradecast.intake.rows import split_rows
from gradecast.intake.vocabulary import Vocabulary
from gradecast.messages import InputError, Message
from gradecast.records.settings import Settings


def read_rows(
    sources: Sources,
    roles: Sequence[str],
    required: Sequence[str],
    settings: Settings,
    vocabulary: Vocabulary,
) -> tuple[pl.DataFrame, Problems]:
    """The records of every sheet that has the `required` roles, as text. The first of those is the key."""
    problems, parts, lacking = Problems(), [], []
    finder = RoleFinder(roles, vocabulary, settings.columns)
    for grid in read_grids(sources, settings.encoding):
        for block in find_blocks(grid, finder.recognise):
            assigned = finder.assign(block)
            if absent := [missing(block, role) for role in required if role not in assigned]:
                lacking += absent
                continue
            rows = split_rows(block, assigned, required[:1], vocabulary, sparse=True)
            problems.add(*rivals(block, assigned), *rows.problems)
            parts.append(rows.records.select(ROW, *assigned).with_columns(block=len(problems.blocks)))
            problems.blocks.append((grid, {role: found[0].index for role, found in assigned.items()}))
    if not any(part.height for part in parts):
        raise InputError(*lacking or [Message("intake.no_records", place=problems.blocks[0][0].place())])
    records = pl.concat(parts, how="diagonal")
    records = records.with_columns(pl.lit(None, pl.String).alias(r) for r in roles if r not in records.columns)
    key = required[0]
    problems.cells(records.filter(pl.col(key).is_null()), key, "intake.blank_key", what=Message(f"role.{key}"))
    return records.drop_nulls(key), problems


def one_row_each(records: pl.DataFrame, key: str, details: Sequence[str], problems: Problems) -> pl.DataFrame:
    """Join the rows of each key. Rows that contradict each other are a problem."""
    repeated = records.filter(pl.col(key).is_duplicated())
    for detail in details:
        stated = repeated.drop_nulls(detail).unique([key, detail], maintain_order=True)
        clashes = stated.filter(pl.col(key).is_first_distinct().not_())
        problems.cells(clashes, key, "intake.contradiction", what=Message(f"role.{detail}"))
    problems.raise_any()
    return records.group_by(key).agg(pl.col(details).drop_nulls().first()).sort(key)
