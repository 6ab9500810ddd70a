import pytest

from gradecast.demo import Size, simulate
from gradecast.demo.electives import write_electives


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    """The matrix, offer list and credit requirements of `school`."""
    return write_electives(simulate(Size(2, 40, 5), "en", 3), tmp_path_factory.mktemp("tables"), "en")
