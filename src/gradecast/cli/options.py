"""The options that commands share, each described once."""

import sys
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer

from gradecast.messages import Language, default_language, say


def command_line_language() -> Language:
    """Help is worded before the options are parsed, so `--lang` is looked for by hand."""
    words = [part for word in sys.argv for part in word.split("=", 1)]
    chosen = dict(pairwise(words)).get("--lang")
    return "zh" if chosen == "zh" else "en" if chosen == "en" else default_language()


def help_text(name: str) -> str:
    # Rich would take [words.terms] for markup.
    return say(f"help.{name}", command_line_language()).replace("[", r"\[")


def option(name: str, *flags: str, metavar: str | None = None, panel: str | None = None) -> Any:
    """An option whose help is the catalogue's `help.NAME`."""
    return typer.Option(*flags, help=help_text(name), metavar=metavar, rich_help_panel=panel and help_text(panel))


def _reading(name: str, *flags: str, metavar: str) -> Any:
    return option(name, *flags, metavar=metavar, panel="panel_reading")


Grades = Annotated[list[Path], typer.Argument(help=help_text("grades"), metavar="GRADES...")]
Output = Annotated[list[Path] | None, option("output", "-o", "--output", metavar="FILE")]
Register = Annotated[list[Path] | None, option("register", metavar="FILE")]
Cohort = Annotated[str | None, option("cohort", metavar="YEAR")]
College = Annotated[str | None, option("college", metavar="NAME")]
Regulation = Annotated[str | None, option("regulation", metavar="NAME")]
Seed = Annotated[int, option("seed", metavar="N")]
Lang = Annotated[str | None, option("lang", metavar="zh|en")]
Folder = Annotated[Path, option("dir", "--dir", metavar="DIR")]
MissingTerm = Annotated[str | None, _reading("missing_term", "--term", metavar="TERM")]
MissingStudent = Annotated[str | None, _reading("missing_student", "--student", metavar="ID")]

Scale = Annotated[str | None, _reading("scale", metavar="LOW-HIGH")]
PassMark = Annotated[float | None, _reading("pass_mark", metavar="MARK")]
Column = Annotated[list[str] | None, _reading("column", metavar="ROLE=HEADER")]
Encoding = Annotated[str | None, _reading("encoding", metavar="NAME")]
Duplicates = Annotated[str | None, _reading("duplicates", metavar="highest|last|resit")]
Config = Annotated[Path | None, _reading("config", metavar="FILE")]
