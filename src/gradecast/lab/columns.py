"""Which of a table's columns may be inputs."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path

import polars as pl

from gradecast.messages import InputError, Message

# With more values than this, a column that is called an id identifies rows and not groups.
MANY_VALUES = 20
# Student numbers have at least six digits.
LONG_NUMBER = 100_000
# Shorter English words turn up inside others: "sex" in "Essex", "aid" in "paid".
LONG_WORD = 8


def choose_inputs(table: pl.DataFrame, target: str, named: tuple[str, ...]) -> tuple[list[str], list[Message]]:
    """The inputs, and a note on each kind of column left out. A named column need only vary."""
    if target in named:
        raise InputError(Message("lab.target_is_input", target=target))
    inputs, left_out = [], defaultdict(list)
    for name in dict.fromkeys(named) or [name for name in table.columns if name != target]:
        if table[name].n_unique() == 1:
            left_out["constant"].append(name)
        elif not named and (reason := _reason_to_omit(table[name])):
            left_out[reason].append(name)
        else:
            inputs.append(name)
    notes = [Message(f"lab.left_out_{reason}", columns=names) for reason, names in left_out.items()]
    if not inputs:
        raise InputError(Message("lab.no_inputs", target=target), *notes)
    return inputs, notes


def omitted_by_header(column: pl.Series) -> str | None:
    """Why the column is left out whether it holds numbers or text, if it is."""
    if _mentions(column.name, "protected"):
        return "protected"
    if _compact(column.name) in _words()["identifier_headers"] or _mentions(column.name, "identifiers"):
        return "identifier"
    hinted = _mentions(column.name, "identifier_hints")
    return "identifier" if hinted and column.drop_nulls().n_unique() > min(MANY_VALUES, column.count() / 2) else None


def _reason_to_omit(column: pl.Series) -> str | None:
    if reason := omitted_by_header(column):
        return reason
    values = column.drop_nulls()
    distinct = values.n_unique()
    if column.dtype == pl.String:
        return "text" if distinct > max(len(values) / 2, 5) else None
    return "identifier" if distinct == len(column) > MANY_VALUES and _is_serial(values) else None


def _is_serial(distinct: pl.Series) -> bool:
    """Row numbers, or long whole numbers that are all of one length."""
    numbers = distinct.to_numpy()
    if not len(numbers) or (numbers % 1).any():
        return False
    least, most = int(numbers.min()), int(numbers.max())
    counting = least in (0, 1) and most - least + 1 == len(numbers)
    return counting or (least >= LONG_NUMBER and len(str(least)) == len(str(most)))


def _mentions(header: str, kind: str) -> bool:
    compact = _compact(header)
    tokens = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower())
    # A bracket explains a coding, as in 性别（1=男）.
    chinese = re.sub(r"[^\u4e00-\u9fff]", "", re.split(r"[(（]", header)[0])
    for word in map(_compact, _words()[kind]):
        if word.isascii():
            if word in (compact if len(word) >= LONG_WORD else tokens):
                return True
        elif any(chinese.endswith(word + ending) for ending in ["", *_words()["endings"]]):
            return True
    return False


def _compact(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


@cache
def _words() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("header_words.toml").read_text(encoding="utf-8"))
