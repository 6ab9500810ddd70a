import polars as pl
import pytest

import gradecast


@pytest.fixture(scope="session")
def marks(school):
    """The simulated school's tidy transcript. Its last term is 2025-2."""
    return gradecast.clean(school.grades, lang="en").table.with_columns(pl.col("attempt", "status").cast(pl.String))
