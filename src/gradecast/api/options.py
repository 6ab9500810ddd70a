"""The options that every job takes, laid over the settings file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict, get_args

from gradecast.messages import LANGUAGES, InputError, Language, Message, Progress, default_language, no_progress
from gradecast.records.settings import DEFAULT_FILE, Duplicates, Settings, read_toml
from gradecast.records.terms import parse_term

# A list, or its items in one text with commas between them.
Names = str | Sequence[str] | None


class Options(TypedDict, total=False):
    """Each is optional, and None means "as the settings say"."""

    scale: str | tuple[float, float] | None
    pass_mark: float | None
    columns: Mapping[str, str] | None
    encoding: str | None
    duplicates: str | None
    regulation: str | None
    config: str | os.PathLike[str] | Settings | None
    lang: str | None
    progress: Progress | None


@dataclass(frozen=True)
class Context:
    settings: Settings
    lang: Language
    progress: Progress
    notes: tuple[Message, ...]

    @classmethod
    def of(cls, options: Options) -> "Context":
        if unknown := sorted(set(options) - set(Options.__annotations__)):
            raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
        config = options.get("config") or (DEFAULT_FILE if DEFAULT_FILE.is_file() else Settings())
        settings = config if isinstance(config, Settings) else read_toml(Path(config), Settings)
        notes = () if isinstance(config, Settings) else (Message("records.settings_from", file=str(config)),)
        scale = options.get("scale")
        marks = {
            "scale": "{:g}-{:g}".format(*scale) if isinstance(scale, tuple | list) else scale,
            "pass_mark": options.get("pass_mark"),
            "duplicates": one_of("duplicates", options.get("duplicates"), get_args(Duplicates)),
        }
        settings = replace(
            settings,
            marks=replace(settings.marks, **{name: value for name, value in marks.items() if value is not None}),  # type: ignore[arg-type]
            columns={**settings.columns, **(options.get("columns") or {})},
            encoding=options.get("encoding") or settings.encoding,
            regulation=options.get("regulation") or settings.regulation,
        )
        lang = one_of("lang", options.get("lang"), LANGUAGES) or settings.lang or default_language()
        return cls(settings, "zh" if lang == "zh" else "en", options.get("progress") or no_progress, notes)


def as_list(names: Names) -> list[str]:
    items = names.replace("，", ",").replace("、", ",").split(",") if isinstance(names, str) else names or ()
    return [item.strip() for item in items if item.strip()]


def read_term(text: str) -> str:
    """A term as a person typed it."""
    term = parse_term(text)
    if term is None:
        raise InputError(Message("records.bad_term", term=text))
    return term


def check_seed(seed: int) -> int:
    if seed < 0:
        raise InputError(Message("records.bad_seed"))
    return seed


def one_of(option: str, value: str | None, choices: tuple[str, ...]) -> str | None:
    if value is not None and value not in choices:
        raise InputError(Message("records.bad_choice", option=option, value=value, choices=choices))
    return value
