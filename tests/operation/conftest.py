import pytest

from tests.postgres import INITDB, postgres


@pytest.fixture(scope="session")
def postgresql():
    if not INITDB:
        pytest.skip("PostgreSQL is not installed")
    with postgres() as server:
        yield server
