"""The words of `words/tables.toml`."""

import tomllib
from functools import cache
from pathlib import Path


@cache
def table_words() -> dict[str, list[str]]:
    return tomllib.loads((Path(__file__).with_name("words") / "tables.toml").read_text(encoding="utf-8"))
