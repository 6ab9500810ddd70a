"""The catalogue, and the messages that are worded from it.

The code `intake.empty_file` is the table `[empty_file]` of `catalogue/intake.toml`, with an `en` and a `zh`
wording. A subject that many features share comes in parts, such as `column.toml` and `column.web.toml`.

A wording is a `str.format` template with one addition: `{n:# mark|# marks}` picks the singular or the plural
and puts the number in place of `#`.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

from gradecast.messages.language import Language

CATALOGUE = Path(__file__).with_name("catalogue")


@dataclass(frozen=True, init=False)
class Message:
    """Something to tell a person. A parameter is text, a number, another message or a list of those."""

    code: str
    params: Mapping[str, Any]

    def __init__(self, code: str, /, **params: Any) -> None:
        object.__setattr__(self, "code", code)
        object.__setattr__(self, "params", params)

    def text(self, lang: Language) -> str:
        return say(self.code, lang, **self.params)


def say(code: str, lang: Language, /, **params: Any) -> str:
    """The catalogue's wording of `code`, filled in."""
    text = wording(code, lang)
    return _Filler(lang).vformat(text, (), params) if "{" in text else text


def wording(code: str, lang: Language) -> str:
    """The catalogue's template for `code`."""
    subject, _, name = code.partition(".")
    return _subject(subject)[name][lang]


def has_wording(code: str) -> bool:
    subject, _, name = code.partition(".")
    return name in _subject(subject)


@cache
def _subject(subject: str) -> dict[str, dict[str, str]]:
    parts = (tomllib.loads(path.read_text(encoding="utf-8")) for path in CATALOGUE.glob(f"{subject}.*toml"))
    return {name: entry for part in parts for name, entry in part.items()}


class _Filler(Formatter):
    def __init__(self, lang: Language) -> None:
        self.lang = lang

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Message):
            return value.text(self.lang)
        if isinstance(value, list | tuple):
            comma = "、" if self.lang == "zh" else ", "
            return comma.join(self.format_field(item, format_spec) for item in value)
        if "|" in format_spec:
            singular, plural = format_spec.split("|")
            return (singular if value == 1 else plural).replace("#", self.format_field(value, ""))
        if isinstance(value, float) and not format_spec:
            return f"{value:,.10g}"
        if isinstance(value, int) and not format_spec:
            return f"{value:,}"
        return format(value, format_spec)
