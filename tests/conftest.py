import gc

import pytest

import gradecast
from gradecast.demo import Size, simulate, write_exports


def pytest_collection_finish():
    """The collector need not go through every imported module again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test works in English in an empty folder, where no settings file lies."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GRADECAST_LANG", "en")


@pytest.fixture(scope="session")
def school(tmp_path_factory):
    """The exports of a small simulated university."""
    return write_exports(simulate(Size(2, 40, 5), "en", 3), tmp_path_factory.mktemp("school"), "en")


@pytest.fixture(scope="session")
def school_forecast(school):
    return gradecast.forecast(school.grades, roster=school.roster, register=school.register, lang="en")
