"""A table with a few figures for each student, such as marks or a teacher's ratings."""

from collections.abc import Mapping, Sequence

import polars as pl

from gradecast.intake.cells import translate
from gradecast.intake.grid import ROW
from gradecast.intake.identifiers import match_spelling, read_identifiers
from gradecast.intake.problems import Problems
from gradecast.intake.tables import UserTable
from gradecast.intake.vocabulary import Vocabulary
from gradecast.messages import InputError, Message
from gradecast.records.settings import Settings

HEADERS_NAMED = 20


def student_figures(
    table: UserTable, wanted: Mapping[str, Sequence[str]], students: pl.Series, settings: Settings
) -> pl.DataFrame:
    """`student`, spelt as in `students`; `course` and `term` if the table has them; and each of `wanted` that it has
    under one of the headers given, as numbers.
    """
    vocabulary, place, headers = Vocabulary(settings.words), table.sheet.place(), list(table.columns)
    found = {name: column for name, typed in wanted.items() for column in map(table.find, typed) if column in headers}
    if not found:
        names = [typed[-1] if len(typed) == 1 else " / ".join(typed[1:]) for typed in wanted.values()]
        raise InputError(Message("behaviour.no_figures", place=place, wanted=names, found=headers[:HEADERS_NAMED]))

    def with_role(role: str) -> list[str]:
        return sorted(
            (h for h in headers if role in vocabulary.roles_of(h)), key=lambda h: vocabulary.roles_of(h)[role]
        )

    problems = Problems([(table.sheet, {name: column.index for name, column in table.columns.items()})])
    cells = table.cells.cast(pl.String)

    def identifiers(header: str) -> pl.Series:
        return read_identifiers(pl.DataFrame({ROW: table.rows, header: cells[header], "block": 0}), header, problems)

    # A log may know its students by name alone, so whichever column holds most of them is theirs.
    candidates = [
        match_spelling(identifiers(h), students) for h in [*with_role("student"), *with_role("name")] or headers[:1]
    ]
    ids = max(candidates, key=lambda ids: ids.is_in(students.implode()).sum())
    keys = [ids.alias("student"), *(identifiers(header).alias("course") for header in with_role("course")[:1])]
    keys += [translate(cells[header], vocabulary.term, pl.String).alias("term") for header in with_role("term")[:1]]
    problems.raise_any()
    if not ids.is_in(students.implode()).any():
        theirs, ours = (some.drop_nulls().head(3).to_list() for some in (ids, students))
        raise InputError(Message("behaviour.no_shared_students", place=place, theirs=theirs, ours=ours))
    figures = table.typed(list(found.values()), numbers=found.values())
    return pl.DataFrame(
        [*(key for key in keys if key.count()), *(figures[column].alias(name) for name, column in found.items())]
    )
