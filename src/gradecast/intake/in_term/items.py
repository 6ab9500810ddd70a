"""A gradebook's columns, gathered into items, measures and what is neither."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from gradecast.intake.cells import parse_number
from gradecast.intake.grid import column_letters
from gradecast.intake.headers import Column
from gradecast.intake.in_term.sheets import DETAILS, FIELDS, WORDS, Sheet
from gradecast.intake.roles import RoleFinder
from gradecast.intake.secret_columns import is_secret
from gradecast.intake.vocabulary import plain

TOTAL, NOT_ITEM = (re.compile("|".join(WORDS[name])) for name in ("totals", "not_items"))


@dataclass
class Item:
    """A piece of work or a lesson, with a column for each of its fields. A long table is one item with no title."""

    title: str
    fields: dict[str, Column] = field(default_factory=dict)
    out_of: float | None = None
    weight: float | None = None
    # Whether the platform itself heads it as an item, and in which of its `forms`.
    form: int | None = None


@dataclass(frozen=True)
class Layout:
    """`shared` are the fields that belong to no title, such as a row's date."""

    items: list[Item]
    shared: Mapping[str, Column]
    measures: list[tuple[str, Column, float | None]]
    totals: list[str]


def lay_out(sheet: Sheet, finder: RoleFinder) -> Layout:
    taken = {column for role, found in sheet.assigned.items() if role in DETAILS for column in found}
    items, measures, totals = dict[str, Item](), list[tuple[str, Column, float | None]](), list[str]()
    for column in sheet.block.columns:
        if column in taken or is_secret(column.header, sheet.cells(column).head(200)):
            continue
        item, role = _parse(column, finder)
        measure = _measure(column) if item.form is None else None
        if role in ("item", "presence") and _holds_marks(sheet, column, role):
            item, role = Item(column.header), "score"
            measure = "attendance_rate" if _is_attendance_rate(sheet, column) else None
        if measure:
            measures.append((measure, column, _full_marks(column.parts[-1])[1]))
        elif role is None or (item.form is None and NOT_ITEM.search(plain(item.title))):
            continue
        elif _is_total(item, column):
            totals.append(column.header)
        else:
            _add(items, item, role, column)
    shared = items[""].fields if "" in items else {}
    return Layout(list(items.values()), shared, measures, totals)


def _holds_marks(sheet: Sheet, column: Column, role: str) -> bool:
    """Whether a column headed Assignment or Attendance is itself a piece of coursework."""
    if role == "item":
        return "score" not in sheet.assigned and (
            "state" not in sheet.assigned or sheet.who["student"].is_unique().all()
        )
    said = set(sheet.cells(column).drop_nulls().unique())
    return bool(said - {"0", "1"}) and all(parse_number(text.rstrip("%")) is not None for text in said)


def _is_attendance_rate(sheet: Sheet, column: Column) -> bool:
    return column in sheet.assigned.get("presence", []) and bool(
        sheet.cells(column).str.contains(r"%$|^0\.|^[01]$").all()
    )


def _parse(column: Column, finder: RoleFinder) -> tuple[Item, str | None]:
    """The item that a column belongs to, and which of its fields it is."""
    for pattern in WORDS["platform_items"]:
        if match := re.match(pattern, column.header, re.IGNORECASE):
            found = match.groupdict()
            form = plain(found.get("form") or "")
            out_of = 100.0 if form in ("percentage", "百分比") and "out_of" not in found else None
            rank = WORDS["forms"].index(form) if form in WORDS["forms"] else len(WORDS["forms"])
            item = Item(found["title"], out_of=parse_number(found.get("out_of") or "") or out_of, form=rank)
            return item, None if form in ("feedback", "反馈") else "score"
    *above, leaf = column.parts
    roles = finder._ranks(Column(column.index, (leaf,)))
    role = next((role for role in FIELDS if role in roles), None)
    if roles and role is None:
        return Item(leaf), None
    if role is None and (match := re.match(WORDS["field_in_title"], leaf, re.IGNORECASE)):
        above, role = [*above, match[1]], next(iter(finder.recognise(match[2])), None)
    title, out_of = _full_marks(" ".join(above if role else column.parts))
    weight = re.search(WORDS["weight_in_title"], plain(title))
    return Item(title, out_of=out_of or _full_marks(leaf)[1], weight=weight and float(weight[1])), role or "score"


def _full_marks(title: str) -> tuple[str, float | None]:
    """A title without its full marks, and those."""
    text = title.replace("（", "(").replace("）", ")")
    match = re.search(WORDS["full_marks_in_title"], text, re.IGNORECASE)
    # 9/20 is a date.
    if not match or re.search(r"(?<![a-z\d])\d+/\d+\)?$", plain(text)):
        return title, None
    return title[: match.start()].strip(), float(match["a"] or match["b"])


def _measure(column: Column) -> str | None:
    bare = re.sub(r" ?\(.*", "", plain(column.parts[-1]))
    return next((name for name, pattern in WORDS["measures"].items() if re.search(pattern, bare)), None)


def _is_total(item: Item, column: Column) -> bool:
    title = plain(item.title)
    if item.form is None:
        return any(TOTAL.search(re.sub(r" ?\(.*", "", text)) for text in (title, plain(column.parts[-1])))
    # Canvas numbers only its real items, and Moodle puts the activity's type before theirs.
    return not re.search(r"\(\d+\)$", column.header) and ":" not in title and bool(TOTAL.search(title))


def _add(items: dict[str, Item], item: Item, role: str, column: Column) -> None:
    known = items.setdefault(item.title, item)
    if role in known.fields:
        if known.form is not None and item.form is not None and known.form != item.form:
            known = items[item.title] = min(known, item, key=lambda one: one.form or 0)
        else:
            item.title = f"{item.title or column.header} ({column_letters(column.index)})"
            known = items.setdefault(item.title, item)
    known.fields.setdefault(role, column)
    known.out_of = known.out_of or (item.out_of if item.form is None else None)
