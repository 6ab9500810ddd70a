"""Which section an upload belongs to, and when it was taken."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date
from pathlib import PurePath
from typing import Any

import polars as pl

from gradecast.intake.formats import Sources
from gradecast.intake.grid import Grid
from gradecast.intake.rows import LABELLED
from gradecast.intake.times import date_in
from gradecast.intake.vocabulary import Vocabulary, load_words, plain
from gradecast.records.terms import number_of, parse_term, term_label_in, year_of


@dataclass(frozen=True)
class Binding:
    """What a file's columns may leave unsaid. A snapshot was taken on `as_of`, or at the end of `week`.

    `year` is the year in which dates without one start.
    """

    course: str | None = None
    term: str | None = None
    section: str | None = None
    as_of: date | None = None
    week: int | None = None
    year: int | None = None

    def over(self, other: "Binding") -> "Binding":
        """With the gaps filled from `other`."""
        merged: dict[str, Any] = {f.name: getattr(self, f.name) or getattr(other, f.name) for f in fields(self)}
        if self.as_of or self.week:
            merged |= {"as_of": self.as_of, "week": self.week}
        return Binding(**merged)

    @property
    def last_date(self) -> date | None:
        """No date in the file is later than this."""
        if self.term:
            # A first term runs into the new year, and any other is over by the autumn.
            return date(year_of(self.term) + 1, 6 if number_of(self.term) == 1 else 11, 30)
        return self.as_of and date.fromordinal(self.as_of.toordinal() + 120)


@dataclass(frozen=True)
class Upload:
    """Files with a binding of their own, which goes before whatever their titles and names say."""

    sources: Sources
    binding: Binding


def stated_binding(grid: Grid, titles: Sequence[str], vocabulary: Vocabulary, courses: pl.DataFrame | None) -> Binding:
    """What the titles above the header say, and then the names of the file and of its two nearest folders."""
    path = PurePath(grid.file)
    names = [path.stem, *path.parent.parts[:-3:-1]]
    labelled = [pair for title in titles for pair in LABELLED.findall(title)]
    facts = {role: value for label, value in labelled for role in vocabulary.roles_of(label)}
    course = facts.get("course") or facts.get("course_name")
    if courses is not None:
        course = next(
            filter(None, (_course_in(text, courses) for text in (course or "", *titles, grid.sheet or "", *names))),
            None,
        )
    dates = [date_in(text) for text in (facts.get("as_of", ""), *names[:2])]
    # A date is taken out first: 2026-3-9 does not name the third term.
    undated = (re.sub(r"(?<!\d{4}-)20\d\d[-_]\d\d?[-_]\d\d?(?!\d)", " ", text) for text in (*titles, *names))
    label = next(filter(None, map(term_label_in, undated)), None)
    return Binding(
        course,
        label and parse_term(label),
        facts.get("section"),
        next((found.date() for found in dates if found), None),
        next(filter(None, map(week_in, names[:2])), None),
    )


def week_in(text: str) -> int | None:
    match = re.search(load_words("in_term")["week_in_title"], plain(text))
    return int(match[1] or match[2]) if match else None


def _course_in(text: str, courses: pl.DataFrame) -> str | None:
    """The one course whose code, or else whose name, the text holds. The longest wins: 大学物理实验 over 大学物理."""
    text = plain(text)
    for column in ("course", "course_name"):
        key = pl.col(column).str.normalize("NFKC").str.to_lowercase()
        held = courses.select("course", key=key).filter(pl.lit(text).str.contains(pl.col("key"), literal=True))
        whole = [(code, key) for code, key in held.rows() if re.search(_alone(key), text)]
        found = {code for code, key in whole if not any(key != longer and key in longer for _, longer in whole)}
        if len(found) == 1:
            return str(found.pop())
    return None


def _alone(key: str) -> str:
    # A short number could be any part of a date.
    return "(?!)" if key.isdigit() and len(key) < 5 else rf"(?<![a-z\d]){re.escape(key)}(?![a-z\d])"
