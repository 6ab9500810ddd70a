"""The columns of an uploaded matrix, offer list or credit requirements, so that a person can correct them."""

from gradecast.intake import credit_requirements, offers, outcome_matrix
from gradecast.intake.column_choices import IGNORE, FoundColumn, columns_of, find_columns
from gradecast.intake.formats import Sources, read_grids
from gradecast.intake.matrix_layouts import matrix_blocks, read_label
from gradecast.intake.plan_tables import PlanReader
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
    reader, grids = PlanReader(ROLES[kind], settings, transcript), read_grids(files, settings.encoding)
    if kind != "matrix":
        return find_columns(grids, ROLES[kind], settings, "electives")
    blocks = (block for grid in grids for block in matrix_blocks(grid, reader))
    return columns_of(blocks, reader.finder, lambda column: not read_label(column.parts).numbered)
