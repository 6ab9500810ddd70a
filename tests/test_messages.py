import pickle
import tomllib
from collections import Counter
from string import Formatter

import pytest

from gradecast.messages import InputError, Message, default_language
from gradecast.messages.message import CATALOGUE


def fields(wording):
    return {name for _, name, _, _ in Formatter().parse(wording) if name}


@pytest.mark.parametrize("path", sorted(CATALOGUE.glob("*.toml")), ids=lambda path: path.stem)
def test_every_entry_has_both_languages_with_the_same_parameters(path):
    for code, entry in tomllib.loads(path.read_text(encoding="utf-8")).items():
        assert set(entry) == {"en", "zh"}, code
        assert fields(entry["en"]) == fields(entry["zh"]), code


def test_an_error_reads_in_either_language_and_crosses_processes():
    error = pickle.loads(pickle.dumps(InputError(Message("common.problems", count=1200))))
    assert error.text("en") == "1,200 problems need settling:"
    assert error.text("zh") == "有 1,200 个问题需要处理："


def test_the_locale_picks_the_language(monkeypatch):
    monkeypatch.delenv("GRADECAST_LANG", raising=False)
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    assert default_language() == "zh"
    monkeypatch.setenv("GRADECAST_LANG", "en")
    assert default_language() == "en"


def test_no_code_stands_in_two_parts_of_a_subject():
    codes = Counter(
        f"{path.name.partition('.')[0]}.{name}"
        for path in CATALOGUE.glob("*.toml")
        for name in tomllib.loads(path.read_text(encoding="utf-8"))
    )
    assert [code for code, count in codes.items() if count > 1] == []
