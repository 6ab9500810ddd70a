"""The columns of an uploaded matrix, offer list or credit requirements, so that a person can correct them."""

from dataclasses import replace

from gradecast.intake import credit_requirements, offers, outcome_matrix
from gradecast.intake.column_choices import IGNORE, FoundColumn, find_columns
from gradecast.intake.formats import Sources, read_grids
from gradecast.intake.grid import column_letters
from gradecast.intake.headers import find_blocks
from gradecast.intake.matrix_layouts import matrix_blocks, read_label
from gradecast.intake.plan_tables import OWN_ROLES, PlanReader
from gradecast.records.settings import Settings
from gradecast.records.transcript import Transcript

# The roles that a person may give a column of each table.
ROLES = {
    "matrix": (*outcome_matrix.DETAILS, *outcome_matrix.LONG, IGNORE),
    "offered": offers.ROLES,
    "requirements": credit_requirements.ROLES,
}


def table_columns(kind: str, files: Sources, settings: Settings, transcript: Transcript) -> list[FoundColumn]:
    """Each column with the role that it gets. A matrix's numbered indicators need none, and are left out."""
    reader, roles = PlanReader(ROLES[kind], settings, transcript), dict[str, str]()
    grids, is_matrix = read_grids(files, settings.encoding), kind == "matrix"
    for grid in grids:
        for block in matrix_blocks(grid, reader) if is_matrix else find_blocks(grid, reader.finder.recognise):
            assigned = {column: role for role, columns in reader.finder.assign(block).items() for column in columns}
            for column in block.columns:
                if not (is_matrix and read_label(column.parts).numbered):
                    for name in (column.header, f"@{column_letters(column.index)}"):
                        roles.setdefault(name, assigned.get(column, ""))
    found = find_columns(grids, ROLES[kind], for_marks(settings))
    return [replace(column, role=roles[column.name]) for column in found if column.name in roles]


def for_marks(settings: Settings) -> Settings:
    """The transcript's readers know nothing of `--column seats=…`."""
    return replace(settings, columns={role: name for role, name in settings.columns.items() if role not in OWN_ROLES})
