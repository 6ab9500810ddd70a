"""The lists and ratings, from their folders."""

from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from gradecast.electives.ratings import Ratings
from gradecast.electives.recommendations import FORECAST, Recommendations
from gradecast.electives.takings import KEY
from gradecast.messages import Message
from gradecast.reports.elective_parts import demand_of
from gradecast.reports.names import course_title
from gradecast.web import store
from gradecast.web.electives.in_force import InForce
from gradecast.web.electives.models import LISTS, Finding
from gradecast.web.pages.visit import Visit


@dataclass(frozen=True)
class Overview:
    """`students` has the titles of the electives `listed` for each, and the mean share of their outcomes `covered`."""

    top: int
    students: pl.DataFrame
    offers: pl.DataFrame
    demand: pl.DataFrame
    replay: pl.DataFrame
    notes: tuple[Message, ...]


def save_lists(folder: str, found: Recommendations) -> None:
    """The forecasts have a table of their own, which no student's page reads."""
    electives = found.rows.filter(kind="elective").sort("student", "rank")
    counts = electives.select("student", listed=course_title(pl.col("course"), found.transcript))
    counts = counts.group_by("student").agg("listed")
    covered = found.coverage.group_by("student").agg(pl.col("covered").mean())
    students = found.students.select("student").join(counts, "student", "left").join(covered, "student", "left")
    demand = demand_of(found.rows, found.offers)
    store.save(folder, "overview", Overview(found.top, students, found.offers, demand, found.replay, found.notes))
    store.save_table(folder, "rows", found.rows.drop("score", *FORECAST))
    store.save_table(folder, "forecasts", found.rows.select(*KEY, *FORECAST))
    store.save_table(folder, "owed", found.owed)


def current_lists(visit: Visit) -> Finding | None:
    """The latest lists, unless their term is over."""
    lists = Finding.done(LISTS)
    return lists if lists and lists.term > visit.records.last_finished else None


def outdated(visit: Visit, finding: Finding | None, tables: InForce) -> list[str]:
    """The codes of the wordings for what has changed since."""
    if finding is None:
        return []
    changed = {"records": finding.snapshot != visit.snapshot.pk, "tables": finding.revisions != tables.revisions}
    return [f"electives.outdated_{what}" for what, moved in changed.items() if moved]


def own_rows(lists: Finding, table: str, student: str) -> pl.DataFrame:
    return store.scan_table(lists.folder, table).filter(student=student).collect()


@lru_cache(maxsize=2)
def overview_of(folder: str) -> Overview:
    return store.load(folder, "overview", Overview)


@lru_cache(maxsize=2)
def ratings_of(folder: str) -> Ratings:
    return store.load(folder, "ratings", Ratings)
