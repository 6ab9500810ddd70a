"""Which columns of an evaluation say whose lesson it was, and which are its items."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from gradecast.intake.grid import column_letters
from gradecast.intake.tables import UserTable
from gradecast.intake.vocabulary import Vocabulary, header_key, load_words
from gradecast.messages import InputError, Message
from gradecast.records.questionnaire import Item, Questionnaire

ROLES = ("teacher_id", "teacher", "course", "course_name", "term", "lesson", "problem", "topics", "comment", "student")
# 1、 or 1. or Q1, as survey tools number their questions.
NUMBERED = re.compile(r"(?:[QqＱ题]\s?(\d+)(?:[_.-]\d+)?[\s、.．:：_]*|第(\d+)题[\s、.．:：]*|(\d+)\s?[、.．]\s*)")
RANGE = re.compile(r"(.+?)\s*(?:\.\.|[-~～–])\s*(.+)")


def find_roles(
    table: UserTable,
    roles: Sequence[str],
    chosen: Mapping[str, str],
    vocabulary: Vocabulary,
    items: Collection[str] = (),
) -> dict[str, str]:
    """Each role's column. `chosen` holds the user's own choices: a header, @ and a letter, or "" for none."""
    place, found = table.sheet.place(), dict[str, str]()
    for role, typed in chosen.items():
        if role not in roles:
            raise InputError(Message("intake.unknown_role", role=role, roles=list(roles)))
        if typed:
            found[role] = _column(table, typed)
            if found[role] not in table.columns:
                headers = list(table.columns)
                raise InputError(Message("intake.no_such_header", role=role, header=typed, place=place, found=headers))
    for role in (role for role in roles if role not in chosen):
        free = [name for name in table.columns if name not in (*found.values(), *items)]
        ranks = {name: rank for name in free if (rank := _rank(table, name, role, vocabulary)) is not None}
        best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
        best = [name for name in best if table.cells[name].count()] or best
        if role in ("teacher", "course", "lesson") and any(
            not table.cells[n].equals(table.cells[best[0]]) for n in best
        ):
            what, option = Message(f"responses.role_{role}"), f"{role}={best[0]}"
            raise InputError(Message("intake.rival_columns", place=place, what=what, headers=best, option=option))
        found |= {role: best[0]} if best else {}
    return found


def named_columns(table: UserTable, typed: Sequence[str], option: str) -> list[str]:
    """Each is a header, a question's number, or a range of either, such as Q1-Q28. A header may hold commas."""
    names, found, pieces = list(table.columns), list[str](), list(typed)
    while pieces:
        joined = ((n, table.find(comma.join(pieces[:n]))) for n in range(len(pieces), 0, -1) for comma in ",、")
        count, text = next((pair for pair in joined if pair[1] in names), (1, pieces[0]))
        columns, ends = _question(table, text), RANGE.fullmatch(text)
        if not columns and ends and (first := _question(table, ends[1])) and (last := _question(table, ends[2])):
            columns = names[names.index(first[0]) : names.index(last[-1]) + 1]
        if not columns:
            place = table.sheet.place()
            raise InputError(Message("responses.no_such_item", option=option, name=text, place=place, found=names))
        pieces, found = pieces[count:], [*found, *columns]
    return list(dict.fromkeys(found))


def possible_items(table: UserTable, taken: Collection[str], vocabulary: Vocabulary) -> list[str]:
    """Columns with no other part to play. Where questions are numbered, what stands before the first is no item."""
    names, not_items = list(table.columns), re.compile(load_words("responses")["not_items"])
    numbered = [place for place, name in enumerate(names) if NUMBERED.match(name)]
    return [
        name
        for name in names[numbered[0] if len(numbered) > 1 or (is_survey(table) and numbered) else 0 :]
        if name not in taken
        and table.columns[name].header
        and not not_items.search(header_key(wording(name)))
        and all(_rank(table, name, role, vocabulary) is None for role in ("lesson", "problem", "teacher_id"))
        and (NUMBERED.match(name) or not set(vocabulary.roles_of(name)) - {"grade"})
    ]


def is_survey(table: UserTable) -> bool:
    return any(name in table.columns for name in load_words("responses")["survey_headers"])


def wording(header: str) -> str:
    """A question without its number. Of a matrix question's first column, only the row after the stem."""
    number = NUMBERED.match(header)
    return (header[number.end() :].rpartition("—")[2].strip() if number else "") or header


def listed_item(header: str, form: Questionnaire) -> Item | None:
    keys = {header_key(header), header_key(wording(header))}
    return next((i for i in form.items if keys & {header_key(text) for text in (i.code, i.zh, i.en) if text}), None)


def as_item(header: str, form: Questionnaire, turned: bool) -> Item:
    """The questionnaire's item of that code or wording, or else a new one. Either way it goes by its header."""
    item = listed_item(header, form) or Item(code=header, en=wording(header), problem=form.problem_in(header))
    return replace(item, code=header, reversed=item.reversed or turned)


def _rank(table: UserTable, name: str, role: str, vocabulary: Vocabulary) -> int | None:
    texts = [wording(reading) for reading in table.columns[name].readings]
    ranks = [roles[role] for roles in map(vocabulary.roles_of, texts) if role in roles]
    # A bare "id" numbers the rows as often as the students.
    if role == "student":
        return 0 if 0 in ranks else None
    patterns = enumerate(load_words("responses")["roles"].get(role, []), 10)
    return min(
        ranks + [n for n, pattern in patterns if any(re.search(pattern, header_key(t)) for t in texts)], default=None
    )


def _column(table: UserTable, typed: str) -> str:
    lettered = [name for name, column in table.columns.items() if typed == f"@{column_letters(column.index)}"]
    return next(iter(lettered or _question(table, typed)), typed)


def _question(table: UserTable, typed: str) -> list[str]:
    """The column of that header or wording, or those of that number: the rows of a matrix have none of their own."""
    if (name := table.find(typed)) in table.columns:
        return [name]
    found, number = [], None
    for name in table.columns:
        if numbered := NUMBERED.match(name):
            number = next(filter(None, numbered.groups()))
        if typed == number or header_key(typed) == header_key(wording(name)):
            found.append(name)
    return found
