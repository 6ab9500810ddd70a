"""A sheet with a row per student and course, perhaps with resits, retakes and flags in further columns."""

from collections.abc import Mapping
from itertools import chain

import polars as pl

from gradecast.intake.cells import interpret, translate
from gradecast.intake.headers import Block, Column
from gradecast.intake.marks import MarkReader
from gradecast.intake.rows import JOINT
from gradecast.intake.vocabulary import Vocabulary
from gradecast.messages import Message
from gradecast.records.scale import HUNDRED_POINT_PASS

Assigned = Mapping[str, list[Column]]
# What a row says of its main mark, and not of a resit or retake in another of its columns.
OF_MAIN_MARK = ("hundred_point_grade", "status", "flag", "remark", "attempt", "is_retake", "is_resit")
MARK_COLUMNS = ("ignore", "resit_grade", "retake_grade", "final_grade")


def unfold_long_sheet(
    block: Block, records: pl.DataFrame, assigned: Assigned, vocabulary: Vocabulary
) -> tuple[pl.DataFrame, list[Message]]:
    """A row per sitting, and a problem for each column that speaks of sittings and is not understood."""
    keys = [role for role in ("student", "course", "course_name") if role in assigned]
    records = records.filter(pl.any_horizontal(pl.col(keys).is_not_null()))
    repeats = [(c, name) for name in ("resit", "retake") for c in assigned.get(f"{name}_grade", [])[:1]]
    problems, taken = [], set(chain(*assigned.values()))
    for column in block.columns:
        cells = records[str(column.index)]
        if column in taken or any(map(vocabulary.roles_of, column.readings)) or not cells.count():
            continue
        attempt, rest = vocabulary.repeat_in(column.header)
        if flag := vocabulary.flag_of(column.header):
            records = _with_flag(records, cells, flag, vocabulary)
        elif attempt and not rest:
            repeats.append((column, attempt))
        elif attempt and not vocabulary.not_marks.search(rest):
            place = block.grid.place(block.header_rows[0], column.index)
            problems.append(Message("intake.unread_column", place=place, header=column.header, role=f"{attempt}_grade"))

    roles = records.drop(*block.grid.columns, *MARK_COLUMNS, strict=False)
    main = roles.with_columns(_at(assigned["grade"][0] if "grade" in assigned else None))
    further, repeated = [], pl.repeat(False, records.height, eager=True)
    for column, attempt in repeats:
        sat = _sat(records[str(column.index)], vocabulary)
        further.append(_sitting(roles, records, column, attempt).filter(sat))
        repeated |= sat
        # 重修标记 and the like describe the row's extra column, where that is filled.
        main = main.with_columns(pl.when(~sat).then(name).alias(name) for name in {f"is_{attempt}"} & {*main.columns})
    for column in assigned.get("final_grade", [])[:1] if "grade" in assigned else []:
        # A final mark above the first, with no resit beside it, is the only record of one.
        better = _improved(records.select("grade", "final_grade"), vocabulary)
        further.append(_sitting(roles, records, column, "resit").filter(better & ~repeated))
    return pl.concat([main, *further], how="diagonal"), problems


def _at(column: Column | None) -> pl.Expr:
    return pl.lit(column and column.index, pl.UInt16).alias("column")


def _sitting(roles: pl.DataFrame, records: pl.DataFrame, column: Column, attempt: str) -> pl.DataFrame:
    own = roles.drop(OF_MAIN_MARK, strict=False)
    return own.with_columns(_at(column), grade=records[str(column.index)], attempt=pl.lit(attempt))


def _sat(cells: pl.Series, vocabulary: Vocabulary) -> pl.Series:
    """Some systems fill a resit column with a zero for everyone who did not sit."""
    filled = ~cells.str.to_lowercase().is_in(vocabulary.blanks).fill_null(True)
    zero = cells.str.contains(r"^0(\.0*)?$").fill_null(False)
    return filled & ~zero if zero.sum() > max(len(cells) / 2, 1) else filled


def _with_flag(records: pl.DataFrame, cells: pl.Series, flag: str, vocabulary: Vocabulary) -> pl.DataFrame:
    """A column such as 是否缓考 says its flag where it says yes. Any other word in it stands as a flag itself."""

    def said(text: str) -> str | None:
        answer = vocabulary.answers.get(text)
        return text if answer is None else flag if answer else None

    texts = [*(["flag"] if "flag" in records.columns else []), translate(cells, said, pl.String)]
    return records.with_columns(flag=pl.concat_str(texts, separator=JOINT, ignore_nulls=True))


def _improved(marks: pl.DataFrame, vocabulary: Vocabulary) -> pl.Series:
    """Whether the second of two cells is a better result than the first, and not the same one in other words."""
    reader = MarkReader(vocabulary)

    def better(*cells: str | None) -> tuple[bool]:
        first, final = (reader.read(cell, None, None, None, None) for cell in cells)
        if first.number is not None and final.number is not None:
            return (final.number > first.number,)
        lost = first.status != "enrolled" and first.number is None and not reader.shows_a_pass(first)
        return (lost and (reader.shows_a_pass(final) or (final.number or 0) >= HUNDRED_POINT_PASS),)

    return interpret(marks, marks.columns, better, {"better": pl.Boolean})["better"]
