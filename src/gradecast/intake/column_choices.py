"""Each column of some files with the role that it gets, and a person's corrections as settings."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from gradecast.intake.formats import Sources, read_grids
from gradecast.intake.grid import ROW, column_letters
from gradecast.intake.headers import Block, Column, find_blocks
from gradecast.intake.roles import RoleFinder
from gradecast.intake.secret_columns import is_secret
from gradecast.intake.vocabulary import Part, Vocabulary
from gradecast.records.coded import as_text
from gradecast.records.settings import Settings

SAMPLED_ROWS, EXAMPLES = 200, 3
IGNORE = "ignore"


@dataclass(frozen=True)
class FoundColumn:
    """`name` is its header, or `@` and its letter where two columns share a header. `role` may be empty."""

    name: str
    header: str
    role: str
    examples: tuple[str, ...]


def find_columns(
    sources: Sources, roles: Sequence[str], settings: Settings, part: Part | None = None
) -> list[FoundColumn]:
    finder = RoleFinder(roles, Vocabulary(settings.words, part), settings.columns)
    grids = read_grids(sources, settings.encoding)
    return columns_of((block for grid in grids for block in find_blocks(grid, finder.recognise)), finder)


def columns_of(
    blocks: Iterable[Block], finder: RoleFinder, wanted: Callable[[Column], bool] = lambda _: True
) -> list[FoundColumn]:
    """Blocks that share a header share its entry. Identity-card numbers and the like are left out."""
    found: dict[str, FoundColumn] = {}
    for block in blocks:
        assigned = {column: role for role, columns in finder.assign(block).items() for column in columns}
        body = as_text(block.coded.head(SAMPLED_ROWS))
        body = body.filter(body[ROW] > max(block.header_rows, default=0))
        headers = Counter(column.header for column in block.columns)
        for column in filter(wanted, block.columns):
            cells = body[str(column.index)].drop_nulls().unique(maintain_order=True)
            if column in assigned or not is_secret(column.header, cells):
                name = column.header if headers[column.header] == 1 else f"@{column_letters(column.index)}"
                examples = tuple(cell[:30] for cell in cells.head(EXAMPLES))
                found.setdefault(name, FoundColumn(name, column.header, assigned.get(column, ""), examples))
    return list(found.values())


def with_choices(settings: Settings, choices: Mapping[str, str]) -> Settings:
    """`choices` gives some columns, by name, their role or `IGNORE`."""
    columns, headers, taken = dict(settings.columns), dict(settings.words.headers), set[str]()
    for name, role in choices.items():
        # The settings name one column for a role. Any more become the school's own words for it.
        if role == IGNORE and role in taken and name.startswith("@"):
            columns[role] += f" {name}"
        elif role in taken or (role == IGNORE and not name.startswith("@")):
            headers[role] = (*headers.get(role, ()), name)
        else:
            columns[role] = name
            taken.add(role)
    return replace(settings, columns=columns, words=replace(settings.words, headers=headers))
