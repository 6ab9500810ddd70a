"""A table made ready to learn from: checked, narrowed to its target and inputs, and in a fixed order."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.lab.columns import choose_inputs
from gradecast.lab.encoding import Encoder, as_numbers, as_text, require_columns
from gradecast.lab.leaks import find_leaks
from gradecast.lab.options import Options
from gradecast.messages import InputError, Message
from gradecast.nets.arrays import Positions, at_most

MIN_ROWS, FEW_ROWS = 10, 100
MAX_CLASSES = 100
# Inputs are counted after categories become flags. The most cells take about 5 GB to train on.
MAX_INPUTS, MAX_CELLS = 2000, 200_000_000
# A target of so few whole numbers may be a level.
FEW_VALUES = 5
LEAK_ROWS = 4000


@dataclass(frozen=True)
class Problem:
    """`origin` is each row's position in the user's table. `classes` is empty for a numeric target.

    `inputs` are in the user's order, which is not that of the `table`.
    """

    table: pl.DataFrame
    origin: Positions
    target: str
    inputs: tuple[str, ...]
    classes: tuple[str, ...]
    full_marks: float | None
    notes: tuple[Message, ...]

    def encoder(self, rows: pl.DataFrame) -> Encoder:
        return Encoder.learn(rows, self.target, self.classes)


def prepare(table: pl.DataFrame, target: str, options: Options) -> Problem:
    require_columns(table, [target], "lab.no_such_target")
    require_columns(table, options.inputs, "lab.no_such_columns", option="inputs")
    answers = as_numbers(table[target]) if table[target].dtype.is_numeric() else table[target]
    classify = options.classes or options.base().classes or not answers.dtype.is_numeric()
    known = answers.is_not_null()
    if known.sum() < MIN_ROWS:
        raise InputError(Message("lab.too_few_rows", target=target, rows=known.sum(), least=MIN_ROWS))
    classes = _classes(answers.drop_nulls()) if classify else ()
    if answers.drop_nulls().n_unique() == 1:
        raise InputError(Message("lab.constant_target", target=target))
    inputs, notes = choose_inputs(table.filter(known), target, tuple(options.inputs))
    # Columns and rows are sorted, so that the order of the user's cannot change a split, a start or a sum.
    typed = [as_numbers(table[n]) if table[n].dtype.is_numeric() else as_text(table[n]) for n in sorted(inputs)]
    rows = pl.DataFrame([as_text(answers) if classify else answers, *typed]).filter(known)
    order = rows.select(pl.arg_sort_by(map(pl.lit, rows), maintain_order=True)).to_series()
    rows, origin = rows[order], known.arg_true().gather(order).to_numpy().astype(np.intp)

    sample = rows[at_most(LEAK_ROWS, len(rows), np.random.default_rng(0))]
    encoder = Encoder.learn(sample, target, classes)
    width = len(encoder.labels())
    if width > MAX_INPUTS or width * len(rows) > MAX_CELLS:
        limits = {"most_inputs": MAX_INPUTS, "most_cells": MAX_CELLS}
        raise InputError(Message("lab.too_large", rows=len(rows), inputs=width, **limits))
    notes = [*find_leaks(sample, encoder), *notes, *_cautions(rows, target, len(table) - len(rows))]
    if options.full_marks and not classify and (top := rows[target].to_numpy().max()) > options.full_marks:
        notes.append(Message("lab.over_full_marks", target=target, top=f"{top:g}", full=f"{options.full_marks:g}"))
    return Problem(rows, origin, target, tuple(inputs), classes, options.full_marks, tuple(notes))


def _classes(answers: pl.Series) -> tuple[str, ...]:
    classes = as_text(answers.unique().sort())
    if len(classes) > min(MAX_CLASSES, len(answers) / 2):
        raise InputError(Message("lab.too_many_classes", target=answers.name, classes=len(classes)))
    return tuple(classes)


def _cautions(rows: pl.DataFrame, target: str, unanswered: int) -> list[Message]:
    notes, answers = [], rows[target]
    if unanswered:
        notes.append(Message("lab.rows_without_target", rows=unanswered, target=target))
    if gaps := [column.name for column in rows if column.has_nulls()]:
        notes.append(Message("lab.blanks_filled", columns=gaps))
    if len(rows) < FEW_ROWS:
        notes.append(Message("lab.few_rows", rows=len(rows)))
    if answers.dtype.is_numeric() and answers.n_unique() <= FEW_VALUES and (answers % 1 == 0).all():
        notes.append(Message("lab.maybe_classes", target=target, values=answers.n_unique()))
    return notes
