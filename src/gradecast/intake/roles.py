"""Which column plays which role."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from gradecast.intake.grid import column_letters
from gradecast.intake.headers import Block, Column
from gradecast.intake.vocabulary import Vocabulary, header_key
from gradecast.messages import Message
from gradecast.records.coded import as_text

# Every column of these roles is read.
MANY = ("ignore", "status", "flag", "remark", "attempt", "course_type")
# A wrong choice between two columns of these roles would give wrong marks, so the user makes it.
DECISIVE = ("student", "course", "term", "grade", "resit_grade", "retake_grade", "credits", "student_status")


@dataclass
class RoleFinder:
    """Assigns `roles` to a block's columns. `chosen` holds the user's own choices: a header or a letter."""

    roles: Collection[str]
    vocabulary: Vocabulary
    chosen: Mapping[str, str]
    used: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.vocabulary.check_roles(self.chosen)
        self.chosen = {role: header for role, header in self.chosen.items() if role in self.roles}
        self._known: dict[str, dict[str, int]] = {}

    def recognise(self, header: str) -> dict[str, int]:
        """A header's possible roles, each with its rank. The user's choice outranks all."""
        if header not in self._known:
            key = header_key(header)
            picked = {role: -1 for role, name in self.chosen.items() if name and header_key(name) == key}
            self._known[header] = picked or {
                role: rank
                for role, rank in self.vocabulary.roles_of(header).items()
                if role in self.roles and self.chosen.get(role) != ""
            }
        return self._known[header]

    def assign(self, block: Block) -> dict[str, list[Column]]:
        """The best-ranked columns of each role. A column has one role, the first in `roles` that wants it."""
        ranks = {column: self._ranks(column) for column in block.columns}
        assigned: dict[str, list[Column]] = {}
        for role in self.roles:
            best = min((rank[role] for rank in ranks.values() if role in rank), default=None)
            if best is not None:
                # Each column that is to be ignored is, however it was named.
                wanted = [column for column, rank in ranks.items() if role in rank]
                assigned[role] = [column for column in wanted if role == "ignore" or ranks[column][role] == best]
                ranks = {column: rank for column, rank in ranks.items() if column not in assigned[role]}
                self.used.update([role] if best < 0 else [])
        return assigned

    def _ranks(self, column: Column) -> dict[str, int]:
        letters = column_letters(column.index)
        by_letter = {role: -2 for role, name in self.chosen.items() if f"@{letters}" in name.split()}
        return by_letter or next(filter(None, map(self.recognise, column.readings)), {})

    def unused_choices(self, block: Block) -> list[Message]:
        headers = [column.header for column in block.columns]
        return [
            Message("intake.no_such_header", role=role, header=header, place=block.grid.place(), found=headers)
            for role, header in self.chosen.items()
            if header and role not in self.used
        ]


def rivals(block: Block, assigned: Mapping[str, list[Column]]) -> list[Message]:
    """A problem for each decisive role that two columns with different contents could fill."""
    problems = []
    for role in (role for role in DECISIVE if len(assigned.get(role, [])) > 1):
        body = block.coded.select(str(column.index) for column in assigned[role])
        body = as_text(body.filter(~block.coded["row"].is_in(block.header_rows)))
        filled = [column for column in assigned[role] if body[str(column.index)].count()]
        if any(not body[str(column.index)].equals(body[str(filled[0].index)]) for column in filled[1:]):
            twins = len({column.header for column in filled}) < len(filled)
            if twins and role == "student":
                return [Message("intake.side_by_side", place=block.grid.place(block.header_rows[0], filled[1].index))]
            problems.append(
                Message(
                    "intake.rival_columns",
                    place=block.grid.place(block.header_rows[0]),
                    what=Message(f"role.{role}"),
                    headers=[f"{column_letters(column.index)}: {column.header}" for column in filled],
                    option=f"{role}=" + (f"@{column_letters(filled[0].index)}" if twins else filled[0].header),
                )
            )
    return problems


def missing(block: Block, role: str) -> Message:
    return Message(
        "intake.missing_student" if role == "student" else "intake.missing_column",
        place=block.grid.place(),
        what=Message(f"role.{role}"),
        role=role,
        found=[column.header[:30] for column in block.columns[:30]],
    )
