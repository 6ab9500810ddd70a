"""Association rules in any table: each word, and each band of a column of numbers, is an item."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.lab.columns import choose_inputs
from gradecast.messages import InputError, Message
from gradecast.rules.associations import Search, find_rules
from gradecast.rules.baskets import Bits, pack
from gradecast.rules.findings import Findings, Item, Relation, item_table
from gradecast.rules.questions import Survey

# A column with no more different numbers than this is not banded: they are codes, counts or points of a scale.
FEW_NUMBERS = 5
BANDS = 3
# Of a column with more different words than this, the rarest are no items.
MOST_WORDS = 200
SIGNS: dict[str, tuple[Relation, Callable[[pl.Series, float], pl.Series]]] = {
    "=": ("between", operator.eq),
    "<": ("under", operator.lt),
    "<=": ("up_to", operator.le),
    ">": ("over", operator.gt),
    ">=": ("from", operator.ge),
}
TYPED_SIGNS = str.maketrans({"＜": "<", "＞": ">", "＝": "=", "≤": "<=", "≥": ">="})
COMPARISON = re.compile(r"(.+?)\s*(<=|>=|[<>=])\s*(.+)")


@dataclass(frozen=True)
class Wanted:
    """The outcome asked for: a column, and perhaps a sign and a value, as in `final<60`."""

    column: str
    sign: str = ""
    value: str = ""

    @classmethod
    def parse(cls, text: str) -> "Wanted":
        match = COMPARISON.fullmatch(text.strip().translate(TYPED_SIGNS))
        return cls(*match.groups()) if match else cls(text.strip())


def table_rules(
    table: pl.DataFrame, search: Search, then: Wanted | None, inputs: Sequence[str] = (), cuts: Sequence[float] = ()
) -> Findings:
    """Columns are Float64 or String. `cuts` are where bands start; without them a column is cut into thirds."""
    try:
        names, notes = choose_inputs(table, then.column if then else "", tuple(inputs))
    except InputError as error:
        raise error if then else InputError(Message("rules.no_columns"), *error.problems[1:]) from None
    items, bits, known, subjects, outcomes = list[Item](), list[Bits](), list[Bits](), list[int](), list[int]()
    for subject, name in enumerate([*sorted(names), *([then.column] if then else [])]):
        asked = then if then and name == then.column else None
        present = pack(table[name].is_not_null().to_numpy())
        for item, holds in _compared(table[name], asked) if asked and asked.sign else _banded(table[name], cuts):
            outcomes += [len(items)] if asked or not then else []
            items.append(item)
            bits.append(pack(holds.fill_null(False).to_numpy()))
            known.append(present)
            subjects.append(subject)
    shape = (len(items), (table.height + 63) // 64)
    matrix, told = (np.array(rows, np.uint64).reshape(shape) for rows in (bits, known))
    found = find_rules(Survey(matrix, table.height, np.array(subjects, np.intp), outcomes, told), search)
    return Findings("table", table.height, search, item_table(items), found.rules, found.tally, tuple(notes))


def _banded(column: pl.Series, cuts: Sequence[float]) -> Iterator[tuple[Item, pl.Series]]:
    """The column's items, each with the rows that it holds for. A band is named by the numbers found in it."""
    values = column.drop_nulls().sort()
    if column.dtype == pl.String:
        common = values.to_frame("word").group_by("word").len().top_k(MOST_WORDS, by=["len", "word"])
        for word in common["word"].sort():
            yield Item(column.name, "is", word), column == word
        return
    numbers = values.to_numpy()
    distinct, first = np.unique(numbers, return_index=True)
    starts = [cut for cut in cuts if len(numbers) and numbers[0] < cut <= numbers[-1]]
    if len(distinct) <= FEW_NUMBERS:
        starts = list(distinct)
    elif not starts:
        # Equal numbers stay together, so each band starts at the change of number nearest to its share.
        starts = [distinct[1:][np.abs(first[1:] - len(numbers) * band / BANDS).argmin()] for band in range(1, BANDS)]
    for band in np.split(numbers, np.searchsorted(numbers, sorted(starts))):
        if len(band):
            low, high = float(band[0]), float(band[-1])
            yield Item(column.name, "between", low=low, high=high), column.is_between(low, high)


def _compared(column: pl.Series, wanted: Wanted) -> Iterator[tuple[Item, pl.Series]]:
    """The one item that was asked for."""
    name, values = column.name, column.drop_nulls().unique().sort()
    if column.dtype == pl.String:
        words = [word for word in values if word.casefold() == wanted.value.casefold()]
        if wanted.sign != "=" or not words:
            raise InputError(Message("rules.no_such_value", column=name, values=values.head(12).to_list()))
        word = wanted.value if wanted.value in words else words[0]
        yield Item(name, "is", word), column == word
        return
    if not re.fullmatch(r"[-+]?\d+(\.\d+)?", wanted.value):
        raise InputError(Message("rules.needs_number", column=name, value=wanted.value))
    number, (relation, compare) = float(wanted.value), SIGNS[wanted.sign]
    yield Item(name, relation, low=number, high=number), compare(column, number)
